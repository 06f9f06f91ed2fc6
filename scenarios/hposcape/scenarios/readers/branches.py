"""Whether trials form a grid, and the grids within a conditional space or a list of grids."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from hposcape.scenarios.readers.cells import EMPTY
from hposcape.scenarios.readers.factors import Factor, combine, count_of, pair
from hposcape.scenarios.readers.outcomes import State
from hposcape.scenarios.readers.trials import Trials
from hposcape.scenarios.readers.wording import listed, show
from hposcape.scenarios.support import Bools

COVERAGE = 1 / 3
_MOST_BRANCHES = 50
_NAMED = 4


def grid_size(trials: Trials) -> int:
    """Return the number of cells in the product of all levels."""
    return math.prod(map(len, trials.factors))


def is_grid(trials: Trials, coverage: float | None) -> bool:
    """Tell whether enough cells ran to their end, and more than it takes to try each level once."""
    if trials.conditional:
        return False
    ended = trials.take(trials.states <= State.FAILED)
    tried = count_tried(ended)
    share = tried / grid_size(trials)
    if coverage is not None:
        return share >= coverage
    return share >= COVERAGE and tried > sum(len(factor) - 1 for factor in ended.factors)


def split_branches(trials: Trials, coverage: float | None) -> list[Trials]:
    """Divide trials by the parameters that apply, and then into sub-grids. A scattered search stays whole."""
    gaps = [factor.empty for factor in trials.factors if factor.levels[-1] is EMPTY]
    patterns = pair(*gaps) if gaps else np.zeros(len(trials), int)
    if count_of(patterns) > _MOST_BRANCHES:
        return [trials]
    branches = [grid for k in range(count_of(patterns)) for grid in _sub_grids(trials.take(patterns == k))]
    if len(branches) == 1:
        return branches
    gridded = sum(len(branch) for branch in branches if grid_size(branch) > 1 and is_grid(branch, coverage))
    return branches if 2 * gridded >= len(trials) or (coverage is not None and gridded) else [trials]


def count_tried(trials: Trials) -> int:
    """Return the number of configurations that have a row."""
    return count_of(combine(trials.factors, len(trials)))


def _sub_grids(trials: Trials) -> list[Trials]:
    """Divide by a parameter whose levels each come with their own, nearly complete grid of the others."""
    tried = count_tried(trials)
    if tried / grid_size(trials) >= 0.75:
        return [trials]
    for parent in sorted(trials.factors, key=lambda factor: factor.numeric):
        if not 1 < len(parent) <= min(_MOST_BRANCHES, len(trials) / 2):
            continue
        others = [factor for factor in trials.factors if factor is not parent]
        seen = np.hstack([_levels_seen(parent, factor) for factor in others])
        if seen.all(axis=1).any():
            continue  # one level has the whole grid, so the others are merely incomplete
        kinds: dict[bytes, int] = {}
        rows = np.array([kinds.setdefault(levels.tobytes(), len(kinds)) for levels in seen])[parent.codes]
        groups = list(takewhile(_nearly_full, (trials.take(rows == kind) for kind in range(len(kinds)))))
        planes = all(sum(len(factor) > 1 for factor in group.factors) > 1 for group in groups)
        if len(groups) == len(kinds) and (planes or not parent.numeric) and tried >= 3 * len(groups):
            return groups
    return [trials]


def _nearly_full(trials: Trials) -> bool:
    return len(trials) / grid_size(trials) >= 0.9 and count_tried(trials) / grid_size(trials) >= 0.9


def _levels_seen(parent: Factor, other: Factor) -> Bools:
    seen = np.zeros((len(parent), len(other)), bool)
    seen[parent.codes, other.codes] = True
    return seen


def label_branches(branches: Sequence[Trials]) -> list[str]:
    """Name branches by a parameter whose levels tell them apart, or else by the parameters they vary."""
    if len(branches) == 1:
        return [""]
    for alike in sorted(zip(*(b.factors for b in branches), strict=True), key=lambda fs: fs[0].numeric):
        levels = [level for factor in alike for level in factor.levels]
        if EMPTY not in levels and len(set(levels)) == len(levels):
            labels = [f"{show(f.name)}={_first_levels(f)}" for f in alike]
            break
    else:
        labels = [f"with {listed([f.name for f in b.factors if f.levels != (EMPTY,)])}" for b in branches]
    return labels if len(set(labels)) == len(labels) else [f"{x} ({k})" for k, x in enumerate(labels, 1)]


def _first_levels(factor: Factor) -> str:
    return "|".join(map(_short, factor.levels[:_NAMED])) + "|..." * (len(factor) > _NAMED)


def _short(level: object) -> str:
    """Cut an estimator's repr to its class."""
    match = re.match(r"(\w+)\(", level) if isinstance(level, str) else None
    return match[1] if match else show(level, 30)
