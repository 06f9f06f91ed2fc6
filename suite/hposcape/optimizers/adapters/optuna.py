"""Optuna's samplers, with their default settings."""

import warnings
from typing import Any

import optuna

from hposcape.optimizers.pending import Pending
from hposcape.scenarios import Axis
from hposcape.scenarios.space import Configuration, Integer, Parameter, Space


class OptunaSampler:
    """Drives any Optuna sampler through ``study.ask`` and ``study.tell``."""

    suggests_inactive = False
    """Whether inactive parameters are suggested too: most samplers model only what every trial has."""

    def __init__(self, space: Space, sampler: Any) -> None:
        self.space = space
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))
        self.study = optuna.create_study(sampler=sampler)
        optuna.logging.set_verbosity(verbosity)
        self._pending: Pending[Any] = Pending()

    def ask(self) -> Configuration:
        trial = self.study.ask()
        values: Configuration = {}
        for parameter in self.space.parameters:
            if self.space.is_active(parameter.name, values):
                values[parameter.name] = self._suggest(trial, parameter)
            elif self.suggests_inactive:
                self._suggest(trial, parameter)
        return self._pending.add(values, trial)

    def tell(self, configuration: Configuration, loss: float) -> None:
        self.study.tell(self._pending.pop(configuration), loss)

    def _suggest(self, trial: Any, parameter: Parameter) -> Any:
        if not isinstance(parameter, Axis):
            suggest = trial.suggest_int if isinstance(parameter, Integer) else trial.suggest_float
            return suggest(parameter.name, parameter.low, parameter.high, log=parameter.log)
        if parameter.categorical:
            return parameter.levels[self._suggest_category(trial, parameter)]
        return parameter.levels[trial.suggest_int(parameter.name, 0, len(parameter) - 1)]

    def _suggest_category(self, trial: Any, axis: Axis) -> int:
        return int(trial.suggest_categorical(axis.name, range(len(axis))))


class OptunaTPE(OptunaSampler):
    """``TPESampler``."""

    def __init__(self, space: Space, seed: int, **settings: Any) -> None:
        super().__init__(space, optuna.samplers.TPESampler(seed=seed, **settings))


class OptunaGP(OptunaSampler):
    """``GPSampler``, which needs torch."""

    suggests_inactive = True

    def __init__(self, space: Space, seed: int, **settings: Any) -> None:
        import torch  # noqa: F401  # now, so that the import is not timed as part of an ask()

        super().__init__(space, optuna.samplers.GPSampler(seed=seed, **settings))


class OptunaCMAES(OptunaSampler):
    """``CmaEsSampler``, with the margin that keeps it moving on discrete parameters.

    The sampler draws categorical parameters at random, so each category gets a score, and the highest wins.
    """

    suggests_inactive = True

    def __init__(self, space: Space, seed: int, **settings: Any) -> None:
        stepped = (space.sizes[~space.categorical] > 1).any()
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            sampler = optuna.samplers.CmaEsSampler(seed=seed, **{"with_margin": bool(stepped), **settings})
        super().__init__(space, sampler)

    def _suggest_category(self, trial: Any, axis: Axis) -> int:
        scores = [trial.suggest_float(f"{axis.name}[{i}]", 0.0, 1.0) for i in range(len(axis))]
        return scores.index(max(scores))
