"""Quick bounds on the convex envelope, from above and below, which settle most cells of a large grid.

Both go through the grid one axis at a time, and need only the lower hull of each line.
"""

from collections.abc import Sequence

import numpy as np

from hposcape.analysis._grid import along, finite_range
from hposcape.scenarios.support import Floats
from hposcape.scenarios.support.compiled import inlined, kernel

_SAMPLED_LINES = 200
_ROUNDING = 1e-13  # of the largest terms in a plane's height


def lower_to_chords(values: Floats, axis: int, levels: Floats) -> None:
    """Replace each line along an axis by its lower hull. That leaves the envelope as it is."""
    _chords(along(values, axis), levels)


def highest_planes(values: Floats, places: Sequence[Floats]) -> Floats:
    """Return, for each cell, a number that the envelope of `values` is not under.

    It is the highest of many planes that no point undercuts: one for each point of a grid of slopes, by the
    discrete Legendre transform, there and back. An axis gets as many slopes as it has inner levels. Its
    two ends need none, since a cell there is a mixture of cells at the same end.
    """
    least, most = finite_range(values)
    unit = max(abs(least), abs(most)) or 1.0
    heights = np.minimum(values, most) / unit
    inner = {axis: levels / np.abs(levels).max() for axis, levels in enumerate(places) if len(levels) > 2}
    slopes = {axis: _typical_slopes(along(heights, axis), levels) for axis, levels in inner.items()}
    for axis, levels in inner.items():
        _transform(along(heights, axis), 0, levels, slopes[axis])
    np.negative(heights, out=heights)
    for axis, levels in inner.items():
        _transform(along(heights, axis), 1, slopes[axis], levels[1:-1])
    heights += _ROUNDING * (1 + sum(np.abs(one).max() for one in slopes.values()))
    heights *= -unit
    return heights


def _typical_slopes(lines: Floats, levels: Floats) -> Floats:
    """Return evenly spaced quantiles of the slopes at the inner levels of some lines."""
    outer, _, inner = lines.shape
    count = min(outer * inner, _SAMPLED_LINES)
    before, after = np.divmod(np.random.default_rng(0).choice(outer * inner, count, replace=False), inner)
    steps = np.diff(lines[before, :, after]) / np.diff(levels)
    return np.sort(steps[:, 1:] + steps[:, :-1], axis=None)[count // 2 :: count] / 2


@inlined
def _lower_hull(line: Floats, levels: Floats, x: Floats, y: Floats) -> int:
    """Put the corners of the lower hull of a line's finite points in `x` and `y`, and return their number."""
    top = 0
    for i in range(len(levels)):
        level, value = levels[i], line[i]
        if value < np.inf:
            while top > 1:
                rise, run = y[top - 1] - y[top - 2], x[top - 1] - x[top - 2]
                if rise * (level - x[top - 1]) < (value - y[top - 1]) * run:
                    break
                top -= 1
            x[top], y[top] = level, value
            top += 1
    return top


@kernel
def _chords(lines: Floats, levels: Floats) -> None:
    x, y = np.empty(len(levels)), np.empty(len(levels))
    for i in range(lines.shape[0]):
        for j in range(lines.shape[2]):
            line, left = lines[i, :, j], 0
            top = _lower_hull(line, levels, x, y)
            for at, level in enumerate(levels):
                if top > 1 and x[0] < level < x[top - 1]:
                    left += x[left + 1] <= level
                    share = 1 / (x[left + 1] - x[left])
                    chord = (x[left + 1] - level) * share * y[left] + (level - x[left]) * share * y[left + 1]
                    line[at] = min(line[at], chord) if x[left] < level else line[at]


@kernel
def _transform(lines: Floats, first: int, levels: Floats, slopes: Floats) -> None:
    """Fill each line, from place 1 on, with ``min(line[first:] - slope * levels)`` for ascending slopes."""
    x, y = np.empty(len(levels)), np.empty(len(levels))
    for i in range(lines.shape[0]):
        for j in range(lines.shape[2]):
            line, touch = lines[i, :, j], 0
            top = _lower_hull(line[first:], levels, x, y)
            for at, slope in enumerate(slopes):
                while touch + 1 < top and y[touch + 1] - y[touch] <= slope * (x[touch + 1] - x[touch]):
                    touch += 1
                line[at + 1] = y[touch] - slope * x[touch]
