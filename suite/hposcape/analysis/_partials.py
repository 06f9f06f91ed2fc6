"""Locally significant partial derivatives of every order (Pushak and Hoos 2022, section 2.7)."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from hposcape.analysis._grid import finite_range, set_mask, set_names, varying_axes
from hposcape.analysis._partials_kernel import count_outer, inner_differences
from hposcape.analysis._threads import run_chunks
from hposcape.scenarios import Axis, InputError, Landscape
from hposcape.scenarios.support import Floats, Ints, Progress, Record, evidence, silent

if TYPE_CHECKING:
    import pandas as pd

MOST_WORK = 2_000_000_000
"""Without `max_order`, orders are added while differences times (repeats + 1) stay under this."""
_ROUNDING = 1e-12  # of the values that make a difference: one smaller than this is zero
_LANES, _VECTOR = 100, 16


@dataclass(frozen=True)
class PartialsResult(Record):
    """How much of the landscape depends on each set of axes.

    Attributes
    ----------
    by_order
        For single axes, pairs and so on: the mean, over the sets, of their share of significant differences.
        NaN where no difference could be tested.
    main
        That share for each axis alone. Axes with one level are left out.
    test
        ``"paired t"`` or ``"interval arithmetic"``.
    exclude_worst
        The share of cells that were left out.
    complete
        Whether `by_order` goes up to the number of axes.
    counts
        The significant and the tested differences of every set; `share` looks one up.
    """

    by_order: tuple[float, ...]
    main: dict[str, float]
    test: str
    exclude_worst: float
    complete: bool
    counts: Ints = evidence()

    def share(self, *axes: str) -> float:
        """Return the share of significant mixed differences over exactly these axes."""
        return float(_shares(self.counts[set_mask(tuple(self.main), axes)]))

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each set of axes with a tested difference."""
        import pandas as pd

        masks = np.flatnonzero(self.counts[:, 1])
        columns = {
            "axes": [set_names(tuple(self.main), mask) for mask in masks.tolist()],
            "order": np.bitwise_count(masks).astype(int),
            "significant": self.counts[masks, 0],
            "tested": self.counts[masks, 1],
            "share": _shares(self.counts[masks]),
        }
        return pd.DataFrame(columns).sort_values(
            ["order", "share"], ascending=[True, False], ignore_index=True
        )


def partials(
    landscape: Landscape,
    exclude_worst: float = 0.0,
    max_order: int | None = None,
    *,
    progress: Progress = silent,
) -> PartialsResult:
    """Count the significant mixed differences of each set of axes.

    A difference is between adjacent levels, or any two of a categorical axis. It is judged by a t-test that
    pairs the repeats where the intervals are Student's, and by interval arithmetic otherwise.

    Parameters
    ----------
    exclude_worst
        Leave out differences that touch this worst share of the cells, such as 0.5.
    max_order
        The largest set. By default, the largest that stays within `MOST_WORK`.

    Examples
    --------
    >>> from hposcape.scenarios import Axis
    >>> loss = np.add.outer([0, 1, 1], [0, 5])
    >>> partials(Landscape.from_bounds([Axis("a", range(3)), Axis("b", range(2))], loss, loss + 0.1)).by_order
    (0.75, 0.0)
    """
    if landscape.interval.method == "none":
        raise InputError(
            "Significant differences need repeats or an interval, and this landscape has neither."
        )
    if not 0 <= exclude_worst < 1:
        raise InputError(f"exclude_worst must be a share from 0 up to 1, such as 0.5; got {exclude_worst}.")
    if max_order is not None and max_order < 1:
        raise InputError(f"max_order must be at least 1; got {max_order}.")
    axes = [landscape.axes[position] for position in varying_axes(landscape)]
    planes = _planes(landscape, exclude_worst).reshape(*map(len, axes), -1)
    order = min(len(axes), max_order or reachable_order(landscape))
    if axes and not order:
        raise InputError(
            "Even the first order has too many differences; pass max_order=1 to count them anyway."
        )
    counts = _count(axes, planes, order, _limits(landscape), progress)
    shares, orders = _shares(counts), np.bitwise_count(np.arange(len(counts)))
    known = counts[:, 1] > 0
    sums, sets = (
        np.bincount(orders[known], weights, minlength=order + 1) for weights in (shares[known], None)
    )
    names = [axis.name for axis in axes]
    return PartialsResult(
        tuple(_shares(np.column_stack([sums, sets]))[1:].tolist()),
        {name: float(shares[set_mask(names, [name])]) for name in names},
        "paired t" if landscape.interval.method == "student" else "interval arithmetic",
        exclude_worst,
        order == len(axes),
        counts,
    )


def _shares(counts: Ints | Floats) -> Floats:
    return counts[..., 0] / np.where(counts[..., 1] > 0, counts[..., 1], np.nan)


def _pair_count(axis: Axis) -> int:
    return math.comb(len(axis), 2) if axis.categorical else len(axis) - 1


def _work(axes: Sequence[Axis], repeats: int) -> Floats:
    """Return the number of values to go through, up to each order from 0 on."""
    counts = np.ones(1)
    for axis in axes:
        counts = np.convolve(counts, [len(axis), _pair_count(axis)] if len(axis) > 1 else [1])
    return (np.cumsum(counts) - counts[0]) * (repeats + 1)


def reachable_order(landscape: Landscape) -> int:
    """Return the highest order that stays within `MOST_WORK`."""
    repeats = landscape.repeats if landscape.interval.method == "student" else 1
    return int(np.sum(_work(landscape.axes, repeats)[1:] <= MOST_WORK))


def _planes(landscape: Landscape, exclude_worst: float) -> Floats:
    """Return each cell's repeats (or its midpoint) and then its slack. Cells that are left out are NaN."""
    kept = np.isfinite(landscape.loss) & (
        landscape.loss <= finite_range(landscape.loss, 1 - exclude_worst)[1]
    )
    slack = _ROUNDING * np.abs(landscape.loss)
    if landscape.interval.method == "student":
        assert landscape.samples is not None
        values = landscape.samples
    else:
        kept &= np.isfinite(landscape.lower) & np.isfinite(landscape.upper)
        lower, upper = (np.where(kept, bound, np.nan) for bound in (landscape.lower, landscape.upper))
        values, slack = ((lower + upper) / 2)[..., None], slack + (upper - lower) / 2
    planes = np.concatenate([values, slack[..., None]], axis=-1)
    planes[~kept] = np.nan
    return planes


def _limits(landscape: Landscape) -> Floats:
    """For n pairs, the t-test is ``sum ** 2 * limits[n] > sum of squares``. 0 marks too few to test."""
    if landscape.interval.method != "student":
        return np.array([0.0, 2.0])
    assert landscape.interval.level is not None
    pairs = np.arange(2, landscape.repeats + 1)
    quantile = special.stdtrit(pairs - 1, (1 + landscape.interval.level) / 2)
    return np.concatenate([[0.0, 0.0], (pairs - 1 + quantile**2) / (quantile**2 * pairs)])


def _inner_axes(axes: list[Axis]) -> list[int]:
    """Choose the axes whose differences fill the lanes: few, and none that has many pairs."""
    inner: list[int] = []
    for position in sorted(range(len(axes)), key=lambda position: -len(axes[position])):
        lanes = math.prod(len(axes[chosen]) for chosen in inner)
        if lanes < _LANES and _pair_count(axes[position]) <= 4 * len(axes[position]):
            inner.append(position)
    return inner


def _corners(axes: list[Axis], chosen: tuple[int, ...]) -> tuple[Ints, Floats]:
    """Return the cells of each difference over the `chosen` axes, as (term, lane), and the terms' signs."""
    cells, signs = np.zeros((1, 1), dtype=np.int64), np.ones(1)
    for axis, differenced in zip(axes, chosen, strict=True):
        levels = np.arange(len(axis))[None]
        if differenced:
            levels = np.array(
                np.triu_indices(len(axis), 1) if axis.categorical else (levels[0, :-1], levels[0, 1:])
            )
            signs = np.outer(signs, [-1, 1]).ravel()
        cells = (cells[:, None, :, None] * len(axis) + levels[None, :, None, :]).reshape(len(signs), -1)
    return cells.astype(np.uint32), signs


def _count(axes: list[Axis], planes: Floats, order: int, limits: Floats, progress: Progress) -> Ints:
    """Return the significant and tested differences of every set of at most `order` axes."""
    inner = _inner_axes(axes)
    outer = [position for position in range(len(axes)) if position not in inner]
    shape = np.array([len(axes[position]) for position in outer], dtype=np.int64)
    categorical = np.array([axes[position].categorical for position in outer], dtype=np.int64)
    data = np.ascontiguousarray(planes.transpose(*outer, -1, *inner)).reshape(
        shape.prod(), planes.shape[-1], -1
    )
    counts = np.zeros((2,) * len(inner) + (1 << len(outer), 2), dtype=np.int64)
    fewest = int(np.argmax(limits > 0))

    def work(chosen: tuple[int, ...], signal: Ints) -> None:
        corners, signs = _corners([axes[position] for position in inner], chosen)
        lanes = -(-corners.shape[1] // _VECTOR) * _VECTOR
        rows = np.empty((1 + np.cumprod(shape[::-1]).sum(), data.shape[1], lanes))
        inner_differences(data, corners, signs, rows)
        orders = (1 - sum(chosen), order - sum(chosen))
        count_outer(
            rows.ravel(),
            data.shape[1] - 1,
            lanes,
            shape,
            categorical,
            orders,
            limits,
            fewest,
            signal,
            counts[chosen],
        )

    chunks = [chosen for chosen in itertools.product((0, 1), repeat=len(inner)) if sum(chosen) <= order]
    quick = _work(axes, data.shape[1] - 1)[order] < 1e6
    run_chunks(work, chunks, quick=quick, task="partial derivatives", steps=len(chunks), progress=progress)
    return (
        counts.reshape((2,) * (len(axes) + 1))
        .transpose(*np.argsort(np.array(inner + outer, dtype=int)), -1)
        .reshape(-1, 2)
    )
