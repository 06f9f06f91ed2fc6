"""Axes for synthetic landscapes, from a short description of their shape."""

import operator
import re
from collections.abc import Sequence

import numpy as np

from hposcape.scenarios import Axis, InputError
from hposcape.scenarios.limits import check_size

Shape = str | Sequence[int] | Sequence[Axis]
"""Level counts, text such as ``"8x6ux3c"``, or the axes themselves."""


def grid(shape: Shape, *, seed: int = 0) -> tuple[Axis, ...]:
    """Return axes named x0, x1, ... for a shape. Axes pass through unchanged.

    Parameters
    ----------
    shape
        Level counts, or text in which ``x`` or a comma separates them. A letter after a count makes that
        axis unevenly spaced (``u``), uneven on a log scale (``l``) or categorical (``c``).
    seed
        Chooses the uneven levels.

    Examples
    --------
    >>> [axis.levels for axis in grid("3x2c")]
    [(0, 1, 2), ('c0', 'c1')]
    """
    parts = _parts(shape)
    check_size([len(part) if isinstance(part, Axis) else part[0] for part in parts])
    rng = generator(seed, "levels")
    axes = [part if isinstance(part, Axis) else _axis(f"x{i}", *part, rng) for i, part in enumerate(parts)]
    if len({axis.name for axis in axes}) < len(axes):
        raise InputError(f"shape repeats the name of an axis: {[axis.name for axis in axes]}.")
    return tuple(axes)


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Return a random stream of its own for each purpose, so that one seed can serve them all."""
    check_count("seed", seed, least=0)
    return np.random.default_rng([seed, *purpose.encode()])


def check_count(argument: str, value: int, *, least: int = 1) -> None:
    """Raise `InputError` unless `value` is a whole number of at least `least`."""
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{argument} must be a whole number of at least {least}; got {value!r}.")


def _parts(shape: Shape) -> list[Axis | tuple[int, str]]:
    parts: list[Axis | tuple[int, str]] = []
    try:
        for part in re.split("[x,]", shape) if isinstance(shape, str) else shape:
            if isinstance(part, str):
                count = part.strip().rstrip("ulc")
                parts.append((int(count), part.strip().removeprefix(count)))
            else:
                parts.append(part if isinstance(part, Axis) else (operator.index(part), ""))
    except (TypeError, ValueError):
        parts = []
    if not parts or any(isinstance(part, tuple) and (part[0] < 1 or len(part[1]) > 1) for part in parts):
        raise InputError(
            "shape must be level counts of at least 1, such as 8x8x8 or 8x6ux3c "
            f"(u: uneven, l: log scale, c: categorical); got {shape!r}."
        )
    return parts


def _axis(name: str, count: int, kind: str, rng: np.random.Generator) -> Axis:
    if kind == "c":
        return Axis(name, [f"c{i}" for i in range(count)], categorical=True)
    if not kind:
        return Axis(name, range(count))
    places = np.cumsum(rng.integers(1, 9, count))
    if kind == "u":
        return Axis(name, places)
    return Axis(name, 10.0 ** (4 * (places / places[-1] - 1)), scale="log")
