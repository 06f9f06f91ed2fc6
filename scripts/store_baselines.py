"""Run optimizers on a suite, and store the runs that ``hposcape compare --baselines`` replays.

    python scripts/store_baselines.py SUITE OPTIMIZER[=SEEDS] ... [--redo]

It does only the runs that an optimizer's file lacks, and saves them as it goes. Several may run at once, for
different optimizers. The runs are those of `compare`, in its worker, on one thread.
"""

import argparse
import json
import platform
from functools import partial

import llvmlite.binding
import numpy as np

from hposcape import optimizers
from hposcape.experiments import Execution, Runner, Trace, run_optimizer
from hposcape.experiments.comparing.baselines import stored_path
from hposcape.experiments.comparing.problems import Problem, find_problems
from hposcape.experiments.comparing.run_task import run_task
from hposcape.experiments.comparing.stored_runs import StoredRuns
from hposcape.experiments.comparing.subjects import versions_of
from hposcape.experiments.comparing.suites import Suite, suite
from hposcape.optimizers import Budget, Recipe

SECONDS_UNSAVED = 15
WARM_UP = 12


def opened(chosen: Suite, recipe: Recipe, redo: bool) -> StoredRuns:
    """Return the runs to go on from, unless other versions made them."""
    path, versions = stored_path(chosen, recipe.name), versions_of(recipe)
    path.parent.mkdir(parents=True, exist_ok=True)
    cpu, python = llvmlite.binding.get_host_cpu_name(), platform.python_version()
    machine = f"{cpu} CPU, Python {python}, numpy {np.__version__}"
    if redo or not path.exists():
        return StoredRuns(recipe.name, versions, machine)
    stored = StoredRuns.read(path)
    if stored.versions != versions:
        raise SystemExit(
            f"{path.name} was made with {stored.versions}, not {versions}. Start anew with --redo."
        )
    if machine not in stored.machine:
        stored.machine += f"; {machine}"
    return stored


def store(chosen: Suite, problems: list[Problem], recipe: Recipe, seeds: int, redo: bool) -> None:
    """Do an optimizer's missing runs, a few at a time."""
    stored, budget, size = opened(chosen, recipe, redo), Budget(chosen.evaluations), 1
    stored.check({problem.name: problem.digest() for problem in problems})
    if stored.seeds(chosen.tasks) >= seeds:
        return
    with Runner(None, "compare", {}, Execution(jobs=1)) as runner:
        # Compiling and late imports stay out of the CPU times.
        runner.run(lambda _: run_optimizer(recipe, problems[0], WARM_UP).cpu_seconds, {"warm-up": None})
        for problem in problems:
            function = partial(run_task, {problem.name: problem}, {recipe.name: recipe}, budget)
            while missing := [seed for seed in range(seeds) if (problem.name, seed) not in stored.rows][
                :size
            ]:
                tasks = [(problem.name, recipe.name, seed) for seed in missing]
                outcomes = runner.run(function, {json.dumps(task): task for task in tasks})
                for seed, (name, outcome) in zip(missing, outcomes.items(), strict=True):
                    if not outcome.ok:
                        raise SystemExit(f"{name} failed: {outcome.error}")
                    trace = Trace(**outcome.value)
                    stored.add(problem, budget, seed, trace)
                stored.save(stored_path(chosen, recipe.name))
                print(f"{name} took {trace.cpu_seconds:.2f} CPU seconds", flush=True)
                size = max(int(SECONDS_UNSAVED / (trace.cpu_seconds + 0.01)), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=suite)
    parser.add_argument("optimizers", nargs="+")
    parser.add_argument("--redo", action="store_true", help="discard the optimizers' stored runs")
    given = parser.parse_args()
    problems = find_problems(given.suite.tasks)
    for name, _, seeds in (each.partition("=") for each in given.optimizers):
        store(given.suite, problems, optimizers.get(name), int(seeds or given.suite.seeds), given.redo)


if __name__ == "__main__":
    main()
