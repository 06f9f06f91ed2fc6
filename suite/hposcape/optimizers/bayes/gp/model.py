"""Fitting theta as observations arrive: seldom, from a warm start, with Cholesky updates in between."""

import math
from dataclasses import dataclass

import numpy as np

from hposcape.optimizers.bayes.descent import VALUE, advance, begin
from hposcape.optimizers.bayes.gp.covariance import Kernel
from hposcape.optimizers.bayes.gp.likelihood import Likelihood
from hposcape.optimizers.bayes.gp.posterior import Posterior
from hposcape.optimizers.bayes.gp.priors import penalize
from hposcape.scenarios.support import Floats, Ints

AMPLITUDE_BOUNDS = (math.exp(-10), math.exp(8))
NOISE_BOUNDS = (math.exp(-25), math.exp(2))

_REFIT_GROWTH = 1.08
"""Theta is fitted again when the observations have grown by this factor."""
_RESTART_GROWTH = 1.4
"""After this growth it is also fitted from a cold start, as a warm one can be stuck where the slope is 0."""
_MOST_ROWS = 400
"""A refit keeps at most this many observations, which bounds the time and memory of a step."""
_MOST_STEPS = 40


@dataclass(frozen=True, eq=False)
class Hyperprior:
    """What is known of theta beforehand: its bounds, a cold start, and `priors` as `penalize` takes them."""

    low: Floats
    high: Floats
    start: Floats
    priors: Floats


def fit_theta(likelihood: Likelihood, known: Hyperprior, start: Floats) -> tuple[float, Floats]:
    """Descend from `start`, and return minus the log posterior density with the theta that has it."""
    state = begin(start, known.low, known.high, np.ones(len(start)), 2.0, 0.02)
    for _ in range(_MOST_STEPS):
        value, gradient = likelihood(state.trial)
        if not advance(state, value + penalize(state.trial, known.priors, gradient), gradient):
            break
    return state.numbers[VALUE], state.point


class GaussianProcess:
    """A process for observations that only grow in number, though all their targets may change.

    `rows` are the observations that the latest posterior is conditioned on.
    """

    def __init__(self, form: Kernel, known: Hyperprior) -> None:
        self._form, self._known = form, known
        self.theta = known.start
        self.rows: Ints = np.arange(0)
        self._seen = self._restarted_at = 0
        self._refit_at = 0.0

    def fit(self, x: Floats, targets: Floats) -> Posterior:
        """Return the posterior. `x` begins with the last call's points; `targets` are not all equal."""
        offset = targets.sum() / len(targets)
        y = targets - offset
        scale = math.sqrt(y.dot(y) / len(y))
        y /= scale
        if len(y) >= self._refit_at:
            self._refit(x, y)
        else:
            self.rows = np.concatenate([self.rows, np.arange(self._seen, len(y))])
            for point in x[self._seen :]:
                self._posterior: Posterior = self._posterior.extended(point)
        self._seen = len(y)
        return self._posterior.fitted(y[self.rows], offset, scale)

    def _refit(self, x: Floats, y: Floats) -> None:
        n, rows = len(y), _representatives(y)
        likelihood = Likelihood(self._form, x[rows], y[rows])
        fits = [fit_theta(likelihood, self._known, self.theta)] if self._restarted_at else []
        if n >= _RESTART_GROWTH * self._restarted_at or fits[0][0] == math.inf:
            fits.append(fit_theta(likelihood, self._known, self._known.start))
            self._restarted_at = n
        self.theta, self.rows = min(fits, key=lambda fit: fit[0])[1], rows
        self._posterior = Posterior.factorize(self._form, self.theta, x[rows])
        self._refit_at = n - len(rows) + _REFIT_GROWTH * len(rows)


def _representatives(y: Floats) -> Ints:
    """Return all rows, or past `_MOST_ROWS`, the best for one half and an even spread for the other."""
    if len(y) <= _MOST_ROWS:
        return np.arange(len(y))
    ranked, half = y.argsort(), _MOST_ROWS // 2
    return np.concatenate([ranked[:half], ranked[np.linspace(half, len(y) - 1, half).astype(int)]])
