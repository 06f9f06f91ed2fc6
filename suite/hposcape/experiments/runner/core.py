"""The loop that gives missing tasks to workers and stores each outcome as it arrives."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, Self

from hposcape.experiments.runner.folder import ResultsFolder
from hposcape.experiments.runner.jobs import Chunk, Job, LoadError, Pool, pack
from hposcape.experiments.runner.local import LocalPool
from hposcape.experiments.runner.outcomes import Outcome, Row
from hposcape.scenarios.extras import require
from hposcape.scenarios.support import InputError, Progress, check_count, silent

MAX_JOBS = 1024

_CHUNK_SECONDS = 0.05
_CHUNK_TASKS = 256


@dataclass(frozen=True)
class Execution:
    """Where and how tasks run. None of it changes the result of a task that returns.

    Attributes
    ----------
    jobs
        The number of local worker processes; one for each available core by default.
    scheduler
        The address of a Dask scheduler, whose workers are then used.
    timeout
        Seconds after which a task is stopped and recorded as failed.
    retry_failed
        Whether tasks that failed in an earlier run are run again.
    """

    jobs: int | None = None
    scheduler: str | None = None
    timeout: float | None = None
    retry_failed: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None:
            check_count("jobs", self.jobs, most=MAX_JOBS)
        if self.timeout is not None and not (isinstance(self.timeout, Real) and 0 < self.timeout < math.inf):
            raise InputError(f"timeout must be a positive number of seconds; got {self.timeout!r}.")
        if self.scheduler is not None and not (isinstance(self.scheduler, str) and self.scheduler):
            raise InputError(
                f"scheduler must be an address, such as tcp://host:8786; got {self.scheduler!r}."
            )
        if self.scheduler and self.jobs:
            raise InputError("Give jobs or scheduler, not both: a cluster has its own number of workers.")
        if self.scheduler:
            require("distributed", "dask", "A scheduler")


class Runner:
    """Runs named tasks in worker processes and keeps their outcomes, so that a rerun does what is missing.

    Parameters
    ----------
    folder
        The results folder, which is locked until the runner closes. With None nothing is kept.
    kind
        The experiment that the folder is for, such as ``"compare"``.
    settings
        JSON values that outcomes depend on. A name that the folder has must have the same value; new names
        are added.
    execution
        Where and how tasks run.

    Attributes
    ----------
    executed
        The number of tasks that were run, and not read from the folder.

    Examples
    --------
    >>> with Runner(None, "example", {}, Execution(jobs=1)) as runner:
    ...     outcomes = runner.run(lambda x: 1 / x, {"four": 4, "zero": 0})
    >>> outcomes["four"].value, outcomes["zero"].failure
    (0.25, 'raised')
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] | None,
        kind: str,
        settings: Mapping[str, Any],
        execution: Execution | None = None,
        progress: Progress = silent,
    ) -> None:
        self.folder = None if folder is None else Path(folder)
        self._execution, self._progress = execution or Execution(), progress
        self._store = ResultsFolder(self.folder, kind, settings)
        self.executed = 0
        self._pool: Pool | None = None
        self._failed_here: set[str] = set()
        self._by_value: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        try:
            self._stop_workers()
        finally:
            self._store.close()

    def run(
        self, function: Callable[[Any], Any], tasks: Mapping[str, Any], label: str = "running"
    ) -> dict[str, Outcome]:
        """Return the outcome of ``function(argument)`` for each key and argument of `tasks`.

        The function is sent to each worker once. It returns JSON values, which may hold numeric arrays.
        """
        rows = self._store.read(tasks)
        if self._execution.retry_failed:
            rows = {key: row for key, row in rows.items() if not row.failure or key in self._failed_here}
        while len(rows) < len(tasks):
            try:
                self._run_missing(function, tasks, rows, label)
            except LoadError as error:
                self._send_by_value(*error.args)
            finally:
                if len(rows) < len(tasks):
                    self._stop_workers()
        return {key: rows[key].outcome() for key in tasks}

    def _run_missing(
        self, function: Callable[[Any], Any], tasks: Mapping[str, Any], rows: dict[str, Row], label: str
    ) -> None:
        job, pool = Job.of(function, self._by_value), self._workers()
        waiting = deque(key for key in tasks if key not in rows)
        size = 1
        self._progress(label, len(rows), len(tasks))
        while len(rows) < len(tasks):
            for _ in range(pool.room()):
                if keys := [waiting.popleft() for _ in range(min(size, len(waiting)))]:
                    pool.submit(job, Chunk(keys, pack([tasks[key] for key in keys], self._by_value)))
            ended, returned = pool.collect()
            waiting.extendleft(reversed(returned))
            if ended:
                self._store.write(ended)
                self.executed += len(ended)
                rows.update((row.key, row) for row in ended)
                self._failed_here.update(row.key for row in ended if row.failure)
                self._progress(label, len(rows), len(tasks))
                size = _chunk_size(ended)
            elif returned:  # a worker was lost, and one task at a time shows whether a task is to blame
                size = 1

    def _send_by_value(self, reason: str, missing: str | None) -> None:
        """Have the code of a module that workers lack sent along, if that has not been tried."""
        modules = {name for name in list(sys.modules) if missing and f"{name}.".startswith(f"{missing}.")}
        if modules <= self._by_value:
            raise InputError(f"A worker cannot load the function: {reason}.") from None
        self._by_value |= modules

    def _workers(self) -> Pool:
        if self._pool is None:
            self._pool = _start_pool(self._execution)
        return self._pool

    def _stop_workers(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.close()


def _start_pool(execution: Execution) -> Pool:
    if execution.scheduler:
        from hposcape.experiments.runner.cluster import ClusterPool

        return ClusterPool(execution.scheduler, execution.timeout)
    from joblib import cpu_count

    return LocalPool(int(execution.jobs or cpu_count()), execution.timeout)


def _chunk_size(recent: list[Row]) -> int:
    """Quick tasks travel together. A slow one goes alone, and the next starts after it is stored."""
    seconds = sum(row.seconds for row in recent) / len(recent)
    return max(1, int(_CHUNK_SECONDS / max(seconds, _CHUNK_SECONDS / _CHUNK_TASKS)))
