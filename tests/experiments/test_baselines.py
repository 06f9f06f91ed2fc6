"""Suites, and the stored runs that come with them."""

import runpy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from hposcape import optimizers
from hposcape.experiments import Suite, compare, run_optimizer
from hposcape.experiments.comparing import baselines, suites
from hposcape.experiments.comparing.problems import as_problem
from hposcape.experiments.comparing.stored_runs import StoredRuns
from hposcape.experiments.comparing.subjects import versions_of
from hposcape.optimizers import Budget
from hposcape.optimizers.designs import RandomSearch
from hposcape.scenarios import InputError

SCRIPT = Path(__file__).parents[2] / "scripts" / "store_baselines.py"
SMALL = Suite("small", 1, ("xgboost/diabetes", "function/branin"), evaluations=8, seeds=7)
CORE = suites.suite("core")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The script's runs of three optimizers on a small suite, with 7, 5 and 4 seeds."""
    store, problems = runpy.run_path(SCRIPT)["store"], list(map(as_problem, SMALL.tasks))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines, "DATA", tmp_path_factory.mktemp("data"))
        for name, seeds in [("random", 3), ("random", 7), ("hyperband", 5), ("local", 4)]:
            store(SMALL, problems, optimizers.get(name), seeds, False)
        return baselines.DATA


@pytest.fixture
def small(data, monkeypatch):
    monkeypatch.setattr(baselines, "DATA", data)
    monkeypatch.setattr(suites, "SUITES", (SMALL,))


@pytest.mark.usefixtures("small")
def test_stored_runs_give_the_comparison_that_live_ones_do():
    stored = compare(suite="small", baselines=True, seeds=5, verdicts=False)
    live = compare(SMALL.tasks, ["hyperband", "random"], budget=8, seeds=5, verdicts=False, jobs=1)
    assert (stored.executed, stored.suite, list(stored.baselines)) == (0, "small-v1", ["hyperband", "random"])
    assert stored.traces_frame().equals(live.traces_frame())
    assert all(stored.to_dict()[key] == live.to_dict()[key] for key in ("optimizers", "scenarios", "tests"))


@pytest.mark.usefixtures("small")
def test_the_report_places_an_optimizer_among_baselines_with_fewer_seeds(cli, tmp_path):
    arguments = "--suite small-v1 --optimizers random,grid --baselines --no-verdicts --jobs 1"
    outcome = cli(
        "compare",
        *arguments.split(),
        "--out",
        tmp_path,
        "--report",
        tmp_path / "page.html",
        "--csv",
        tmp_path / "t.csv",
    )
    rows = {line.split()[1]: line.split() for line in outcome.out.split("\n\n")[3].splitlines()[1:]}
    marks = {name: (row[2], row[-1].endswith("*")) for name, row in rows.items()}
    assert marks == {"grid": ("7", False), "random": ("7", False), "hyperband": ("5", True)}
    for text in (" ".join(outcome.out.split()), (tmp_path / "page.html").read_text(encoding="utf-8")):
        assert "from another machine" in text
        assert "grid is number" in text
    assert len((tmp_path / "t.csv").read_text().splitlines()) == 4


@pytest.mark.usefixtures("small")
@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("harness.REVISION", 0, "the harness .from revision"),
        ("problems.TableProblem.digest", lambda self: "other", "the scenario xgboost/diabetes"),
        ("harness.noise_seed", lambda problem, seed: [seed], "what the harness makes of seed"),
        ("harness.optimizer_seed", lambda problem, seed: seed, "what the harness makes of seed"),
        ("problems.TableProblem.resumable", True, "what the harness makes of seed"),
    ],
)
def test_stored_runs_are_refused_after_a_change(monkeypatch, name, value, message):
    monkeypatch.setattr(f"hposcape.experiments.comparing.{name}", value)
    with pytest.raises(InputError, match=f"cannot be used, as this has changed: {message}"):
        compare(suite="small", baselines=True, verdicts=False)


def test_runs_that_go_on_on_another_machine_name_both(monkeypatch, tmp_path):
    monkeypatch.setattr(baselines, "DATA", tmp_path)
    store, problems = runpy.run_path(SCRIPT)["store"], list(map(as_problem, SMALL.tasks))
    for cpu, seeds in [("first", 1), ("second", 2), ("idle", 2)]:
        monkeypatch.setattr("llvmlite.binding.get_host_cpu_name", lambda cpu=cpu: cpu)
        store(SMALL, problems, optimizers.get("random"), seeds, False)
    machines = StoredRuns.read(baselines.stored_path(SMALL, "random")).machine.split("; ")
    assert [each.split()[0] for each in machines] == ["first", "second"]


def test_a_recommendation_among_the_evaluated_is_replayed(tmp_path):
    class Latest(RandomSearch):
        def tell(self, configuration, loss):
            self.latest = configuration

        def recommend(self):
            return self.latest

    problem, stored = as_problem("svm/wine"), StoredRuns("latest", {}, "")
    traces = [run_optimizer(each, problem, 30, seed) for seed, each in enumerate([RandomSearch, Latest])]
    for seed, trace in enumerate(traces):
        stored.add(problem, Budget(30), seed, trace)
    stored.save(tmp_path / "runs.parquet")
    for seed, trace in enumerate(traces):
        replayed = StoredRuns.read(tmp_path / "runs.parquet").replay(problem, Budget(30), seed)
        assert (replayed.regret.tolist(), replayed.tied.tolist()) == (
            trace.regret.tolist(),
            trace.tied.tolist(),
        )


def test_a_recommendation_that_was_never_evaluated_is_not_stored():
    class Stubborn(RandomSearch):
        def recommend(self):
            return problem.space.default

    problem = as_problem("function/branin")
    with pytest.raises(InputError, match="own recommendations"):
        StoredRuns("stubborn", {}, "").add(problem, Budget(5), 0, run_optimizer(Stubborn, problem, 5))


@pytest.mark.parametrize("suite", suites.SUITES, ids=lambda suite: suite.label)
def test_every_shipped_file_replays(suite, fetched):
    if any(name.startswith("lcbench/") for name in suite.tasks):
        if find_spec("onnxruntime") is None:
            pytest.skip("needs the extra lcbench")
        fetched("lcbench")
    problems = list(map(as_problem, suite.tasks))
    digests = {problem.name: problem.digest() for problem in problems}
    for stored in map(StoredRuns.read, (baselines.DATA / suite.label).iterdir()):
        stored.check(digests)
        for problem in problems:
            if (problem.name, 0) in stored.rows:
                stored.replay(problem, Budget(suite.evaluations), 0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("stored", baselines.listed(CORE), ids=lambda stored: stored.optimizer)
def test_a_shipped_run_begins_as_a_live_one(stored):
    """Only a few steps past the initial design: rounding differs between machines, and models amplify it."""
    try:
        recipe = optimizers.get(stored.optimizer)
    except InputError as error:
        pytest.skip(str(error))
    versions = versions_of(recipe)
    revisions = [
        {key: each[key] for key in each if "revision" in key} for each in (versions, stored.versions)
    ]
    assert revisions[0] == revisions[1], "Store its runs again, with scripts/store_baselines.py --redo."
    if versions != stored.versions:
        pytest.skip(f"The runs were stored with {stored.versions}.")
    problem, steps = as_problem("hpobench/phoneme"), {"syne-tune:cqr": 7, "ax": 6}.get(stored.optimizer, 22)
    live = run_optimizer(lambda space, seed: recipe.build(space, seed, CORE.evaluations), problem, steps, 1)
    replayed = stored.replay(problem, Budget(CORE.evaluations), 1)
    np.testing.assert_equal((replayed.where[:steps], replayed.loss[:steps]), (live.where, live.loss))


def test_on_core_an_optimizer_is_ranked_among_at_least_eight_others(monkeypatch):
    monkeypatch.setattr(
        "hposcape.optimizers.registry.require", lambda *_: pytest.fail("a peer was asked for")
    )
    result = compare(
        suite="core", optimizers={"mine": "random"}, baselines=True, seeds=6, verdicts=False, jobs=1
    )
    assert (result.executed, len(result.baselines) >= 8) == (12 * 6, True)
    assert result.optimizers["mine"] == result.optimizers["random"]
    assert (result.tests.blocks, result.suite_tests.blocks) == (12, 12 * 5)
    assert ("auto", "mine") in {
        (pair.better, pair.worse) for pair in result.suite_tests.pairs if pair.different
    }
