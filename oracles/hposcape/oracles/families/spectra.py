"""Families whose variance is shared out among the sets of axes as the caller chooses."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from hposcape.oracles.families.draft import Draft
from hposcape.oracles.grids import Shape
from hposcape.oracles.oracle import Oracle
from hposcape.oracles.terms import Term
from hposcape.scenarios import InputError
from hposcape.scenarios.support import check_choice

Shares = dict[tuple[int, ...], float]


def spectrum(
    shape: Shape, *, shares: Sequence[float] | Mapping[tuple[str, ...], float] | None = None, seed: int = 0
) -> Oracle:
    """A chosen fANOVA spectrum.

    Parameters
    ----------
    shares
        The share of each order, split at random among its sets of axes, or the share of each set. They sum
        to 1. By default each order up to the third has half the share of the one before.

    Examples
    --------
    >>> truth = spectrum("4x3c", shares={("x0",): 0.75, ("x0", "x1"): 0.25}).truth
    >>> round(truth.variance_shares["x0", "x1"], 12)
    0.25
    """
    draft = Draft("spectrum", shape, seed)
    draft.longest(draft.varying, (2,), "an axis with at least 2 levels")
    if shares is None:
        orders = min(3, len(draft.varying))
        shares = [2**k / (2**orders - 1) for k in reversed(range(orders))]
    values = list(shares.values() if isinstance(shares, Mapping) else shares)
    if not math.isclose(sum(values), 1) or min(values) < 0:
        raise InputError(f"shares must not be negative and must sum to 1; got {shares!r}.")
    if isinstance(shares, Mapping):
        return _with_shares(draft, dict(zip(_positions(draft, list(shares)), values, strict=True)))
    if len(values) > len(draft.varying):
        raise draft.no_room(f"{len(values)} axes with at least 2 levels, one for each order in shares")
    by_set: Shares = {}
    for order, share in enumerate(values, 1):
        by_set |= _split(draft, list(combinations(draft.varying, order)), share)
    return _with_shares(draft, by_set)


def interactions(
    shape: Shape, *, sets: Sequence[Sequence[str]] | None = None, share: float = 0.4, seed: int = 0
) -> Oracle:
    """A main effect for every axis, and interactions among chosen sets of axes only.

    Parameters
    ----------
    sets
        The names in each set that interacts. The default is the first two axes.
    share
        The part of the variance that the interactions have together.
    """
    if not 0 < share <= 1:
        raise InputError(f"share must be above 0 and at most 1; got {share}.")
    draft = Draft("interactions", shape, seed)
    draft.longest(draft.varying, (2, 2), "two axes with at least 2 levels")
    chosen = [tuple(draft.varying[:2])] if sets is None else _positions(draft, sets)
    if min(map(len, chosen), default=0) < 2:
        raise InputError(f"sets must hold at least one set, each of two or more axes; got {sets!r}.")
    main = _split(draft, [(i,) for i in draft.varying], 1 - share)
    return _with_shares(draft, main | _split(draft, chosen, share))


def _positions(draft: Draft, sets: Sequence[Sequence[str]]) -> list[tuple[int, ...]]:
    known = {draft.axes[i].name: i for i in draft.varying}
    for name in (name for names in sets for name in names):
        check_choice("Each name in a set of axes", name, known)
    positions = [tuple(sorted({known[name] for name in names})) for names in sets]
    if len(set(positions)) < len(positions) or () in positions:
        raise InputError(f"The sets of axes must differ and must not be empty; got {sets!r}.")
    return positions


def _split(draft: Draft, sets: list[tuple[int, ...]], share: float) -> Shares:
    weights = draft.rng.uniform(0.25, 1, len(sets))
    return dict(zip(sets, (share * weights / weights.sum()).tolist(), strict=True))


def _with_shares(draft: Draft, shares: Shares) -> Oracle:
    """Products of factors with mean 0 and variance 1 are orthogonal, and each has variance 1."""
    bowls = {i: draft.bowl(i) for i in draft.varying}
    factors = {i: (bowl - bowl.mean()) / bowl.std() for i, bowl in bowls.items()}
    terms: list[Term] = [
        {first: math.sqrt(share) * factors[first]} | {i: factors[i] for i in rest}
        for (first, *rest), share in shares.items()
        if share > 0
    ]
    return draft.finish(terms)
