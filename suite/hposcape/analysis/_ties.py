"""The best configuration, and those that the data cannot tell from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hposcape.analysis._confidence import SMALLEST_P, Confidence, least_rejecting
from hposcape.analysis._grid import equal_to_best
from hposcape.scenarios import Landscape
from hposcape.scenarios.landscape import takes_landscape
from hposcape.scenarios.support import Bools, Floats, Ints, Record, evidence

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Best(Record):
    """The cell with the best mean, and its pointwise interval, in the user's metric and sign."""

    configuration: dict[str, Any]
    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class TiesResult(Record):
    """The cells that may be the best one. Each count includes the best cell itself.

    Attributes
    ----------
    count
        The size of a set, `mask`, that holds every truly best cell but for the chance alpha. Where the
        noise is unknown it holds the equal cells only.
    pointwise
        How many pointwise intervals reach down to the best cell's: the paper's "tied with optimal".
    equal
        How many means equal the best, up to rounding.
    p_value
        Of the hypothesis that all cells tie. `p_values` has that of each cell's being a best one.
    """

    count: int
    pointwise: int
    equal: int
    p_value: float | None
    mask: Bools = evidence()
    landscape: Landscape = evidence()
    confidence: Confidence = evidence()

    @property
    def cells(self) -> Ints:
        """The tied cells as positions in C order, best first."""
        cells = np.flatnonzero(self.mask)
        return cells[np.argsort(self.landscape.loss.flat[cells], kind="stable")]

    @cached_property
    def p_values(self) -> Floats:
        """The least error rate, on a ladder, at which each cell is out of the set; NaN if it has none."""
        p_values = np.where(self.landscape.measured & self.confidence.graded, 1.0, np.nan)
        if self.confidence.graded:
            for alpha in sorted({*np.geomspace(SMALLEST_P, 1, 25), self.confidence.alpha}, reverse=True):
                p_values[self.landscape.measured & ~_tied(self.landscape, self.confidence, alpha)] = alpha
        return p_values

    def to_frame(self) -> "pd.DataFrame":
        """Return the tied configurations, best first, with their value and p-value."""
        import pandas as pd

        landscape, cells = self.landscape, self.cells
        levels = np.unravel_index(cells, landscape.shape)
        index = pd.MultiIndex.from_arrays(
            [[axis.levels[i] for i in at] for axis, at in zip(landscape.axes, levels, strict=True)],
            names=landscape.names,
        )
        value = landscape.to_metric(1) * landscape.loss.flat[cells]
        return pd.DataFrame({"value": value, "p_value": self.p_values.flat[cells]}, index=index)


@takes_landscape
def best(landscape: Landscape) -> Best:
    """Return the configuration with the best mean."""
    cell = landscape.best
    value, *ends = (landscape.to_metric(a[cell]) for a in (landscape.loss, landscape.lower, landscape.upper))
    return Best(landscape.configuration(cell), value, min(ends), max(ends))


@takes_landscape
def ties(landscape: Landscape, *, method: str = "calibrated", alpha: float = 0.05) -> TiesResult:
    """Find the cells that are not significantly worse than any other. The options are as in `unimodality`.

    Examples
    --------
    >>> from hposcape.scenarios import Axis
    >>> ties(Landscape.from_bounds([Axis("x", range(3))], [0, 1, 4], [2, 3, 5])).mask.tolist()
    [True, True, False]
    """
    return judge_ties(landscape, Confidence.of(landscape, method, alpha))


def judge_ties(landscape: Landscape, confidence: Confidence) -> TiesResult:
    """Do `ties` with bounds that are at hand."""
    mask = _tied(landscape, confidence, confidence.alpha)
    pointwise = landscape.measured & (landscape.lower <= landscape.upper[landscape.best])
    equal = equal_to_best(landscape)

    def some_is_worse(alpha: float) -> bool:
        return bool(_tied(landscape, confidence, alpha).sum() < confidence.cells)

    p_value = least_rejecting(some_is_worse, confidence.alpha) if confidence.graded else None
    return TiesResult(
        int(mask.sum()),
        int((pointwise | equal).sum()),
        int(equal.sum()),
        p_value,
        mask,
        landscape,
        confidence,
    )


def _tied(landscape: Landscape, confidence: Confidence, alpha: float) -> Bools:
    lower, upper = confidence.bounds(alpha)
    return ((lower <= upper.min()) & (landscape.loss < np.inf)) | equal_to_best(landscape)
