import csv
import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hposcape import optimizers
from hposcape.experiments import compare, run_optimizer
from hposcape.optimizers import Budget
from hposcape.report.comparison import plots
from hposcape.scenarios import Axis, InputError, Landscape

HOSTILE = "<script>$x^$"
SUBJECTS = '''
import os, time
import numpy as np
print("imported")

class Logged:
    """Writes its seed to started.log, and from the sixth run on waits while the file `hold` exists."""
    def __init__(self, space, seed):
        self.space, self.rng = space, np.random.default_rng(seed)
        self.folder = os.path.dirname(__file__)
        with open(f"{self.folder}/started.log", "a+") as log:
            print(seed, file=log, flush=True)
            log.seek(0)
            late = len(log.readlines()) > 5
        while late and os.path.exists(f"{self.folder}/hold"):
            time.sleep(0.01)
        time.sleep(0.06)
    def ask(self):
        return self.space.sample(self.rng)
    def tell(self, configuration, loss):
        pass

class Raises:
    def __init__(self, space, seed):
        self.space, self.seed = space, seed
    def ask(self):
        return self.space.default
    def tell(self, configuration, loss):
        raise RuntimeError("no good")

class Leaves(Raises):
    def ask(self):
        return {"a": -1, "b": 0}

class Hangs(Raises):
    def ask(self):
        time.sleep(600)
'''


def bowl(name="bowl", shift=0):
    a, b = np.indices((12, 12))
    noise = np.sin(np.arange(12 * 12 * 3) ** 2).round(3).reshape(12, 12, 3)
    samples = ((a - 8) ** 2 + (b - 3) ** 2 + shift)[..., None] + noise
    return Landscape.from_samples(
        [Axis("a", range(12)), Axis("b", range(12))], samples, cost=1.0 + a, name=name
    )


@pytest.fixture(scope="module")
def result():
    named = {"random": "random", HOSTILE: "golden", "_grid": "grid"}
    return compare([bowl(HOSTILE), "function/branin"], named, budget=40, seeds=12, jobs=1)


@pytest.fixture
def subjects(tmp_path, monkeypatch):
    """Work in a folder with a scenario file and a module of optimizers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("subjects.py").write_text(SUBJECTS)
    bowl().save("bowl.h5")
    yield
    sys.modules.pop("subjects", None)


def started():
    return Path("started.log").read_text().split() if Path("started.log").exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_scores_follow_from_the_traces(result):
    traces = result.traces_frame()
    last = traces[(traces.scenario == HOSTILE) & (traces.optimizer == "random") & (traces.evaluation == 40)]
    part, loss = result.scenarios[HOSTILE], bowl().loss
    assert part.scale == pytest.approx(np.median(loss) - loss.min())
    assert part.optimizers["random"].final_regret == pytest.approx(last.regret.mean() / part.scale)
    assert part.optimizers["random"].tied_share == last.tied.mean()
    assert part.optimizers["random"].solved_share == (last.regret <= 0.01 * part.scale).mean()
    assert last.regret.tolist() == [
        run_optimizer("random", bowl(HOSTILE), 40, s).regret[-1] for s in range(12)
    ]
    assert (traces.regret >= traces.visited_regret).all()
    assert (traces.visited_regret >= 0).all()
    assert (result.runs, len(traces), len(result.runs_frame())) == (72, 72 * 40, 72)


def test_a_better_optimizer_is_found_better(result):
    assert next(iter(result.optimizers)) == HOSTILE
    assert result.optimizers[HOSTILE].speedup > 1 == result.optimizers["random"].speedup
    assert {p.worse for p in result.tests.pairs if p.different and p.better == HOSTILE} == {"random", "_grid"}
    assert result.to_frame().mean_rank.sum() == pytest.approx(6)


def test_verdicts_stand_beside_the_ranks(result):
    frame = result.to_frame(by_scenario=True)
    assert frame.loc[HOSTILE, "random"].unimodality == "not rejected"
    assert frame.loc[HOSTILE, "random"].rank_main_effects > 0.9
    assert result.scenarios["function/branin"].verdicts is None
    assert "not rejected" in str(result)


def test_names_stay_text_in_the_page_and_the_plots(result, tmp_path):
    result.save_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;$x^$" in page
    assert page.count("<figure") == 6
    legend = plots.plot_until_tied(result, HOSTILE).get_legend()
    assert {text.get_text() for text in legend.get_texts()} == {r"<script>\$x^\$", "random", "_grid"}


def test_iohinspector_loads_the_export(result, tmp_path):
    manager = pytest.importorskip("iohinspector").DataManager()
    result.export_ioh(tmp_path / "ioh")
    manager.add_folder(str(tmp_path / "ioh"))
    assert len(manager.overview) == result.runs
    loaded = (
        manager.select(function_ids=[2], algorithms=[HOSTILE]).load(False, True).sort("run_id", "evaluations")
    )
    traces = result.traces_frame().query("scenario == 'function/branin' and optimizer == @HOSTILE")
    assert loaded["raw_y"].to_list() == traces.visited_regret.tolist()
    with pytest.raises(InputError, match="not empty"):
        result.export_ioh(tmp_path / "ioh")


def test_the_ioh_export_counts_budget_and_not_calls(tmp_path):
    landscape = Landscape.from_fidelities(Axis("epochs", [1, 3, 9]), [bowl(shift=2), bowl(shift=1), bowl()])
    result = compare(landscape, ["halving"], budget=6, seeds=1, verdicts=False, jobs=1)
    result.export_ioh(tmp_path)
    rows, traces = pd.read_csv(next(tmp_path.rglob("*.dat")), sep=" "), result.traces_frame()
    assert len(traces) > 20
    assert rows.evaluations.tolist() == [1, 2, 3, 4, 5, 6]
    assert rows.raw_y.tolist() == pytest.approx(
        [traces[traces.spent <= n].visited_regret.min() for n in range(1, 7)]
    )
    assert json.loads(next(tmp_path.rglob("*.json")).read_text())["scenarios"][0]["runs"][0]["evals"] == 6


def test_the_table_is_exported_with_intervals_and_its_labels_stay_text(tmp_path):
    named = {"=1+1": "random", "[a_b] 5% \\input{x}\n--": "grid", "007": "local"}
    result = compare("function/branin", named, budget=10, seeds=5, jobs=1)
    result.save_csv(tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(newline="") as file:
        rows = {row["optimizer"]: row for row in csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC)}
    assert set(rows) == {"'=1+1", r"[a_b] 5% \input{x} --", "007"}
    low, high = result.optimizers["007"].final_regret_interval
    assert (rows["007"]["final_regret_lower"], rows["007"]["final_regret_upper"]) == (low, high)
    result.save_latex(tmp_path / "table.tex")
    latex = (tmp_path / "table.tex").read_text()
    assert "\n" + r"{[}a\_b] 5\% \textbackslash{}input\{x\} {-}{-} & 5 & " in latex
    assert f"$[{low:#.3g}, {high:#.3g}]$" in latex
    with pytest.raises(InputError, match="exists"):
        result.save_latex(tmp_path / "table.tex")


def test_greek_labels_are_written_so_that_pdflatex_reads_them(tmp_path):
    result = compare("svm/wine", {"(μ+λ)`Δ≥1": "random"}, budget=3, seeds=2, verdicts=False, jobs=1)
    result.save_latex(tmp_path / "table.tex")
    label = (tmp_path / "table.tex").read_text(encoding="ascii").split("midrule\n")[1].split(" & ")[0]
    assert label.replace(r"\ensuremath", "") == r"({\mu}+{\lambda})\textasciigrave{}{\Delta}{\ge}1"


def test_the_speedup_agrees_with_the_regret_beside_it():
    scores = compare(
        "svm/breast_cancer", ["random", "auto"], budget=50, seeds=8, verdicts=False, jobs=1
    ).optimizers
    assert (scores["auto"].final_regret < scores["random"].final_regret) == (scores["auto"].speedup >= 1)
    assert 25 <= scores["auto"].distinct < 50  # it repeats leaders, at most every second time


@pytest.mark.usefixtures("subjects")
def test_failures_are_recorded_and_rank_last(cli):
    names = "random,subjects:Raises,subjects:Leaves,subjects:Hangs"
    command = f"compare bowl.h5 --optimizers {names} --seeds 1 --jobs 1 --timeout 1 --no-verdicts --out out"
    found = cli(*command.split(), "--json", "--report", "out/report.html").json()
    assert [failure["kind"] for failure in found["failures"]] == ["raised", "protocol", "timeout"]
    assert found["failures"][1]["error"].startswith("The optimizer left the space: Axis 'a' has no level -1")
    assert [score["mean_rank"] for score in found["optimizers"].values()] == [1, 3, 3, 3]
    assert found["optimizers"]["subjects:Raises"]["final_regret"] is None
    assert pd.read_parquet("out/runs.parquet").failure.notna().sum() == 3
    again = " ".join(cli(*command.split()).out.split())
    assert "RuntimeError: no good" in again
    assert "4 runs (0 run now, 4 stored before)" in again
    assert "RuntimeError: no good" in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.usefixtures("subjects")
def test_a_killed_comparison_resumes_and_grows(cli):
    command = [
        "compare",
        "bowl.h5",
        "--budget",
        "5",
        "--jobs",
        "1",
        "--no-verdicts",
        "--out",
        "out",
        "--json",
        "--optimizers",
    ]
    Path("hold").touch()
    process = subprocess.Popen(
        [sys.executable, "-m", "hposcape.cli", *command, "subjects:Logged", "--seeds=7"]
    )
    try:
        wait_until(lambda: len(started()) == 6)
    finally:
        process.kill()
        process.wait()
        Path("hold").unlink()
    assert cli(*command, "subjects:Logged", "--seeds=8").json()["runs"] == 8
    assert (len(started()), len(set(started()))) == (9, 8)  # only the run that was cut off is done twice
    assert cli(*command, "random", "--seeds=2").json()["runs"] == 2
    assert pd.read_parquet("out/traces.parquet").optimizer.value_counts().to_dict() == {
        "subjects:Logged": 40,
        "random": 10,
    }


def test_results_do_not_depend_on_jobs(tmp_path):
    budget = Budget(seconds=60, workers=3, own_time=False)
    one, two = (
        compare(
            bowl(),
            ["random", "local", "evolution"],
            budget=budget,
            seeds=8,
            verdicts=False,
            jobs=jobs,
            out=tmp_path / str(jobs),
        )
        for jobs in (1, 2)
    )
    assert one.to_dict() == two.to_dict()
    assert (tmp_path / "1/traces.parquet").read_bytes() == (tmp_path / "2/traces.parquet").read_bytes()


@pytest.mark.usefixtures("subjects")
def test_dask_gives_the_same_results_when_a_worker_is_killed_midway():
    distributed = pytest.importorskip("distributed")
    arguments = {
        "scenarios": "bowl.h5",
        "optimizers": ["subjects:Logged"],
        "budget": 5,
        "seeds": 10,
        "verdicts": False,
    }
    Path("hold").touch()
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1", "--no-nanny"]
        workers = [subprocess.Popen([*start, "--host=127.0.0.1", "--no-dashboard"]) for _ in range(2)]
        try:
            with ThreadPoolExecutor(1) as thread:
                running = thread.submit(compare, **arguments, scheduler=address)
                try:
                    wait_until(
                        lambda: len(started()) == 7 or running.done()
                    )  # both workers are held in a run
                    workers[0].kill()
                finally:
                    Path("hold").unlink()
                clustered = running.result()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert len(started()) == 11
    assert clustered.to_dict() == compare(**arguments, jobs=1).to_dict()


@pytest.fixture
def stored(tmp_path):
    """A results folder of format version 1, made from these arguments."""
    shutil.copytree(Path(__file__).with_name("comparison-v1"), tmp_path / "out")
    settings = {"budget": 6, "seeds": 2, "verdicts": False, "jobs": 1, "out": tmp_path / "out"}
    return {"scenarios": bowl(), "optimizers": ["random", "evolution"], **settings}


def test_runs_of_an_earlier_revision_of_a_built_in_are_done_again(tmp_path, monkeypatch):
    def executed():
        return compare(
            bowl(), ["random", "auto"], budget=4, seeds=3, verdicts=False, jobs=1, out=tmp_path
        ).executed

    assert (executed(), executed()) == (6, 0)
    monkeypatch.setattr("hposcape.optimizers.bayes.presets.REVISION", 0)
    assert executed() == 3
    assert len(pd.read_parquet(tmp_path / "runs.parquet")) == 6


def test_the_stored_folder_is_read_without_running_anything(stored):
    before = pd.read_parquet(stored["out"] / "traces.parquet")
    steps = []
    result = compare(**stored, progress=lambda *step: steps.append(step))
    assert not steps
    pd.testing.assert_frame_equal(result.traces_frame(), before)
    assert "numpy" in json.loads((stored["out"] / "manifest.json").read_text())["versions"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"budget": 7}, "evaluations was 6"),
        ({"budget": Budget(6, workers=2)}, "workers was 1"),
        ({"scenarios": bowl(shift=1)}, "scenario bowl was"),
        (
            {"optimizers": [optimizers.get("evolution").configured({"population": 3})]},
            "optimizer evolution was",
        ),
    ],
)
def test_a_folder_with_other_settings_is_refused(stored, change, message):
    with pytest.raises(InputError, match=message):
        compare(**stored | change)


@pytest.mark.usefixtures("subjects")
def test_an_edited_optimizer_runs_again():
    arguments = {
        "optimizers": "subjects:Raises",
        "budget": 2,
        "seeds": 1,
        "verdicts": False,
        "out": "out",
        "jobs": 1,
    }
    assert compare("bowl.h5", **arguments).failures
    Path("subjects.py").write_text(SUBJECTS.replace('raise RuntimeError("no good")', "pass"))
    del sys.modules["subjects"]
    assert not compare("bowl.h5", **arguments).failures


@pytest.mark.usefixtures("subjects")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nothing/* --optimizers random", "nothing/"),
        ("function/bramin --optimizers random", "Did you mean 'branin'"),
        ("bowl.h5 --optimizers random,random", "List each once"),
        ("bowl.h5 --optimizers ,", "at least one optimizer"),
        ("bowl.h5 --optimizers random --seeds 0", "seeds must be"),
        ("bowl.h5 --optimizers random --seconds nan", "seconds must be"),
        ("bowl.h5 --optimizers random --rank-by best", "final, anytime"),
        ("bowl.h5 --optimizers random --budget 1000000 --seeds 99", "the limits are"),
        ("bowl.h5 --optimizers random --report subjects.py", "exists"),
        ("bowl.h5 --optimizers random --csv subjects.py", "exists"),
        ("bowl.h5 --optimizers random --csv table --latex table", "different files"),
        ("--optimizers random", "at least one scenario"),
        ("bowl.h5 --optimizers random --baselines", "stored for suites"),
        ("bowl.h5 --suite core --optimizers random", "not both"),
        ("--suite kore --optimizers random", "core-v1"),
        ("--suite core --optimizers random --budget 50", "has 100 evaluations"),
        ("--suite core --baselines --workers 2", "on one worker"),
        ("bowl.h5 --optimizers random --ioh .", "not empty"),
        ("bowl.h5 --optimizers random --out .", "not a results folder"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, arguments, message):
    Path("runs.parquet").write_text("mine")
    before = set(Path().iterdir())
    outcome = cli("compare", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert set(Path().iterdir()) == before


def test_the_help_names_every_optimizer(cli):
    words = "".join(cli("compare", "--help").out.split())
    assert all(f"{name}," in words for name in optimizers.names())
