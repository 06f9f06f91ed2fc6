"""Losses written as a sum of products of one-axis factors, whose variance shares have a closed form."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hposcape.scenarios.support import Floats

Term = Mapping[int, Floats]
"""A product of factors: for some axes, one value for each level. Other axes have the factor 1."""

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


def variance_shares(terms: Sequence[Term]) -> dict[tuple[int, ...], float]:
    """Return the share of the variance of every set of axes that has one.

    A product's effect on a set of axes is the product of its centred factors in the set and of the means of
    the others. So a set's variance is a sum, over pairs of terms, of products of covariances and means.
    """
    means, covariances = {}, {}
    for axis in sorted({axis for term in terms for axis in term}):
        ones = np.ones(next(len(term[axis]) for term in terms if axis in term))
        factors = np.array([term.get(axis, ones) for term in terms])
        mean = factors.mean(axis=1)
        centred = np.where(np.ptp(factors, axis=1, keepdims=True) > 0, factors - mean[:, None], 0.0)
        means[axis], covariances[axis] = np.outer(mean, mean), centred @ centred.T / len(ones)

    def descend(
        chosen: tuple[int, ...], left: list[int], pairs: Floats
    ) -> Iterator[tuple[tuple[int, ...], float]]:
        if not left:
            yield chosen, float(pairs.sum())
        elif pairs.any():
            yield from descend(chosen, left[1:], pairs * means[left[0]])
            yield from descend((*chosen, left[0]), left[1:], pairs * covariances[left[0]])

    variances = dict(descend((), list(means), np.ones((len(terms), len(terms)))))
    variances.pop((), None)
    total = sum(variances.values())
    ordered = sorted(variances, key=lambda axes: (len(axes), axes))
    return {axes: variances[axes] / total for axes in ordered if variances[axes] > _ROUNDING * total}
