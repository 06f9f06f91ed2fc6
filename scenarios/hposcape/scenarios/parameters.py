"""Continuous and integer parameters, and how each kind of parameter maps to the unit interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from hposcape.scenarios.axis import Axis
from hposcape.scenarios.support import Floats, InputError, Ints


@dataclass(frozen=True)
class Float:
    """A continuous parameter from `low` to `high`, both included; `log` searches its logarithm."""

    name: str
    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        _check_range(self, Real, "finite numbers")


@dataclass(frozen=True)
class Integer:
    """A whole-number parameter from `low` to `high`, both included; `log` searches its logarithm."""

    name: str
    low: int
    high: int
    log: bool = False

    def __post_init__(self) -> None:
        _check_range(self, Integral, "whole numbers")


Parameter = Float | Integer | Axis


def _check_range(parameter: Float | Integer, kind: type, wanted: str) -> None:
    name, low, high = parameter.name, parameter.low, parameter.high
    if not isinstance(name, str) or not name:
        raise InputError(f"A parameter needs a name; got {name!r}.")
    numbers = all(isinstance(bound, kind) for bound in (low, high))
    if not (numbers and math.isfinite(high - low) and low < high):
        raise InputError(f"The bounds of {name!r} must be {wanted} with low < high; got {low!r}, {high!r}.")
    if parameter.log and low <= 0:
        raise InputError(f"{name!r} has log=True, so low must be above 0; got {low!r}.")


def size(parameter: Parameter) -> int:
    """Return the number of values that a parameter takes, or 0 if it is continuous."""
    if isinstance(parameter, Axis):
        return len(parameter)
    return parameter.high - parameter.low + 1 if isinstance(parameter, Integer) else 0


def check_value(parameter: Parameter, value: Any) -> None:
    """Raise `InputError` unless the parameter can take `value`."""
    if isinstance(parameter, Axis):
        parameter.index(value)
        return
    whole = isinstance(parameter, Integer)
    number = isinstance(value, int | float | np.integer | np.floating)
    if not number or not parameter.low <= value <= parameter.high or (whole and value != int(value)):
        raise InputError(
            f"{parameter.name!r} must be a {'whole ' if whole else ''}number "
            f"from {parameter.low!r} to {parameter.high!r}; got {value!r}."
        )


def level_index(unit: Floats, levels: Any) -> Ints:
    """Return which of `levels` equal bins of the unit interval each value falls in."""
    return np.minimum(np.maximum(unit * levels, 0), levels - 1).astype(np.intp)


def to_unit(parameter: Parameter, values: Sequence[Any]) -> Floats:
    """Place values in the unit interval. A level goes to the middle of its bin."""
    if isinstance(parameter, Axis):
        return (np.array([parameter.index(value) for value in values], dtype=float) + 0.5) / len(parameter)
    low, high = _ends(parameter)
    numbers = np.asarray(values, dtype=float)
    return np.clip(((np.log(numbers) if parameter.log else numbers) - low) / (high - low), 0.0, 1.0)


def from_unit(parameter: Parameter, unit: Floats) -> list[Any]:
    """Return the value at each place of the unit interval, as plain Python objects."""
    if isinstance(parameter, Axis):
        return [parameter.levels[i] for i in level_index(unit, len(parameter)).tolist()]
    return numbers_at(parameter, unit).tolist()


def numbers_at(parameter: Float | Integer, unit: Floats) -> Any:
    """Return the array of a numeric parameter's values at places of the unit interval."""
    low, high = _ends(parameter)
    numbers = low + unit * (high - low)
    numbers = np.exp(numbers) if parameter.log else numbers
    numbers = np.minimum(np.maximum(numbers, parameter.low), parameter.high)  # quicker than np.clip
    return np.rint(numbers).astype(np.int64) if isinstance(parameter, Integer) else numbers


def _ends(parameter: Float | Integer) -> tuple[float, float]:
    """Return the range on the searched scale. Integers get half a step more, so each end has a full bin."""
    pad = 0.5 if isinstance(parameter, Integer) else 0.0
    low, high = parameter.low - pad, parameter.high + pad
    return (math.log(low), math.log(high)) if parameter.log else (low, high)
