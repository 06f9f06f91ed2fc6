"""One basin or several (Pushak and Hoos 2022, section 2.2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hposcape.analysis._confidence import Confidence, Verdict
from hposcape.analysis._flood import Basins, Flood
from hposcape.analysis._grid import strides
from hposcape.analysis._sensitivity import is_sensitive
from hposcape.scenarios import InputError, Landscape
from hposcape.scenarios.landscape import takes_landscape
from hposcape.scenarios.support import Bools, Floats, Ints, Record, evidence

_MANY_CELLS, _LOWEST = 10_000, 100  # on so many cells, the lowest are looked at before a whole search


@dataclass(frozen=True)
class UnimodalityCounts(Record):
    """The paper's figures, on intervals that hold for each cell alone.

    Attributes
    ----------
    unreachable
        How many cells no rising path reaches; `mask` says which.
    modes
        How many searches it takes to reach every cell.
    sensitive
        Whether three shuffles of the cells all have unreachable ones.
    """

    unreachable: int
    modes: int
    sensitive: bool
    mask: Bools = evidence()
    basins: Basins = evidence()


@dataclass(frozen=True)
class UnimodalityResult(Verdict):
    """Whether the landscape has one basin. `rejected` holds for all cells at once; see `Verdict`."""

    pointwise: UnimodalityCounts


@takes_landscape
def unreachable(landscape: Landscape) -> Bools:
    """Return which cells no rising path within the pointwise intervals reaches from the best upper bound.

    Examples
    --------
    >>> from hposcape.scenarios import Axis
    >>> unreachable(Landscape.from_samples([Axis("x", range(4))], [0, 2, 1, 3])).tolist()
    [False, False, True, True]
    """
    return (Flood(landscape.axes, landscape.lower, landscape.upper).source < 0).reshape(landscape.shape)


@takes_landscape
def certifying_path(landscape: Landscape, cell: Sequence[int]) -> list[tuple[tuple[int, ...], float]] | None:
    """Return a rising path from the best upper bound to `cell`, or None if that is unreachable.

    Each step is a cell and a height within its pointwise interval.
    """
    if len(cell) != len(landscape.shape) or not all(
        0 <= i < n for i, n in zip(cell, landscape.shape, strict=True)
    ):
        raise InputError(f"cell must be an index into the shape {landscape.shape}; got {tuple(cell)}.")
    search = Flood(landscape.axes, landscape.lower, landscape.upper)
    end = int(np.ravel_multi_index(tuple(cell), landscape.shape))
    if search.source[end] < 0:
        return None
    return [(landscape.cell(step), float(search.height[step])) for step in search.path(end)]


@takes_landscape
def unimodality(
    landscape: Landscape, *, method: str = "calibrated", alpha: float = 0.05
) -> UnimodalityResult:
    """Test whether the landscape has one basin.

    Parameters
    ----------
    method
        The bounds behind `rejected`: ``"calibrated"``, ``"bonferroni"``, or the paper's ``"pointwise"``,
        which does not keep `alpha`.
    alpha
        The chance of rejecting a uni-modal landscape that is allowed.

    Examples
    --------
    >>> from hposcape.scenarios import Axis
    >>> samples = [[0.0, 0.1, 0.2], [2.0, 2.1, 2.2], [1.0, 1.1, 1.2], [3.0, 3.1, 3.2]]
    >>> result = unimodality(Landscape.from_samples([Axis("x", range(4))], samples))
    >>> result.rejected, result.pointwise.modes
    (True, 2)
    """
    return judge_unimodality(landscape, Confidence.of(landscape, method, alpha))


@takes_landscape
def rejects_unimodality(landscape: Landscape, method: str = "calibrated", alpha: float = 0.05) -> bool:
    """Return the verdict of `unimodality` alone, which is quicker. Unknown noise rejects nothing."""
    confidence = Confidence.of(landscape, method, alpha)
    return confidence.method != "none" and _rejects(landscape, confidence, alpha)


def judge_unimodality(landscape: Landscape, confidence: Confidence) -> UnimodalityResult:
    """Do `unimodality` with bounds that are at hand."""
    basins = Basins.of(landscape)
    mask, sensitive = basins.unreachable, is_sensitive(landscape, partial(_cut_off, landscape))
    counts = UnimodalityCounts(int(mask.sum()), len(basins.starts), sensitive, mask, basins)
    return UnimodalityResult(**vars(unimodality_verdict(landscape, confidence)), pointwise=counts)


def unimodality_verdict(landscape: Landscape, confidence: Confidence) -> Verdict:
    """Return the verdict of `judge_unimodality`, without the counts."""
    return confidence.verdict(partial(_rejects, landscape, confidence), share=_share(confidence))


def _share(confidence: Confidence) -> float:
    """The calibrated test spends half of its error rate on the bounds, and half on pits."""
    return 0.5 if confidence.method == "calibrated" else 1.0


def _rejects(landscape: Landscape, confidence: Confidence, alpha: float) -> bool:
    lower, upper = confidence.bounds(_share(confidence) * alpha)
    if confidence.method == "calibrated":
        pits = _pits(landscape, confidence.centre, *confidence.margins(alpha))
        if len(pits) > 1 or np.any(lower.flat[pits] > upper.min()):
            return True
    return _cut_off(landscape, lower, upper)


def _cut_off(landscape: Landscape, lower: Floats, upper: Floats) -> bool:
    """Return whether some cell is unreachable within these bounds."""
    if lower.max() <= upper.min():
        return False
    if upper.size >= _MANY_CELLS:
        lowest = np.argpartition(upper, _LOWEST, axis=None)[:_LOWEST]
        walled = _under_neighbours(
            landscape, lowest, lambda cell, other: upper.flat[cell] < lower.flat[other]
        )
        if np.any(walled != upper.argmin()):
            return True
    return bool(Flood(landscape.axes, lower, upper).source.min() < 0)


def _pits(landscape: Landscape, centre: Floats, below: Floats, above: Floats) -> Ints:
    """Find the cells that are significantly under each of their neighbours.

    On a uni-modal landscape every cell but the optimum has a neighbour that is no higher. That makes one
    comparison for each cell, in which the two errors add in squares: less than the sum of two margins.
    """
    mean, below, above = centre.ravel(), below.ravel(), above.ravel()

    def is_under(cell: Ints, other: Ints) -> Bools:
        return mean[other] > mean[cell] + np.hypot(below[other], above[cell])

    return _under_neighbours(landscape, np.flatnonzero(np.isfinite(mean)), is_under)


def _under_neighbours(landscape: Landscape, cells: Ints, is_under: Callable[[Ints, Ints], Bools]) -> Ints:
    """Return those of the `cells` for which ``is_under(cell, other)`` holds with each of their neighbours."""
    for axis, stride in zip(landscape.axes, strides(landscape.shape), strict=True):
        for step in range(1, len(axis)) if axis.categorical else (-1, 1):
            if not cells.size:
                return cells
            level = cells // stride % len(axis)
            moved = (level + step) % len(axis)
            outside = not axis.categorical and moved != level + step
            cells = cells[outside | is_under(cells, cells + (moved - level) * stride)]
    return cells
