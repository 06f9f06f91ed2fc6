"""Experiments on one resumable runner.

Every worker process imports this package, so each name is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hposcape.experiments.runner import Execution as Execution
    from hposcape.experiments.runner import Outcome as Outcome
    from hposcape.experiments.runner import Runner as Runner

_EXPORTS = {
    "Execution": "runner",
    "Outcome": "runner",
    "Runner": "runner",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
