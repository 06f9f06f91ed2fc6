"""What is true: landscapes with known answers, noise, and the kit that judges landscape tests."""

from hposcape.oracles.families import (
    FAMILIES,
    NULLS,
    ShapeError,
    cliffs,
    flat,
    interactions,
    linear,
    max_affine,
    needle,
    one_pass_trap,
    plateaus,
    pure_noise,
    quadratic,
    rastrigin,
    saddle,
    separable,
    spectrum,
    trench,
    wells,
    winding_valley,
)
from hposcape.oracles.grids import grid
from hposcape.oracles.noise import NOISES, Noise
from hposcape.oracles.oracle import Mode, Oracle, Truth
from hposcape.oracles.rates import Rate, Rates, measure_power, measure_size
from hposcape.oracles.trials import SubjectError
from hposcape.oracles.validation import Failure, Validation, validate

__all__ = [
    "FAMILIES",
    "NOISES",
    "NULLS",
    "Failure",
    "Mode",
    "Noise",
    "Oracle",
    "Rate",
    "Rates",
    "ShapeError",
    "SubjectError",
    "Truth",
    "Validation",
    "cliffs",
    "flat",
    "grid",
    "interactions",
    "linear",
    "max_affine",
    "measure_power",
    "measure_size",
    "needle",
    "one_pass_trap",
    "plateaus",
    "pure_noise",
    "quadratic",
    "rastrigin",
    "saddle",
    "separable",
    "spectrum",
    "trench",
    "validate",
    "wells",
    "winding_valley",
]
