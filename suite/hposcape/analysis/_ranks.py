"""Sorting and ranking the cells."""

import numpy as np

from hposcape.analysis._grid import ROUNDING
from hposcape.scenarios.support import Bools, Floats, Ints
from hposcape.scenarios.support.compiled import kernel

_UNSIGNED = (1 << 63) - 1


def sort_order(values: Floats) -> Ints:
    """Return a stable argsort of the flattened values, in a third of numpy's time.

    Sorting numbers is quicker than sorting their positions, so each position rides in the last bits of its
    value. The order is then wrong only among values that those bits told apart, which a merge sort mends.
    """
    flat, bits = values.ravel(), (1 << values.size.bit_length()) - 1
    keys = flat + 0.0
    order = np.fmax(np.fmin(keys, 1e308, out=keys), -1e308, out=keys).view(np.int64)
    _pack(order, bits)
    keys.sort()
    alike = np.flatnonzero(_unpack(order, bits))
    cells = order.take(alike)
    order[alike] = cells.take(np.argsort(flat.take(cells), kind="stable"))
    return order


@kernel
def _pack(keys: Ints, bits: int) -> None:
    """Put each position into its key. Negative numbers sort by their bits in reverse."""
    for i in range(len(keys)):
        keys[i] = keys[i] & ~bits | (i ^ keys[i] >> 63) & bits


@kernel
def _unpack(keys: Ints, bits: int) -> Bools:
    """Replace the sorted keys by their positions. Return which had the same size as one beside them."""
    alike, last = np.zeros(len(keys), np.bool_), -1
    for i in range(len(keys)):
        size = keys[i] & ~bits & _UNSIGNED
        if size == last:
            alike[i - 1] = alike[i] = True
        keys[i], last = (keys[i] ^ keys[i] >> 63) & bits, size
    return alike


def sorted_ranks(values: Floats) -> tuple[Ints, Floats]:
    """Return `sort_order`, and the `average_ranks` in that order."""
    order = sort_order(values)
    ranks = values.take(order)
    _rank_sorted(ranks)
    return order, ranks


def average_ranks(values: Floats) -> Floats:
    """Return ranks from 0. Values that are equal up to rounding share theirs, and NaN stays NaN."""
    order, ordered = sorted_ranks(values)
    ranks = np.empty(values.shape)
    ranks.put(order, ordered)
    return ranks


@kernel
def _rank_sorted(values: Floats) -> None:
    first = 0
    for i in range(len(values)):
        if np.isnan(values[i]):
            break
        if i + 1 == len(values) or not values[i + 1] <= values[i] * (1 + ROUNDING * np.sign(values[i])):
            values[first : i + 1] = (first + i) / 2
            first = i + 1
