"""Families that are uni-modal but not convex, wherever a numeric axis has three levels."""

import numpy as np

from hposcape.oracles.families.draft import Draft
from hposcape.oracles.grids import Shape
from hposcape.oracles.oracle import Oracle
from hposcape.oracles.terms import Term


def plateaus(shape: Shape, *, seed: int = 0) -> Oracle:
    """Flat terraces that step down to the optimum: uni-modal, full of ties, and not convex."""
    draft = Draft("plateaus", shape, seed)
    terms = draft.bowls(besides=draft.numeric)
    for i in draft.numeric:
        width = max(2, draft.shape[i] // 4)
        terms.append({i: np.ceil(np.abs(draft.ranks(i) - draft.off_centre(i)) / width)})
    return draft.finish(terms, unimodal=True, convex=False)


def cliffs(shape: Shape, *, seed: int = 0) -> Oracle:
    """A bowl cut off by a cliff, past which every run has the worst loss: uni-modal and not convex."""
    draft = Draft("cliffs", shape, seed)
    (steep,) = draft.longest(draft.numeric, (3,), "a numeric axis with at least 3 levels")
    count = draft.shape[steep]
    edge = count - max(2, count // 4)
    below = (draft.ranks(steep) < edge).astype(float)
    slope = np.abs(draft.ranks(steep) - draft.rng.integers(edge)) / count
    terms: list[Term] = [{steep: below, **bowl} for bowl in draft.bowls(besides=[steep])]
    terms.append({steep: np.where(below, slope, 2.0 * len(draft.varying))})
    return draft.finish(terms, unimodal=True, convex=False)


def winding_valley(shape: Shape, *, seed: int = 0) -> Oracle:
    """A valley that snakes between walls: uni-modal, but far from convex."""
    draft = Draft("winding_valley", shape, seed)
    rows, columns = draft.longest(draft.numeric, (3, 2), "two numeric axes, one with at least 3 levels")
    row, forward = draft.ranks(rows), draft.places(columns)
    wall = 2.0 * len(row)
    # Even rows climb by 1, forward and backward in turn. Odd rows are walls, open where the climb ends.
    courses = (forward, wall * (1 - draft.at(columns, -1)), 1 - forward, wall * (1 - draft.at(columns, 0)))
    terms: list[Term] = [{rows: (row % 4 == k).astype(float), columns: c} for k, c in enumerate(courses)]
    terms += [{rows: row}, *draft.bowls(besides=(rows, columns), height=wall / 4)]
    return draft.finish(terms, unimodal=True, convex=False)


def saddle(shape: Shape, *, seed: int = 0) -> Oracle:
    """The product of two coordinates: uni-modal, and convex along every axis but not across them."""
    draft = Draft("saddle", shape, seed)
    a, b = draft.longest(draft.numeric, (3, 3), "two numeric axes with at least 3 levels")
    terms: list[Term] = [{a: -draft.places(a), b: draft.places(b)}, *draft.bowls(besides=(a, b))]
    return draft.finish(terms, unimodal=True, convex=False)


def needle(shape: Shape, *, seed: int = 0) -> Oracle:
    """One good cell on a plateau: uni-modal, with nothing to lead a search to it."""
    draft = Draft("needle", shape, seed)
    spot = {i: draft.at(i, draft.off_centre(i)) for i in range(len(draft.axes))}
    return draft.finish([{**spot, 0: -spot[0]}], unimodal=True, convex=False)


def one_pass_trap(shape: Shape, *, seed: int = 0) -> Oracle:
    """A uni-modal landscape on which one pass from the worst cell misses the optimum in every order."""
    draft = Draft("one_pass_trap", shape, seed)
    a, b = draft.longest(draft.varying, (3, 3), "two axes with at least 3 levels")
    # A slope falls toward the first corner, inside a rim along the last levels. The rim is highest at its
    # corner and lowest next to it, so the first search stops there and the second cannot make up for it.
    terms: list[Term] = [{a: 3 * draft.at(a, -1), b: draft.at(b, -1)}, *draft.bowls(besides=(a, b))]
    for i, j in ((a, b), (b, a)):
        inside = 1 - draft.at(i, -1)
        terms.append({i: inside * draft.ranks(i) / (draft.shape[i] - 2) / 2, j: 1 - draft.at(j, -1)})
        terms.append({i: 2 * inside - draft.at(i, -2) / 2, j: draft.at(j, -1)})
    return draft.finish(terms, unimodal=True, one_pass=0.0)
