"""Convex families. Sampled on a grid, a convex function need not be uni-modal under axis moves."""

from itertools import combinations

import numpy as np

from hposcape.oracles.families.draft import Draft
from hposcape.oracles.grids import Shape
from hposcape.oracles.oracle import Oracle
from hposcape.oracles.terms import Term, along, evaluate
from hposcape.scenarios import InputError
from hposcape.scenarios.support import check_count


def flat(shape: Shape, *, seed: int = 0) -> Oracle:
    """A constant loss: the hardest null, since every difference is noise."""
    return Draft("flat", shape, seed).finish([], unimodal=True, convex=True)


def linear(shape: Shape, *, seed: int = 0) -> Oracle:
    """A tilted plane: convex with nothing to spare, and uni-modal."""
    draft = Draft("linear", shape, seed)
    slopes = draft.rng.choice([-1, 1], len(draft.axes)) * draft.rng.uniform(0.3, 1, len(draft.axes))
    terms: list[Term] = [{i: slopes[i] * draft.places(i)} for i in draft.numeric]
    return draft.finish(terms + draft.bowls(besides=draft.numeric), unimodal=True, convex=True)


def separable(shape: Shape, *, seed: int = 0) -> Oracle:
    """A sum of one convex bowl for each axis: no interactions, so one pass finds the optimum."""
    draft = Draft("separable", shape, seed)
    return draft.finish(draft.bowls(), unimodal=True, convex=True)


def quadratic(shape: Shape, *, coupling: float = 0.45, seed: int = 0) -> Oracle:
    """A rotated quadratic bowl: convex, and uni-modal while the rotation is mild.

    Parameters
    ----------
    coupling
        From 0 to 1: the largest sum of off-diagonal magnitudes in a row of the matrix, whose diagonal is 1.
        Below 0.5, a step toward the optimum along the farthest axis always lowers the loss, so the grid is
        uni-modal. From 0.5 on, that is not settled.
    """
    if not 0 <= coupling <= 1:
        raise InputError(f"coupling must lie between 0 and 1; got {coupling}.")
    draft = Draft("quadratic", shape, seed)
    offsets = {i: draft.centred(i) * draft.rng.uniform(0.5, 1) for i in draft.numeric}
    weights = {
        pair: draft.rng.choice([-1, 1]) * draft.rng.uniform(0.5, 1) for pair in combinations(offsets, 2)
    }
    heaviest = max((sum(abs(w) for pair, w in weights.items() if i in pair) for i in offsets), default=0.0)
    terms: list[Term] = [{i: offset**2} for i, offset in offsets.items()]
    terms += [{i: 2 * coupling * w / heaviest * offsets[i], j: offsets[j]} for (i, j), w in weights.items()]
    terms += draft.bowls(besides=draft.numeric, height=0.5)
    return draft.finish(terms, unimodal=True if coupling < 0.5 or not weights else None, convex=True)


def max_affine(shape: Shape, *, pieces: int = 4, seed: int = 0) -> Oracle:
    """The maximum of several planes: convex, with flat facets and sharp creases.

    Parameters
    ----------
    pieces
        The number of planes. They meet at one cell and their slopes sum to zero, so that cell is optimal.
    """
    check_count("pieces", pieces, least=2)
    draft = Draft("max_affine", shape, seed)
    offsets = [along(draft.centred(i), i, len(draft.shape)) for i in draft.numeric]
    slopes = draft.rng.standard_normal((pieces, len(offsets)))
    loss = np.zeros(draft.shape)
    for plane in slopes - slopes.mean(axis=0):
        loss = np.maximum(loss, sum(slope * offset for slope, offset in zip(plane, offsets, strict=True)))
    return draft.finish(loss + evaluate(draft.bowls(besides=draft.numeric), draft.shape), convex=True)


def trench(shape: Shape, *, seed: int = 0) -> Oracle:
    """A diagonal trench: convex, yet with two modes, because no axis move follows the diagonal."""
    draft = Draft("trench", shape, seed)
    a, b = draft.longest(draft.numeric, (2, 2), "two numeric axes")
    s, t = (along(draft.places(i) / draft.places(i)[1], i, len(draft.shape)) for i in (a, b))
    # The first square holds 0 and 1 on its diagonal and 2 off it. Past it, a step back always descends.
    loss = 1.5 * np.abs(s - t) + 0.5 * (s + t) + 2 * (np.maximum(s - 1, 0) + np.maximum(t - 1, 0))
    loss = loss + evaluate(draft.bowls(besides=(a, b)), draft.shape)
    return draft.finish(loss, convex=True, modes=[({a: 1, b: 1}, 1.0)])
