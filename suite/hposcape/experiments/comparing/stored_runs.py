"""The runs of one optimizer on a suite. The file holds its choices, and the harness replays the rest."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from hposcape.experiments.comparing import harness
from hposcape.experiments.comparing.harness import Trace
from hposcape.experiments.comparing.problems import Problem, TableProblem
from hposcape.optimizers import Budget
from hposcape.scenarios.support import InputError, atomic_file

_HEADER = b"hposcape"
_AGREEMENT = 1e-4  # machines differ in the last digits of a surrogate's predictions


@dataclass
class StoredRuns:
    """One optimizer's runs, by scenario and seed.

    Attributes
    ----------
    versions
        Those of its libraries, and the revision of its adapter or built-in.
    machine
        Where its CPU times were measured.
    harness_revision, digests
        The harness, and each scenario, as they were.
    """

    optimizer: str
    versions: dict[str, str]
    machine: str
    harness_revision: int = field(default_factory=lambda: harness.REVISION)
    digests: dict[str, str] = field(default_factory=dict)
    rows: dict[tuple[str, int], dict[str, Any]] = field(default_factory=dict, repr=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return the runs in a file."""
        table = parquet.read_table(path)
        rows = {(row["scenario"], row["seed"]): row for row in table.to_pylist()}
        return cls(**json.loads(table.schema.metadata[_HEADER]), rows=rows)

    def save(self, path: Path) -> None:
        """Write the file, in place of an earlier one."""
        header = {name: value for name, value in vars(self).items() if name != "rows"}
        table = pa.Table.from_pylist([{"recommended": None} | self.rows[key] for key in sorted(self.rows)])
        single = table["where"].cast(pa.list_(pa.float32()), safe=False)
        if single.cast(table["where"].type).equals(table["where"]):  # cells, and a surrogate's settings
            table = table.set_column(table.column_names.index("where"), "where", single)
        with atomic_file(path, overwrite=True) as file:
            parquet.write_table(
                table.replace_schema_metadata({_HEADER: json.dumps(header)}), file,
                compression="zstd", compression_level=9, use_dictionary=False,
            )  # fmt: skip

    def seeds(self, scenarios: Sequence[str]) -> int:
        """Return how many seeds, counting from 0, are there for all of these scenarios."""
        return next(seed for seed in count() if any((name, seed) not in self.rows for name in scenarios))

    def add(self, problem: Problem, budget: Budget, seed: int, trace: Trace) -> None:
        """Take a run, after checking that a replay gives it back."""
        if problem.name not in self.digests:
            self.digests[problem.name] = problem.digest()
        row = {
            "scenario": problem.name, "seed": seed, "cpu_seconds": trace.cpu_seconds,
            "where": trace.where.ravel().tolist(), "rung": trace.rung.tolist(),
            "sums": _sums(problem, seed, trace),
        }  # fmt: skip
        row["recommended"] = _recommended(problem, trace, _replayed(row, problem, budget))
        if not np.array_equal(_replayed(row, problem, budget).regret, trace.regret):
            raise InputError(
                f"{self.optimizer} makes its own recommendations among configurations that it never "
                "evaluated, which a stored run cannot hold."
            )
        self.rows[problem.name, seed] = row

    def check(self, digests: Mapping[str, str]) -> None:
        """Raise `InputError` if the harness or the digest of one of these scenarios has changed."""
        if self.harness_revision != harness.REVISION:
            raise self._refusal(f"the harness (from revision {self.harness_revision} to {harness.REVISION})")
        for name, digest in digests.items():
            if self.digests.get(name, digest) != digest:
                raise self._refusal(f"the scenario {name}")

    def replay(self, problem: Problem, budget: Budget, seed: int) -> Trace:
        """Return a run, or raise `InputError` if the harness gives other answers than the stored ones."""
        row = self.rows[problem.name, seed]
        trace = _replayed(row, problem, budget)
        (own_seed, *sums), (stored_seed, *stored) = _sums(problem, seed, trace), row["sums"]
        if own_seed != stored_seed or not np.allclose(sums, stored, rtol=_AGREEMENT, atol=_AGREEMENT / 10):
            raise self._refusal(f"what the harness makes of seed {seed} on {problem.name}")
        return trace

    def _refusal(self, changed: str) -> InputError:
        return InputError(
            f"The stored runs of {self.optimizer} cannot be used, as this has changed: {changed}. Run it "
            "yourself, without --baselines, or store its runs again with scripts/store_baselines.py."
        )


def _replayed(row: dict[str, Any], problem: Problem, budget: Budget) -> Trace:
    where, width = row["where"], len(row["where"]) // len(row["rung"])
    points = (tuple(where[i : i + width]) for i in range(0, len(where), width))
    keys = map(int, where) if isinstance(problem, TableProblem) else points
    trace = harness.replay(
        zip(keys, row["rung"], strict=True), problem, budget, row["seed"], row["cpu_seconds"]
    )
    if not (chosen := row.get("recommended")):
        return trace
    own = np.array(chosen) >= 0
    return replace(
        trace,
        regret=np.where(own, problem.regret(trace.keys)[chosen], trace.regret),
        tied=np.where(own, problem.tied(trace.keys)[chosen], trace.tied),
    )


def _recommended(problem: Problem, trace: Trace, default: Trace) -> list[int] | None:
    """Return for each step an evaluation that scores as its recommendation did, or -1 for the default."""
    own = (trace.regret != default.regret) | (trace.tied != default.tied)
    if not own.any():
        return None
    alike = problem.regret(trace.keys) == trace.regret[:, None]
    alike &= problem.tied(trace.keys) == trace.tied[:, None]
    return np.where(own, alike.argmax(axis=1), -1).tolist()


def _sums(problem: Problem, seed: int, trace: Trace) -> list[float]:
    """Return figures that a change to the seeds, the budget, the draws or the scoring would alter."""
    told = np.where(np.isfinite(trace.loss), trace.loss - problem.optimum, problem.worst)
    regrets = np.arctan(np.array([told, trace.regret]) / problem.scale).mean(axis=1)
    return [float(harness.optimizer_seed(problem.name, seed)), float(trace.spent.mean()), *regrets.tolist()]
