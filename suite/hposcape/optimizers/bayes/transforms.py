"""From losses, whatever they are, to finite targets for a model. Each transformation keeps their order."""

import numpy as np

from hposcape.scenarios.support import Floats

TRANSFORMATIONS = ("none", "log-scaled", "inverse-scaled")
_LARGEST = 1e300


def bounded(losses: Floats) -> Floats:
    """Return the losses with each that is not finite, and so a failure, replaced by the worst that is.

    Examples
    --------
    >>> bounded(np.array([1.0, np.nan, 3.0, -np.inf])).tolist()
    [1.0, 3.0, 3.0, 3.0]
    """
    finite = np.isfinite(losses)
    worst = losses.max(where=finite, initial=-_LARGEST)
    return np.where(finite, losses, worst).clip(-_LARGEST, _LARGEST)


def transform(losses: Floats, transformation: str, percentile: float) -> Floats:
    """Return the targets for `bounded` losses that are not all equal."""
    above = losses - losses.min()
    if transformation == "none":
        return above / above.max()
    ranked = np.sort(above)
    gap = np.interp(percentile / 100 * (len(ranked) - 1), np.arange(len(ranked)), ranked)
    gap += 1e-10 * min(ranked[-1], 1.0)  # a fixed 1e-10 would swamp losses on a tiny scale
    u = np.maximum((above + gap) / (ranked[-1] + gap), 1e-100)
    return np.log(u) if transformation == "log-scaled" else 1 - 1 / u
