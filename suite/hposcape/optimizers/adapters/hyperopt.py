"""Hyperopt's TPE, with its default settings."""

import math
from typing import Any

import hyperopt
import numpy as np
from hyperopt import hp

from hposcape.optimizers.pending import Pending
from hposcape.scenarios import Axis
from hposcape.scenarios.space import Configuration, Integer, Parameter, Space


def expression(parameter: Parameter) -> Any:
    """Return Hyperopt's form of a parameter. Whole numbers are rounded from half a step past each end."""
    name = parameter.name
    if isinstance(parameter, Axis):
        last = len(parameter) - 1
        return (
            hp.choice(name, range(last + 1))
            if parameter.categorical
            else hp.quniform(name, -0.5, last + 0.5, 1)
        )
    if isinstance(parameter, Integer):
        low, high = parameter.low - 0.5, parameter.high + 0.5
        if parameter.log:
            return hp.qloguniform(name, math.log(low), math.log(high), 1)
        return hp.quniform(name, low, high, 1)
    if parameter.log:
        return hp.loguniform(name, math.log(parameter.low), math.log(parameter.high))
    return hp.uniform(name, parameter.low, parameter.high)


class HyperoptTPE:
    """``tpe.suggest``, seeded as ``fmin`` seeds it. Inactive parameters are drawn, and then dropped."""

    def __init__(self, space: Space, seed: int) -> None:
        self.space = space
        self._domain = hyperopt.Domain(None, {each.name: expression(each) for each in space.parameters})
        self._trials = hyperopt.Trials()
        self._rng = np.random.default_rng(seed)
        self._pending: Pending[dict[str, Any]] = Pending()

    def ask(self) -> Configuration:
        trials = self._trials
        seed = self._rng.integers(2**31 - 1)
        trials.insert_trial_docs(hyperopt.tpe.suggest(trials.new_trial_ids(1), self._domain, trials, seed))
        trials.refresh()
        trial = trials.trials[-1]
        drawn = trial["misc"]["vals"]
        values = self.space.complete(
            {each.name: _value(each, drawn[each.name][0]) for each in self.space.parameters}
        )
        return self._pending.add(values, trial)

    def tell(self, configuration: Configuration, loss: float) -> None:
        trial = self._pending.pop(configuration)
        trial.update(state=hyperopt.JOB_STATE_DONE, result={"loss": loss, "status": hyperopt.STATUS_OK})


def _value(parameter: Parameter, drawn: float) -> Any:
    if isinstance(parameter, Axis):
        return parameter.levels[min(int(drawn), len(parameter) - 1)]
    number = min(max(drawn, parameter.low), parameter.high)
    return int(number) if isinstance(parameter, Integer) else float(number)
