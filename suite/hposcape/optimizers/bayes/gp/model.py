"""Fitting theta as observations arrive: seldom, from a warm start, with Cholesky updates in between."""

import math
from dataclasses import dataclass

import numpy as np

from hposcape.optimizers.bayes.descent import VALUE, advance, begin
from hposcape.optimizers.bayes.gp.covariance import Kernel
from hposcape.optimizers.bayes.gp.likelihood import Likelihood
from hposcape.optimizers.bayes.gp.posterior import Posterior
from hposcape.optimizers.bayes.gp.priors import penalize
from hposcape.scenarios.support import Floats

AMPLITUDE_BOUNDS = (math.exp(-10), math.exp(8))
NOISE_BOUNDS = (math.exp(-25), math.exp(2))

_REFIT_GROWTH = 1.08
"""Theta is fitted again when the observations have grown by this factor."""
_RESTART_GROWTH = 1.4
"""After this growth it is also fitted from a cold start, as a warm one can be stuck where the slope is 0."""
_MOST_FITTED = 300
"""Theta is fitted to at most this many observations, spread evenly over the run."""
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
    """A process for observations that only grow in number, though all their targets may change."""

    def __init__(self, form: Kernel, known: Hyperprior) -> None:
        self._form, self._known = form, known
        self.theta = known.start
        self._fitted_at = self._restarted_at = 0
        self._posterior: Posterior | None = None

    def fit(self, x: Floats, targets: Floats) -> Posterior:
        """Return the posterior. `x` begins with the last call's points; `targets` are not all equal."""
        offset = targets.sum() / len(targets)
        y = targets - offset
        scale = math.sqrt(y.dot(y) / len(y))
        y /= scale
        if self._posterior is None or len(y) >= _REFIT_GROWTH * self._fitted_at:
            self._refit(x, y)
            self._posterior = Posterior.factorize(self._form, self.theta, x)
        for point in x[self._posterior.columns.shape[1] :]:
            self._posterior = self._posterior.extended(point)
        return self._posterior.fitted(y, offset, scale)

    def _refit(self, x: Floats, y: Floats) -> None:
        n = self._fitted_at = len(y)
        rows = np.arange(min(n, _MOST_FITTED)) * n // min(n, _MOST_FITTED)
        likelihood = Likelihood(self._form, x[rows], y[rows])
        fits = [fit_theta(likelihood, self._known, self.theta)] if self._restarted_at else []
        if n >= _RESTART_GROWTH * self._restarted_at or fits[0][0] == math.inf:
            fits.append(fit_theta(likelihood, self._known, self._known.start))
            self._restarted_at = n
        self.theta = min(fits, key=lambda fit: fit[0])[1]
