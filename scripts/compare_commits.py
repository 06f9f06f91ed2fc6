"""Run an asv suite on two commits, and exit with 1 if the second is slower, larger or answers differently.

Run it beside an asv.conf.json that has "source_dirs": the folders of the repository that go on the import
path. The benchmarks come from the working tree, the code from each commit, and all else from this
environment. It serves any pure-Python project; see docs/tracking.md.
"""

import argparse
import itertools
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asv import runner
from asv.benchmarks import Benchmarks
from asv.config import Config
from asv.environment import ExistingEnvironment
from asv.repo import get_repo
from asv.util import UserError

FEWEST_ROUNDS, MOST_ROUNDS = 2, 11
SAMPLING = {"number": 1, "repeat": [1, 50, 0.2], "min_run_count": 1, "warmup_time": 0}
"""In each round a benchmark is timed up to 50 times within 0.2 s, and its least time counts."""
ANSWER_TOLERANCE = 1e-6
REGRESSIONS = ("slower", "larger", "changed", "broken")


class NoResultError(Exception):
    """A benchmark failed or was skipped."""


@dataclass(frozen=True)
class Case:
    """One benchmark with one choice of its parameters."""

    label: str
    benchmark: dict[str, Any]
    index: int


class Commit:
    """The code of one commit, ready to be measured."""

    def __init__(self, conf: Config, revision: str) -> None:
        self.hash = _git("rev-parse", "--verify", f"{revision}^{{commit}}")
        tree = _export(self.hash, Path(conf.env_dir).resolve() / "commits")
        folders = [tree / name for name in conf.source_dirs]
        for name, folder in zip(conf.source_dirs, folders, strict=True):
            if not folder.is_dir():
                raise UserError(f"source_dirs names {name!r}, which {revision} lacks.")
        path = os.pathsep.join(map(str, folders))
        variables = {"PYTHONPATH": path, "ASV_PYTHONPATH": path, "PYTHONHASHSEED": "0"}
        self.environment = ExistingEnvironment(
            conf, sys.executable, {}, {("nobuild", name): value for name, value in variables.items()}
        )
        method = "forkserver" if sys.platform == "linux" else "spawn"
        self._spawner = runner.get_spawner(self.environment, conf.benchmark_dir, method)
        self._spawner.preimport()
        self._caches: dict[str | None, tuple[str | None, str | None]] = {None: (None, None)}

    def measure(self, case: Case) -> float:
        """Run the case in a new process."""
        benchmark = case.benchmark
        key = benchmark.get("setup_cache_key")
        if key not in self._caches:
            self._caches[key] = self._spawner.create_setup_cache(
                benchmark["name"], benchmark["timeout"], "{}"
            )
        folder, error = self._caches[key]
        if error:
            raise NoResultError(error)
        run = runner.run_benchmark(benchmark, self._spawner, False, [case.index], SAMPLING, folder)
        value, samples = run.result[case.index], run.samples[case.index]
        if value is None or math.isnan(value):
            raise NoResultError(run.stderr)
        return min(samples) if samples else value

    def close(self) -> None:
        """Stop the benchmark server, and delete what `setup_cache` made."""
        self._spawner.close()
        for folder, _ in self._caches.values():
            if folder:
                shutil.rmtree(folder)


def _git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"git {' '.join(arguments)}: {done.stderr.strip()}")
    return done.stdout.strip()


def _export(commit: str, parent: Path) -> Path:
    """Return the files of a commit. They are kept, and with them the kernels that numba compiles."""
    tree = parent / commit
    if not tree.exists():
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            archive, files = Path(scratch, "tree.zip"), Path(scratch, "tree")
            _git("archive", "--output", str(archive), commit)
            shutil.unpack_archive(archive, files)
            files.rename(tree)
    return tree


def find_cases(conf: Config, head: Commit, patterns: list[str]) -> list[Case]:
    """Return the cases whose labels match any pattern; all of them if there is none."""
    found = Benchmarks.discover(conf, get_repo(conf), [head.environment], [head.hash], regex=patterns)
    cases = []
    for name, benchmark in sorted(found.items()):
        benchmark.setdefault("timeout", conf.default_benchmark_timeout)
        choices = list(itertools.product(*benchmark["params"]))
        for index in found.benchmark_selection[name] or [0]:
            cases.append(Case(f"{name}({', '.join(choices[index])})", benchmark, index))
    if not cases:
        raise UserError(f"No benchmark matches {patterns}.")
    return cases


def judge(case: Case, base: Commit, head: Commit, factor: float) -> tuple[str, str]:
    """Return a verdict and its evidence."""
    try:
        after = head.measure(case)
    except NoResultError as error:
        skipped = "asv: skipped" in str(error) and _first_result(case, base) is None
        return ("skipped", "") if skipped else ("broken", f"\n{error}")
    before = _first_result(case, base)
    if before is None:
        return "new", f"{after:.4g}"
    if case.benchmark["type"] == "track":
        same = math.isclose(before, after, rel_tol=ANSWER_TOLERANCE)
        return "ok" if same else "changed", f"{before:.8g} -> {after:.8g}"
    pairs = [(before, after)]
    try:
        while needs_another_round(pairs, factor):
            values = {commit: commit.measure(case) for commit in (head, base)[:: (-1) ** len(pairs)]}
            pairs.append((values[base], values[head]))
    except NoResultError as error:
        return "broken", f"\n{error}"
    worse = "slower" if case.benchmark["type"] == "time" else "larger"
    before, after = map(statistics.median, zip(*pairs, strict=True))
    evidence = f"{before:.3g} -> {after:.3g} {case.benchmark['unit']}, x{ratio(pairs):.2f}"
    return worse if ratio(pairs) > factor else "ok", f"{evidence} in {len(pairs)} rounds"


def _first_result(case: Case, commit: Commit) -> float | None:
    try:
        return commit.measure(case)
    except NoResultError:
        return None


def ratio(pairs: list[tuple[float, float]]) -> float:
    """Return the median of after over before. The two of a pair ran back to back, under like load."""
    tick = 1e-7  # a clock may show 0 for a very short call
    return statistics.median_high((after + tick) / (before + tick) for before, after in pairs)


def needs_another_round(pairs: list[tuple[float, float]], factor: float) -> bool:
    """A case is cleared early only if it is nearer to 1 than to `factor`. A suspect runs every round."""
    return len(pairs) < FEWEST_ROUNDS or (len(pairs) < MOST_ROUNDS and ratio(pairs) > math.sqrt(factor))


def compare(base_revision: str, head_revision: str, patterns: list[str], factor: float) -> Counter[str]:
    """Print a line for each case, and return how often each verdict was given."""
    conf = Config.load()
    if not getattr(conf, "source_dirs", None):
        raise UserError('asv.conf.json needs "source_dirs", such as ["src"] or ["."].')
    verdicts: Counter[str] = Counter()
    with ExitStack() as stack:
        base, head = (stack.enter_context(closing(Commit(conf, at))) for at in (base_revision, head_revision))
        print(f"Comparing {base.hash[:8]} with {head.hash[:8]}", flush=True)
        for case in find_cases(conf, head, patterns):
            verdict, evidence = judge(case, base, head, factor)
            verdicts[verdict] += 1
            shown = verdict.upper() if verdict in REGRESSIONS else verdict
            print(f"{shown:8}{case.label}  {evidence}", flush=True)
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", help="the commit to compare with, such as main")
    parser.add_argument("head", nargs="?", default="HEAD", help="the commit to judge (default: HEAD)")
    parser.add_argument("-b", "--bench", action="append", default=[], metavar="REGEX", help="run only these")
    parser.add_argument("--factor", type=float, default=1.2, help="the ratio that fails (default: 1.2)")
    options = parser.parse_args()
    if not options.factor > 1:
        parser.error(f"--factor must be over 1; got {options.factor}.")
    try:
        verdicts = compare(options.base, options.head, options.bench, options.factor)
    except UserError as error:
        parser.exit(2, f"Error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    if any(verdicts[verdict] for verdict in REGRESSIONS):
        sys.exit(1)
    if not verdicts["ok"]:
        parser.exit(2, f"Error: nothing was compared, since no benchmark runs on {options.base}.\n")


if __name__ == "__main__":
    main()
