"""Tracing failed runs to the levels that cause them."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from hposcape.scenarios.readers.cells import EMPTY
from hposcape.scenarios.readers.factors import Factor, combine
from hposcape.scenarios.readers.reading import Cause, Failures
from hposcape.scenarios.support import Bools, Ints

_MOST_CAUSES = 8
_MOST_PAIRED = 12


def trace_failures(factors: Sequence[Factor], missing: Bools) -> Failures:
    """Count the rows of `missing` (runs by splits) with a gap, and find the fewest levels that cover them.

    First come levels at which every run fails, then such pairs of levels, then levels at which most runs fail,
    and last the failed configurations themselves.
    """
    failed, whole = missing.any(axis=1), missing.all(axis=1)
    varying = [factor for factor in factors if len(factor) > 1]
    singles = [(factor,) for factor in varying]
    pairs = list(combinations(sorted(varying, key=len)[:_MOST_PAIRED], 2))
    searches = [(singles, 1.0, 2), (pairs, 1.0, 2), (singles, 0.5, 3), ([tuple(varying)], 0.0, 1)]
    causes: list[Cause] = []
    unexplained = failed.copy()
    for candidates, share, least in searches if varying else []:
        if not unexplained.any() or len(causes) == _MOST_CAUSES:
            break
        found = [cause for chosen in candidates for cause in _suspects(chosen, failed, share, least)]
        while found and len(causes) < _MOST_CAUSES:
            cause, rows = max(found, key=lambda suspect: int(unexplained[suspect[1]].sum()))
            if unexplained[rows].sum() < least:
                break
            causes.append(cause)
            unexplained[rows] = False
    return Failures(int(whole.sum()), int((failed & ~whole).sum()), tuple(causes))


def _suspects(factors: Sequence[Factor], failed: Bools, share: float, least: int) -> list[tuple[Cause, Ints]]:
    """Return the combinations of levels at which at least `share` of the runs fail, each with those runs."""
    ids = combine(factors, len(failed))
    rows = np.flatnonzero(failed)
    runs = np.bincount(ids)
    failures = np.bincount(ids[rows], minlength=len(runs))
    if 0 < share < 1:
        share = max(share, 2 * len(rows) / len(failed))
    guilty = np.flatnonzero((failures >= share * runs) & (failures >= least))
    suspects = []
    for chosen in guilty[np.argsort(-failures[guilty], kind="stable")][:_MOST_CAUSES]:
        own = rows[ids[rows] == chosen]
        levels = {factor.name: factor.levels[factor.codes[own[0]]] for factor in factors}
        levels = {name: str(level) if level is EMPTY else level for name, level in levels.items()}
        suspects.append((Cause(levels, len(own), int(runs[chosen])), own))
    return suspects
