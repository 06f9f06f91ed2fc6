"""Losses written as a sum of products of one-axis factors, whose variance shares have a closed form."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hposcape.scenarios.support import Floats, Ints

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
    moments = [(axis, *_moments(terms, axis)) for axis in sorted({axis for term in terms for axis in term})]

    def descend(
        depth: int, chosen: Positions, alive: Ints, pairs: Floats
    ) -> Iterator[tuple[Positions, float]]:
        if depth == len(moments):
            yield chosen, float(pairs.sum())
            return
        axis, means, centred = moments[depth]
        for axes, parts in ((chosen, means[alive]), ((*chosen, axis), centred[alive])):
            keep = parts.any(axis=1)  # a term whose part is zero adds nothing to any set below this one
            if keep.any():
                products = parts[keep] @ parts[keep].T / parts.shape[1]
                yield from descend(depth + 1, axes, alive[keep], pairs[keep][:, keep] * products)

    variances = dict(descend(0, (), np.arange(len(terms)), np.ones((len(terms), len(terms)))))
    variances.pop((), None)
    total = sum(variances.values())
    ordered = sorted(variances, key=lambda axes: (len(axes), axes))
    return {axes: variances[axes] / total for axes in ordered if variances[axes] > _ROUNDING * total}


def _moments(terms: Sequence[Term], axis: int) -> tuple[Floats, Floats]:
    """Return each term's mean along an axis and its factor less that mean, with rounding errors set to 0."""
    ones = np.ones(next(len(term[axis]) for term in terms if axis in term))
    factors = np.array([term.get(axis, ones) for term in terms])
    means, rounding = (
        factors.mean(axis=1, keepdims=True),
        _ROUNDING * np.abs(factors).max(axis=1, keepdims=True),
    )
    means, centred = (np.where(np.abs(part) > rounding, part, 0.0) for part in (means, factors - means))
    return means, centred
