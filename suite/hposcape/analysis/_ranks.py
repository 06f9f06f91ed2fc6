"""Sorting and ranking the cells."""

import numpy as np

from hposcape.analysis._grid import ROUNDING
from hposcape.scenarios.support import Floats, Ints
from hposcape.scenarios.support.compiled import kernel


def sort_order(values: Floats) -> Ints:
    """Return a stable argsort of the flattened values, in half of numpy's time.

    Sorting numbers is quicker than sorting their positions, so each position rides in the last bits of its
    value. The order is then wrong only among values that those bits told apart, which a merge sort mends.
    """
    flat, bits = values.ravel(), (1 << values.size.bit_length()) - 1
    keys = flat + 0.0
    order = np.fmax(np.fmin(keys, 1e308, out=keys), -1e308, out=keys).view(np.int64)
    _set_last_bits(order, bits, True)
    keys.sort()
    _set_last_bits(order, bits, False)
    return order.take(np.argsort(flat.take(order), kind="stable"))


@kernel
def _set_last_bits(keys: Ints, bits: int, pack: bool) -> None:
    """Put each position into its key, or take it out. Negative numbers sort by their bits in reverse."""
    for i in range(len(keys)):
        flip = keys[i] >> 63
        keys[i] = keys[i] & ~bits | (i ^ flip) & bits if pack else (keys[i] ^ flip) & bits


def average_ranks(values: Floats) -> Floats:
    """Return ranks from 0. Values that are equal up to rounding share theirs, and NaN stays NaN."""
    order = sort_order(values)
    ordered = values.take(order)
    _rank_sorted(ordered)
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
