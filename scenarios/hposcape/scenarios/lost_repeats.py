"""Which cells must not lead, because a mean over fewer repeats may be the best by luck."""

import numpy as np

from hposcape.scenarios.intervals import moments
from hposcape.scenarios.support import Bools, Floats


def lucky_cells(losses: Floats, failed: Bools, paired: bool) -> Bools:
    """Return the rows of `losses` (cells by repeats) that lack repeats and would lead the full ones.

    A cell in which a repeat `failed` never leads. One that merely lacks some paired repeats leads only if
    it also does on the repeats that it has.

    Examples
    --------
    >>> losses = np.array([[1.0, np.nan], [0.5, 9.0], [8.0, np.nan]])
    >>> lucky_cells(losses, np.array([True, False, True]), paired=False).tolist()
    [True, False, False]
    """
    short = short_cells(losses, failed)
    if not short.any():
        return short
    mean = moments(losses)[1]
    rivals = np.flatnonzero(~short & ~np.isnan(losses).all(axis=1))
    rival = rivals[np.argmin(mean[rivals])]
    lucky = short & (mean <= mean[rival])
    with np.errstate(invalid="ignore", over="ignore"):
        behind = paired & (np.nansum(losses[lucky] - losses[rival], axis=1) > 0)
    lucky[lucky] = failed[lucky] | behind
    return lucky


def short_cells(losses: Floats, failed: Bools) -> Bools:
    """Return the measured cells with fewer repeats than is usual, or than those have in which none failed."""
    count = (~np.isnan(losses)).sum(axis=1)
    measured = count > 0
    if not measured.any() or count.min() == count.max():
        return np.zeros_like(measured)
    usual = count.max() - np.bincount(count[measured])[::-1].argmax()
    sound = count[measured & ~failed]
    return measured & (count < max(usual, np.median(sound) if sound.size else count.max()))
