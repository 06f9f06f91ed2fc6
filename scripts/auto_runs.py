"""The runs behind `auto_targets`: on held-out tasks, with and without earlier searches, kept in a folder."""

import dataclasses
import functools
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from side_by_side import problem

from hposcape import experiments, optimizers, scenarios
from hposcape.cli.output import progress_bar
from hposcape.experiments import Execution, Runner, Trace, run_optimizer
from hposcape.experiments.comparing.baselines import stored_path
from hposcape.experiments.comparing.stored_runs import StoredRuns
from hposcape.optimizers import Budget, Optimizer, Recipe
from hposcape.optimizers.bayes.earlier import in_space
from hposcape.scenarios import Configuration, Space, Trials
from hposcape.scenarios.support import Floats, compiled

BUDGETS = {"nmt": 50, "steplaw": 25}
"""These families' tables have 200 to 900 cells, and 45 to 120. The others' budget is 100."""
SEARCHES, SEARCH_TRIALS = 10, 75
CHANGES = {
    "related": lambda values, _: values,
    "shuffled": lambda values, rng: rng.permutation(values),
    "reversed": lambda values, _: -values,
}


class Arm(NamedTuple):
    """An optimizer, and how the earlier searches that it gets are changed; by default it gets none."""

    optimizer: str
    earlier: str = ""
    most: int = 100


def family(task: str) -> str:
    return task.partition("/")[0]


def budget(task: str) -> int:
    return BUDGETS.get(family(task), 100)


@functools.cache
def _search(task: str, optimizer: str, seed: int) -> Trials:
    space, trace = (
        problem(task).space,
        run_optimizer(optimizer, problem(task), min(SEARCH_TRIALS, budget(task)), seed),
    )
    if trace.where.ndim == 1:
        settings = np.column_stack(np.unravel_index(trace.where, tuple(space.sizes)))
    else:  # single precision may lie just outside a range
        settings = trace.where.clip(*np.array([(each.low, each.high) for each in space.parameters]).T)
    return Trials(space, settings, np.where(np.isfinite(trace.loss), trace.loss, np.nan), name=task)


def earlier_searches(task: str, seed: int, change: str = "related") -> list[Trials]:
    """Return searches of up to ten other tasks of the family: random for even seeds, TPE's for odd ones."""
    rng = np.random.default_rng([seed, zlib.crc32(task.encode())])
    others = rng.permutation([each for each in scenarios.expand([f"{family(task)}/*"]) if each != task])
    optimizer = ("random", "optuna:tpe")[seed % 2]
    found = [_search(str(each), optimizer, 1000 + seed // 2 % 2) for each in others[:SEARCHES]]
    return [dataclasses.replace(each, values=CHANGES[change](each.values, rng)) for each in found]


class StartedFromBest:
    """A peer that first tries the best configuration of each earlier search, or the nearest that there is."""

    def __init__(self, space: Space, seed: int, noise_free: bool, peer: str, earlier: list[Trials]) -> None:
        self._peer: Optimizer = optimizers.get(peer).build(space, seed, 100, noise_free=noise_free)
        placed = [in_space(each, space) for each in earlier]
        best = [
            space.decode(space.snap(points[losses.argmin()]))[0] for points, losses in placed if len(losses)
        ]
        self._first = list({repr(each): each for each in best}.values())

    def ask(self) -> Configuration | None:
        return self._first.pop(0) if self._first else self._peer.ask()

    def tell(self, configuration: Configuration, loss: float) -> None:
        self._peer.tell(configuration, loss)


def _scored(trace: Trace, task: str, steps: int) -> dict[str, Any]:
    both = [trace.curve(np.arange(1, steps + 1), distinct=distinct) for distinct in (False, True)]
    return {"curves": np.array(both) / problem(task).scale, "seconds": trace.cpu_seconds}


def _run(job: tuple[Arm, str, int]) -> dict[str, Any]:
    compiled.compile_always()
    arm, task, seed = job
    recipe = optimizers.get(arm.optimizer)
    if arm.earlier:
        given = {"earlier": earlier_searches(task, seed, arm.earlier)}
        if arm.optimizer == "auto":
            recipe = recipe.configured(given)
        else:
            recipe = Recipe(arm.optimizer, StartedFromBest, {"peer": arm.optimizer, **given})
    steps = min(budget(task), arm.most)
    return _scored(run_optimizer(recipe, problem(task), steps, seed), task, steps)


@functools.cache
def _stored(suite: str, optimizer: str) -> StoredRuns:
    return StoredRuns.read(stored_path(experiments.suite(suite), optimizer))


@functools.cache
def replayed(optimizer: str, task: str) -> Floats | None:
    """Return the curves of a baseline's stored runs, as `Results.curves` does, or None if there are none."""
    for suite in ("core", "continuous"):
        if (
            task in experiments.suite(suite).tasks
            and stored_path(experiments.suite(suite), optimizer).exists()
        ):
            stored = _stored(suite, optimizer)
            traces = (stored.replay(problem(task), Budget(100), seed) for seed in range(stored.seeds([task])))
            return np.array([_scored(trace, task, 100)["curves"] for trace in traces])
    return None


class Results:
    """Does the runs that a folder lacks. After a change to an optimizer, use a new folder."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def runs(self, arm: Arm, task: str, seeds: int) -> list[dict[str, Any]]:
        jobs = {json.dumps([*arm, task, seed]): (arm, task, seed) for seed in range(seeds)}
        outcomes = self._runner.run(_run, jobs, f"{arm.optimizer} on {task}")
        for name, outcome in outcomes.items():
            if not outcome.ok:
                raise SystemExit(f"{name} failed: {outcome.error}")
        return [outcomes[name].value for name in jobs]

    def curves(self, arm: Arm, task: str, seeds: int) -> Floats:
        """Return the recommendation's regret by seed, count (all evaluations, or distinct ones) and step."""
        if arm == Arm(arm.optimizer) and (stored := replayed(arm.optimizer, task)) is not None:
            return stored
        return np.array([run["curves"] for run in self.runs(arm, task, seeds)])


@contextmanager
def results_in(folder: Path) -> Iterator[Results]:
    with progress_bar() as progress, Runner(folder, "auto-targets", {}, Execution(1), progress) as runner:
        yield Results(runner)
