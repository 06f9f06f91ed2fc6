"""The stored runs of other optimizers that ship with each suite."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hposcape.experiments.comparing.problems import Problem
from hposcape.experiments.comparing.runs import Run
from hposcape.experiments.comparing.stored_runs import StoredRuns
from hposcape.experiments.comparing.suites import Suite
from hposcape.optimizers import Budget
from hposcape.scenarios.support import Record

DATA = Path(__file__).parent / "data"
LEAST_SEEDS = 5


@dataclass(frozen=True)
class Baseline(Record):
    """How the stored runs of one optimizer were made.

    Attributes
    ----------
    versions : mapping of str to str
        The versions of its libraries.
    machine : str
        The computer on which its CPU times were measured, or several with semicolons between them.
    """

    versions: Mapping[str, str]
    machine: str


def stored_path(suite: Suite, optimizer: str) -> Path:
    """Return the file of an optimizer's runs on a suite."""
    return DATA / suite.label / f"{re.sub(r'[^a-z0-9]+', '-', optimizer.lower())}.parquet"


def listed(suite: Suite) -> list[StoredRuns]:
    """Return the stored runs of each optimizer that has enough seeds on every task of a suite."""
    files = map(StoredRuns.read, sorted((DATA / suite.label).glob("*.parquet")))
    return [stored for stored in files if stored.seeds(suite.tasks) >= LEAST_SEEDS]


def replay_baselines(
    suite: Suite, problems: Sequence[Problem], seeds: int, but: Collection[str]
) -> tuple[list[Run], dict[str, Baseline]]:
    """Return up to `seeds` runs of each baseline on each task, and how they were made.

    Those named in `but` are left out. Raises `InputError` if a scenario or the harness has changed.
    """
    files, budget = [each for each in listed(suite) if each.optimizer not in but], Budget(suite.evaluations)
    digests = {problem.name: problem.digest() for problem in problems}
    for stored in files:
        stored.check(digests)
    runs = [
        Run(problem, stored.optimizer, seed, stored.replay(problem, budget, seed), stored=True)
        for problem in problems
        for stored in files
        for seed in range(min(seeds, stored.seeds(suite.tasks)))
    ]
    return runs, {stored.optimizer: Baseline(stored.versions, stored.machine) for stored in files}
