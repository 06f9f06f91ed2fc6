"""Families with several modes."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from hposcape.oracles.families.draft import Draft
from hposcape.oracles.grids import Shape
from hposcape.oracles.oracle import Oracle
from hposcape.scenarios import InputError
from hposcape.scenarios.support import Floats, check_count


def wells(
    shape: Shape, *, modes: int = 2, depth: float | Sequence[float] = 1.0, width: int = 1, seed: int = 0
) -> Oracle:
    """Flat-bottomed wells in a plateau, with a chosen number, depth and size.

    Parameters
    ----------
    modes
        The number of wells, at least 2.
    depth
        One depth for all, or one for each. The loss is not rescaled.
    width
        The levels that a well covers on each numeric axis, or all of them where there are fewer.
    """
    check_count("modes", modes, least=2)
    check_count("width", width)
    draft = Draft("wells", shape, seed)
    slots = [max(1, (draft.shape[i] + 1) // (width + 1)) for i in draft.numeric]
    if math.prod(slots) < modes:
        raise draft.no_room(f"room on its numeric axes for {modes} wells of width {width}, a level apart")
    depths = np.full(modes, depth, dtype=float) if np.ndim(depth) == 0 else np.array(depth, dtype=float)
    if depths.shape != (modes,) or not np.all((depths > 0) & np.isfinite(depths)):
        raise InputError(f"depth must be a positive number, or {modes} of them; got {depth!r}.")
    spare = [max(0, draft.shape[i] + 1 - n * (width + 1)) for i, n in zip(draft.numeric, slots, strict=True)]
    chosen = np.unravel_index(draft.rng.choice(math.prod(slots), modes, replace=False), slots)
    corners = np.transpose(chosen) * (width + 1) + draft.rng.integers(np.add(spare, 1))
    planted = [
        (dict(zip(draft.numeric, c, strict=True)), d)
        for c, d in zip(corners.tolist(), depths.tolist(), strict=True)
    ]
    terms = draft.bowls(besides=draft.numeric, height=depths.max() / 2)
    for corner, drop in planted:
        box = {i: ((draft.ranks(i) - k) // width == 0).astype(float) for i, k in corner.items()}
        terms.append({**box, draft.numeric[0]: -drop * box[draft.numeric[0]]})
    return draft.finish(terms, convex=False, modes=planted, rescale=False)


def rastrigin(shape: Shape, *, ripples: int = 4, seed: int = 0) -> Oracle:
    """Ripples on a bowl, as in Rastrigin's function: separable, with a lattice of modes.

    Parameters
    ----------
    ripples
        The number of ridges along each numeric axis, where its levels allow as many.
    """
    check_count("ripples", ripples)
    draft = Draft("rastrigin", shape, seed)
    draft.longest(draft.numeric, (3,), "a numeric axis with at least 3 levels")
    terms, troughs = draft.bowls(besides=draft.numeric), []
    for i in draft.numeric:
        profile, depths = _rippled(draft, i, ripples)
        terms.append({i: profile})
        troughs.append(depths)
    # In a sum, a mode is a trough on every axis, and the easiest way out is over the lowest of their ridges.
    modes = [
        (
            dict(zip(draft.numeric, levels, strict=True)),
            min(t[k] for t, k in zip(troughs, levels, strict=True)),
        )
        for levels in product(*troughs)
    ]
    return draft.finish(terms, convex=False, modes=modes)


def _rippled(draft: Draft, axis: int, ripples: int) -> tuple[Floats, dict[int, float]]:
    """Return a profile that waves between troughs and ridges, and the depth of the trough at each level."""
    count = min(draft.shape[axis], 2 * ripples + 1)
    knots = np.linspace(0, draft.shape[axis] - 1, count).round().astype(int)
    steps = np.abs(np.arange(count) - 2 * draft.rng.integers((count + 1) // 2))
    curve = draft.rng.uniform(0.2, 0.4) / count  # the bowl climbs less than a ripple between two knots
    heights = steps % 2 + curve * steps**2
    whole, part = np.divmod(np.interp(draft.ranks(axis), knots, np.arange(count)), 1)
    profile = np.interp(whole + (1 - np.cos(np.pi * part)) / 2, np.arange(count), heights)
    depths = np.where(steps == 0, np.inf, 1 - curve * (2 * steps - 1))
    return profile, dict(zip(knots[steps % 2 == 0].tolist(), depths[steps % 2 == 0].tolist(), strict=True))


def pure_noise(shape: Shape, *, seed: int = 0) -> Oracle:
    """An independent Gaussian loss in each cell: no structure at all."""
    draft = Draft("pure_noise", shape, seed)
    return draft.finish(draft.rng.standard_normal(draft.shape))
