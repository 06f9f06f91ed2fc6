"""Losses written as a sum of products of one-axis factors, whose variance shares have a closed form."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from hposcape.scenarios.support import Floats

Term = Mapping[int, Floats]
"""A product of factors: for some axes, one value for each level. Other axes have the factor 1."""

Positions = tuple[int, ...]

_ROUNDING = 1e-13


def along(values: Floats, axis: int, dimensions: int) -> Floats:
    """Shape one value for each level so that it broadcasts along `axis`."""
    return values.reshape([-1 if i == axis else 1 for i in range(dimensions)])


def evaluate(terms: Sequence[Term], shape: Sequence[int]) -> Floats:
    """Return the sum of the terms in every cell."""
    total = np.zeros(shape)
    for term in terms:
        total += math.prod(along(factor, axis, len(shape)) for axis, factor in term.items())
    return total


def variance_shares(terms: Sequence[Term]) -> dict[Positions, float]:
    """Return the share of the variance of every set of axes that has one.

    A product's effect on a set of axes is the product of its centred factors in the set and of the means of
    the others. So a set's variance is a sum, over pairs of terms, of products of covariances and means.
    """
    lengths = {axis: len(factor) for term in terms for axis, factor in term.items()}
    moments = [_moments(terms, axis, lengths[axis]) for axis in sorted(lengths)]
    varying = [axis for axis in sorted(lengths) if lengths[axis] > 1]
    variances = np.zeros(1 << len(varying))  # by set; the first axis is the highest bit
    for one in range(len(terms)):
        others, sets, products = np.arange(len(terms)), np.zeros(len(terms), int), np.ones(len(terms))
        for means, centred in moments:
            length = centred.shape[1]
            factors = np.column_stack([means * means[one], centred @ centred[one] / length])
            branches = products[:, None] * factors[others]  # without the axis, and with it
            kept, with_axis = np.nonzero(branches)  # a product of zero adds nothing to any set
            others, products = others[kept], branches[kept, with_axis]
            sets = 2 * sets[kept] + with_axis if length > 1 else sets[kept]
        np.add.at(variances, sets, products)
    variances[0] = 0.0
    sets = np.flatnonzero(variances > _ROUNDING * variances.sum())
    sets = sets[np.lexsort((-sets, np.bitwise_count(sets)))]
    members = (sets[:, None] >> np.arange(len(varying))[::-1] & 1).astype(bool).tolist()
    shares = (variances[sets] / variances.sum()).tolist()
    return {tuple(compress(varying, row)): share for row, share in zip(members, shares, strict=True)}


def _moments(terms: Sequence[Term], axis: int, length: int) -> tuple[Floats, Floats]:
    """Return each term's mean along an axis and its factor less that mean, with rounding errors set to 0."""
    factors = np.array([term.get(axis, np.ones(length)) for term in terms])
    means = factors.mean(axis=1, keepdims=True)
    rounding = _ROUNDING * np.abs(factors).max(axis=1, keepdims=True)
    means, centred = (np.where(np.abs(part) > rounding, part, 0.0) for part in (means, factors - means))
    return means, centred
