"""Optimizers behind one ask/tell protocol: built-in ones, adapters for other libraries, and your own."""

from hposcape.optimizers.loop import Budget
from hposcape.optimizers.minimization import MinimizeResult, minimize
from hposcape.optimizers.protocol import Optimizer, Recipe
from hposcape.optimizers.registry import OptimizerLike, get, names
from hposcape.scenarios import Axis
from hposcape.scenarios.space import Configuration, Float, Integer, Space

__all__ = [
    "Axis",
    "Budget",
    "Configuration",
    "Float",
    "Integer",
    "MinimizeResult",
    "Optimizer",
    "OptimizerLike",
    "Recipe",
    "Space",
    "get",
    "minimize",
    "names",
]
