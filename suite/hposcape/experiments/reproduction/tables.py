"""How each of the paper's tables is computed."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from hposcape import analysis
from hposcape.analysis import Slice
from hposcape.experiments.reproduction.subjects import ORIGINALS, STAND_INS, Subject
from hposcape.scenarios import Landscape

Value = float | bool | str | None
_PLANES = ("NxN", "NxC", "CxC")
_ORDERS = ("1st", "2nd", "3rd", *(f"{order}th" for order in range(4, 12)))
_LDA_WIDTHS = (0, 1.36, 8.70)


class Values(NamedTuple):
    """A row of ours. `key` names the paper's row, and `same_data` says whether it used the same data."""

    label: str
    key: str
    same_data: bool
    values: Sequence[Value]


@dataclass(frozen=True)
class Layout:
    """A table's heading and columns, and the function that gives its rows."""

    title: str
    columns: tuple[str, ...]
    rows: Callable[[Sequence[Subject]], Iterator[Values]]


def _variants(subjects: Sequence[Subject], percents: Sequence[float]) -> Iterator[Subject]:
    return (variant for subject in subjects for variant in subject.variants(percents))


def _own_row(subject: Subject, values: Sequence[Value], prefix: str = "") -> Values:
    return Values(prefix + subject.label, prefix + subject.key, subject.label == subject.key, values)


def _pooled_row(label: str, subjects: Sequence[Subject], values: Sequence[Value]) -> Values:
    """Of the paper's scenarios only FCNet has categorical axes, so it alone decides the rows with a C."""
    counted = [one for one in subjects if "C" not in label or _categorical(one.landscape)]
    same_data = {one.label for one in counted} == set(STAND_INS if "C" in label else ORIGINALS)
    return Values(label, label, same_data, values)


def _categorical(landscape: Landscape) -> int:
    return sum(axis.categorical for axis in landscape.axes)


def _mean(values: Iterable[float]) -> float | None:
    known = [value for value in values if not math.isnan(value)]
    return statistics.fmean(known) if known else None


def _median_fdc(slices: Sequence[Slice]) -> float | None:
    known = [piece.fdc.pearson for piece in slices if piece.fdc]
    return statistics.median(known) if known else None


def _of_kind(slices: Iterable[Slice], categorical: int) -> list[Slice]:
    return [piece for piece in slices if _categorical(piece.landscape) == categorical]


def _lines(subjects: Sequence[Subject]) -> Iterator[Values]:
    numeric = _of_kind((line for one in _variants(subjects, [0.14]) for line in one.slices.lines), 0)
    for label, lines in ("all", numeric), ("interesting", [line for line in numeric if line.interesting]):
        if lines:
            unimodal = _mean(not line.unimodality.pointwise.unreachable for line in lines)
            convex = _mean(not (line.convexity and line.convexity.pointwise.interior) for line in lines)
            yield _pooled_row(label, subjects, [len(lines), unimodal, convex, _median_fdc(lines)])


def _planes(subjects: Sequence[Subject]) -> Iterator[Values]:
    every = [plane for one in _variants(subjects, [0.16]) for plane in one.slices.planes]
    for categorical, label in enumerate(_PLANES):
        if not (planes := _of_kind(every, categorical)):
            continue
        unreachable = [plane.unimodality.pointwise.unreachable / plane.landscape.size for plane in planes]
        shape = [
            _mean(not share for share in unreachable),
            _mean(filter(None, unreachable)),
            _mean(plane.unimodality.pointwise.sensitive for plane in planes),
        ]
        bend = [None] * 4 if categorical else _plane_convexity(planes)
        yield _pooled_row(label, subjects, [len(planes), *shape, *bend, _median_fdc(planes)])


def _plane_convexity(planes: Sequence[Slice]) -> Sequence[Value]:
    """A plane of 2 x 2 cells has no test: it is convex, and counts in nothing else."""
    counts = [plane.convexity.pointwise for plane in planes if plane.convexity]
    interior = [one.interior / one.tested for one in counts if one.interior]
    coplanar = _mean(one.coplanar / one.tested for one in counts)
    return [
        1 - len(interior) / len(planes),
        _mean(interior),
        coplanar,
        _mean(one.sensitive for one in counts),
    ]


def _whole(subjects: Sequence[Subject]) -> Iterator[Values]:
    for one in _variants(subjects, _LDA_WIDTHS):
        landscape = one.landscape
        shape = analysis.unimodality(landscape)
        bend: list[Value] = [None] * 3
        verdict = None
        if _categorical(landscape) < len(landscape.axes):
            found = analysis.convexity(landscape, one.coordinates, progress=one.progress)
            counts, verdict = found.pointwise, found.verdict
            bend = [counts.interior / counts.tested, counts.coplanar / counts.tested, counts.sensitive]
        basins = [shape.pointwise.unreachable / landscape.size, shape.pointwise.sensitive]
        yield _own_row(one, [*basins, *bend, analysis.fdc(landscape).pearson, shape.verdict, verdict])


def _plane_interactions(subjects: Sequence[Subject]) -> Iterator[Values]:
    variants = list(_variants(subjects, [8.70, 0.16, 0]))
    for categorical, kind in enumerate(_PLANES):
        for one in variants:
            if planes := _of_kind(one.slices.planes, categorical):
                values = [
                    _mean(plane.partials.by_order[-1] for plane in planes if plane.partials),
                    _mean(plane.fanova.by_order[-1] for plane in planes if plane.fanova),
                    _mean(plane.one_pass.tied_probability for plane in planes),
                ]
                yield _own_row(one, values, f"{kind} ")


def _partials(orders: slice, exclude_worst: float, subjects: Sequence[Subject]) -> Iterator[Values]:
    for one in _variants(subjects, [1.36, 5.10] if exclude_worst else [1.36]):
        if shares := one.partials(exclude_worst)[orders]:
            yield _own_row(one, shares)


def _fanova(subjects: Sequence[Subject]) -> Iterator[Values]:
    for one in subjects:
        yield _own_row(one, analysis.fanova(one.landscape).by_order)


def _one_pass(subjects: Sequence[Subject]) -> Iterator[Values]:
    for one in _variants(subjects, _LDA_WIDTHS):
        results = (analysis.one_pass(one.landscape, moves) for moves in ("lines", "hyperplanes"))
        yield _own_row(one, [result.tied_probability for result in results])


def _partials_layout(orders: slice, exclude_worst: float) -> Layout:
    without = f", without the worst {exclude_worst:.0%} of the cells" if exclude_worst else ""
    rows = partial(_partials, orders, exclude_worst)
    return Layout(f"significant partial derivatives by order{without}", _ORDERS[orders], rows)


_LOW, _HIGH = slice(6), slice(6, None)
_UNIMODALITY = ("unreachable", "u. sensitive")
_CONVEXITY = ("interior", "co-planar", "c. sensitive")

LAYOUTS = {
    "2": Layout("numeric lines through the best cell", ("slices", "uni-modal", "convex", "FDC"), _lines),
    "3": Layout(
        "planes through the best cell (N numeric, C categorical)",
        ("slices", "uni-modal", *_UNIMODALITY, "convex", *_CONVEXITY, "FDC"),
        _planes,
    ),
    "4": Layout("whole landscapes", (*_UNIMODALITY, *_CONVEXITY, "FDC", "uni-modality", "convexity"), _whole),
    "5": _partials_layout(_LOW, 0),
    "7": Layout(
        "interactions on the planes", ("2nd derivatives", "fANOVA", "one pass ties"), _plane_interactions
    ),
    "8": _partials_layout(_HIGH, 0),
    "9": Layout("fANOVA shares by order", _ORDERS, _fanova),
    "10": _partials_layout(_LOW, 0.5),
    "11": _partials_layout(_HIGH, 0.5),
    "12": _partials_layout(_LOW, 0.75),
    "13": _partials_layout(_HIGH, 0.75),
    "one-pass": Layout("orders that end tied with the optimum", ("lines", "hyperplanes"), _one_pass),
}
NOT_SHARES = {"slices": 0, "FDC": 2}
"""The numeric columns that are no shares, with the decimals to show."""
