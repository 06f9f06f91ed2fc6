"""Acquisition functions of a normal prediction, with derivatives. Higher is better.

All but the confidence bound are given as logarithms, which keep their order and slope far into the tail,
where the functions themselves underflow to 0.
"""

import math
from typing import NamedTuple

import numpy as np

from hposcape.scenarios.support import Floats
from hposcape.scenarios.support.compiled import kernel

ACQUISITIONS = ("ei", "pi", "lcb", "log-normal-ei")
_PI, _LCB, _LOG_NORMAL_EI = map(ACQUISITIONS.index, ("pi", "lcb", "log-normal-ei"))
_LOG_ROOT_TAU = 0.5 * math.log(math.tau)
_TAIL = -25.0


class Acquisition(NamedTuple):
    """A position in `ACQUISITIONS`, the target to beat, and the bound's width in standard deviations."""

    kind: int
    goal: float
    width: float

    @property
    def tolerance(self) -> float:
        """A gain in score that is not worth another step. Only the bound is not on a log scale."""
        return 1e-7 if self.kind == _LCB else 2e-3


def bound_width(dimension: int, observations: int, parameter: float) -> float:
    """Return the root of beta = 2 ln(d n^2 / parameter), or 0 where beta is negative."""
    return math.sqrt(max(2 * math.log(dimension * observations**2 / parameter), 0.0))


@kernel
def _log_mills(z: float) -> float:
    """Return the logarithm of the normal distribution function over the density."""
    if z > _TAIL:
        return math.log(0.5 * math.erfc(-z * math.sqrt(0.5))) + 0.5 * z * z + _LOG_ROOT_TAU
    w = 1 / (z * z)
    return math.log((1 - w * (1 - 3 * w * (1 - 5 * w * (1 - 7 * w)))) / -z)


@kernel
def score(acquisition: Acquisition, mean: float, sd: float) -> tuple[float, float, float]:
    """Return the score of a prediction, and its derivatives by `mean` and by `sd`."""
    if acquisition.kind == _LCB:
        return acquisition.width * sd - mean, -1.0, acquisition.width
    z = (acquisition.goal - mean) / sd
    if z > _TAIL:
        probability = 0.5 * math.erfc(-z * math.sqrt(0.5))
        log_probability, hazard = math.log(probability), math.exp(-0.5 * z * z - _LOG_ROOT_TAU) / probability
        excess = z + hazard  # the improvement expected, given that there is one, in units of sd
    else:
        w = 1 / (z * z)
        excess = (1 - w * (2 - w * (10 - 74 * w))) / -z
        log_probability, hazard = _log_mills(z) - 0.5 * z * z - _LOG_ROOT_TAU, excess - z
    if acquisition.kind == _PI:
        return log_probability, -hazard / sd, -hazard * z / sd
    # E max(1 - exp(target - goal), 0), which tends to the plain improvement as that gets small.
    if acquisition.kind == _LOG_NORMAL_EI and sd * excess > 1e-6:
        certain = z - sd > -_TAIL
        log_kept = sd * (0.5 * sd - z) if certain else _log_mills(z - sd) - _log_mills(z)
        kept, saved = math.exp(log_kept), -math.expm1(log_kept)
        return log_probability + math.log(saved), -kept / saved, (hazard - sd * kept) / saved
    return log_probability + math.log(sd * excess), -1 / (sd * excess), hazard / (sd * excess)


@kernel
def scores(acquisition: Acquisition, mean: Floats, variance: Floats) -> Floats:
    """Return the score of each prediction. A variance of 0, as where all trees agree, counts as 1e-30."""
    out = np.empty(len(mean))
    for i in range(len(mean)):
        out[i] = score(acquisition, mean[i], math.sqrt(max(variance[i], 1e-30)))[0]
    return out
