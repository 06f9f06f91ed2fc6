"""SMAC3's two facades, with their default settings."""

import logging
import math
import tempfile
from pathlib import Path
from typing import Any

import ConfigSpace
import smac
from smac.main.exceptions import ConfigurationSpaceExhaustedException
from smac.runhistory import TrialValue

from hposcape.optimizers.pending import Pending
from hposcape.scenarios import Axis
from hposcape.scenarios.space import Configuration, Integer, Parameter, Space


def configuration_space(space: Space) -> Any:
    """Return the ConfigSpace form of a space, in which an axis takes the indexes of its levels.

    An ordered axis is an integer, not an ordinal: SMAC's GP leaves ordinals unscaled, so that its longest
    length scale would span a single step.
    """
    converted = ConfigSpace.ConfigurationSpace()
    converted.add([_hyperparameter(parameter) for parameter in space.parameters])
    for child, parents in space.conditions.items():
        rules = []
        for name, levels in parents.items():
            parent = space[name]
            assert isinstance(parent, Axis)
            indexes = [parent.index(level) for level in levels]
            rules.append(ConfigSpace.InCondition(converted[child], converted[name], indexes))
        if rules:
            converted.add(ConfigSpace.AndConjunction(*rules) if len(rules) > 1 else rules[0])
    return converted


def _hyperparameter(parameter: Parameter) -> Any:
    if not isinstance(parameter, Axis):
        kind = ConfigSpace.Integer if isinstance(parameter, Integer) else ConfigSpace.Float
        return kind(parameter.name, (parameter.low, parameter.high), log=parameter.log)
    if parameter.categorical or len(parameter) == 1:
        return ConfigSpace.Categorical(parameter.name, list(range(len(parameter))))
    return ConfigSpace.Integer(parameter.name, (0, len(parameter) - 1))


class _Smac:
    facade: Any

    def __init__(self, space: Space, seed: int, budget: int) -> None:
        self.space = space
        logging.getLogger("smac").setLevel(logging.ERROR)
        with tempfile.TemporaryDirectory() as folder:  # SMAC writes its scenario once, when it is built
            scenario = smac.Scenario(
                configuration_space(space),
                deterministic=True,
                n_trials=max(budget, 4),  # the initial design is a quarter of this, and must not be empty
                seed=seed,
                output_directory=Path(folder),
            )
            self.smac = self.facade(scenario, overwrite=True, logging_level=False)
        self._pending: Pending[Any] = Pending()
        self._failed: list[Any] = []
        self._worst = -math.inf
        self._exhausted = False

    def ask(self) -> Configuration | None:
        try:
            trial = None if self._exhausted else self.smac.ask()
        except (ConfigurationSpaceExhaustedException, StopIteration):
            self._exhausted, trial = True, None
        if trial is None:
            return None
        values = {
            each.name: _value(each, trial.config[each.name])
            for each in self.space.parameters
            if each.name in dict(trial.config)
        }
        return self._pending.add(values, trial)

    def tell(self, configuration: Configuration, loss: float) -> None:
        """SMAC's models take no infinity, so a failure counts as the worst finite loss, once there is one."""
        trial = self._pending.pop(configuration)
        if math.isfinite(loss):
            self._worst = max(self._worst, loss)
            self.smac.tell(trial, TrialValue(loss), save=False)
        else:
            self._failed.append(trial)
        while self._failed and math.isfinite(self._worst):
            self.smac.tell(self._failed.pop(), TrialValue(self._worst), save=False)


def _value(parameter: Parameter, value: Any) -> Any:
    if isinstance(parameter, Axis):
        return parameter.levels[value]
    if isinstance(parameter, Integer):
        return int(value)
    return min(max(float(value), parameter.low), parameter.high)  # ConfigSpace rounds, at times past a bound


class SmacGP(_Smac):
    """``BlackBoxFacade``: a Gaussian process."""

    facade = smac.BlackBoxFacade


class SmacForest(_Smac):
    """``HyperparameterOptimizationFacade``: a random forest."""

    facade = smac.HyperparameterOptimizationFacade
