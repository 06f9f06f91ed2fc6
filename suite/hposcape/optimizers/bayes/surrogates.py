"""The two kinds of model as the optimizer sees them: on points of a space, with NaN where inactive."""

import math
from typing import Protocol

import numpy as np

from hposcape.optimizers.bayes.acquisition import Acquisition, score
from hposcape.optimizers.bayes.config import HYPER_PARAMETERS, BayesConfig
from hposcape.optimizers.bayes.descent import advance, begin
from hposcape.optimizers.bayes.forest import Forest, Growth
from hposcape.optimizers.bayes.gp.covariance import KERNELS, Kernel
from hposcape.optimizers.bayes.gp.model import AMPLITUDE_BOUNDS, NOISE_BOUNDS, GaussianProcess, Hyperprior
from hposcape.optimizers.bayes.gp.posterior import Posterior, predict_with_gradients
from hposcape.optimizers.bayes.gp.priors import PRIORS
from hposcape.optimizers.bayes.pooling import Pools
from hposcape.optimizers.bayes.search import FEW_LEVELS
from hposcape.scenarios import Axis
from hposcape.scenarios.space import Space
from hposcape.scenarios.support import Bools, Floats
from hposcape.scenarios.support.compiled import kernel

_MOST_STEPS = 40
_MEMBER_STRETCH = 1.6
"""A pool explains part of each member's effect, so the member's own length scale is expected to be longer."""


class Surrogate(Protocol):
    """A model of the targets."""

    def fit(self, points: Floats, targets: Floats) -> Floats:
        """Learn from all observations so far, and return the model's mean at each."""

    def believe(self, points: Floats, targets: Floats) -> None:
        """Add made-up observations, until the next `fit`."""

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the variance at each point."""


class ForestSurrogate:
    """A forest, grown anew for each fit."""

    def __init__(self, space: Space, config: BayesConfig, rng: np.random.Generator) -> None:
        self._categorical, self._rng = space.categorical, rng
        self._growth = Growth(
            int(config.trees),
            bool(config.bootstrap),
            float(config.feature_share),
            int(config.min_split),
            int(config.min_leaf),
            config.unlogged_leaves and config.transformation == "log-scaled",
        )

    def fit(self, points: Floats, targets: Floats) -> Floats:
        self._points, self._targets = points, targets
        self._forest = Forest.fit(points, targets, self._rng, self._categorical, self._growth)
        return self.predict(points)[0]

    def believe(self, points: Floats, targets: Floats) -> None:
        self.fit(np.concatenate([self._points, points]), np.concatenate([self._targets, targets]))

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        return self._forest.predict(points)


class ProcessSurrogate:
    """A Gaussian process. An inactive number lies in the middle; an inactive category is one of its own."""

    def __init__(self, space: Space, config: BayesConfig) -> None:
        self._inactive = np.where(space.categorical, -1.0, 0.5) if space.conditions else None
        self._pools = Pools(space, config.pool_axes)
        form = Kernel(KERNELS.index(config.kernel), np.pad(space.categorical, (0, self._pools.width)))
        self._process = GaussianProcess(form, _hyperprior(config, space, self._pools))

    def fit(self, points: Floats, targets: Floats) -> Floats:
        process = self._posterior = self._process.fit(self._inputs(points), targets)
        self._targets, means = targets[self._process.rows], targets.copy()
        means[self._process.rows] -= process.scale * process.noise * process.alpha
        return means

    def believe(self, points: Floats, targets: Floats) -> None:
        process, self._targets = self._posterior, np.concatenate([self._targets, targets])
        for point in self._inputs(points):
            process = process.extended(point)
        y = (self._targets - process.offset) / process.scale
        self._posterior = process.fitted(y, process.offset, process.scale)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        return self._posterior.predict(self._inputs(points))

    def climb(self, acquisition: Acquisition, points: Floats, smooth: Bools) -> Floats:
        """Return the local maximum of the acquisition above each point, moving the `smooth` coordinates."""
        starts, d = self._inputs(points), points.shape[1]
        free = np.zeros(starts.shape, dtype=bool)
        free[:, :d] = smooth & ~np.isnan(points)
        low, high = np.where(free, 0.0, starts), np.where(free, 1.0, starts)
        return _climb(self._posterior, acquisition, acquisition.tolerance, starts, low, high)[:, :d]

    def _inputs(self, points: Floats) -> Floats:
        filled = points if self._inactive is None else np.where(np.isnan(points), self._inactive, points)
        return self._pools.extend(filled)


def _hyperprior(config: BayesConfig, space: Space, pools: Pools) -> Hyperprior:
    """Return the bounds, the start and the priors, with the length scales' repeated for each dimension."""
    rows = [len(space) + pools.width, 1, 1]
    bounds = [(config.min_length, config.max_length), AMPLITUDE_BOUNDS, NOISE_BOUNDS]
    low, high = np.log(bounds).T.repeat(rows, axis=1)
    start = np.log([0.3 * math.sqrt(len(space)), 1.0, 1e-3]).repeat(rows).clip(low, high)
    priors = [
        [
            PRIORS.index(getattr(config, f"{name}_prior") if config.model == "gp-map" else "top-hat"),
            getattr(config, f"{name}_scale"),
            getattr(config, f"{name}_shape"),
        ]
        for name in HYPER_PARAMETERS
    ]
    table = np.array(priors, dtype=float).repeat(rows, axis=0)
    for column, each in enumerate(space.parameters):
        if isinstance(each, Axis):
            detail = 1.0 if each.categorical else min(len(each), FEW_LEVELS) / 3
            stretch = _MEMBER_STRETCH if pools.members[column] else 1.0
            table[column, 1:] *= stretch / detail**config.level_power, config.axis_shape_factor
    table[len(space) : -2, 2] *= config.axis_shape_factor
    return Hyperprior(low, high, start, table)


@kernel
def _climb(
    process: Posterior, acquisition: Acquisition, tolerance: float, starts: Floats, low: Floats, high: Floats
) -> Floats:
    d = starts.shape[1]
    ends, metric, by_mean, by_sd = np.empty(starts.shape), np.empty(d), np.empty(d), np.empty(d)
    for j in range(d):
        metric[j] = min(1 / process.weights[j], 1.0)
    for row in range(len(starts)):
        state = begin(starts[row], low[row], high[row], metric, 0.2, tolerance)
        for _ in range(_MOST_STEPS):
            mean, sd = predict_with_gradients(process, state.trial, by_mean, by_sd)
            value, along_mean, along_sd = score(acquisition, mean, sd)
            for j in range(d):
                by_mean[j] = -along_mean * by_mean[j] - along_sd * by_sd[j]
            if not advance(state, -value, by_mean):
                break
        for j in range(d):
            ends[row, j] = state.point[j]
    return ends
