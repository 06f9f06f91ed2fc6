"""Type names used across the project."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])

Progress = Callable[[str, int, int], None]
"""Long work calls this with (what it is doing, steps done, steps in all)."""


def silent(task: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""
