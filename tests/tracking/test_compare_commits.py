"""Comparing two commits: the rules on scripted figures, and the recipe of docs/tracking.md for real."""

import itertools
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.importorskip("asv")

ROOT = Path(__file__).resolve().parents[2]
SCRIPT = ROOT / "scripts" / "compare_commits.py"
script = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
FAILS, SKIPS = script.NoResultError("Traceback"), script.NoResultError("asv: skipped: NotImplementedError()")


class Scripted:
    """A commit that gives these figures in turn, and the last one from then on."""

    def __init__(self, figures):
        self.figures = itertools.chain(figures, itertools.repeat(figures[-1]))

    def measure(self, case):
        figure = next(self.figures)
        if isinstance(figure, Exception):
            raise figure
        return figure


@pytest.mark.parametrize(
    ("kind", "before", "after", "verdict"),
    [
        ("time", [1], [1.5], "slower"),
        ("time", [1], [1.15], "ok"),
        ("time", [1], [0.5], "ok"),
        ("time", [0], [0], "ok"),
        pytest.param("time", [1], [3, 3, 3, 3, 3, 1], "ok", id="a burst of noise on the head"),
        pytest.param("time", [2, 1], [1.5], "slower", id="a slow first run of the base"),
        ("peakmemory", [100], [130], "larger"),
        ("track", [357], [357 + 1e-9], "ok"),
        ("track", [357], [358], "changed"),
        ("track", [357], [356], "changed"),
        ("time", [1], [FAILS], "broken"),
        ("time", [1], [1, FAILS], "broken"),
        ("time", [FAILS], [FAILS], "broken"),
        ("time", [1], [SKIPS], "broken"),
        ("time", [SKIPS], [SKIPS], "skipped"),
        ("time", [FAILS], [1], "new"),
    ],
)
def test_verdicts(kind, before, after, verdict):
    case = script.Case("case", {"type": kind, "unit": "unit"}, 0)
    assert script.judge(case, Scripted(before), Scripted(after), 1.2)[0] == verdict


def commit(folder):
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Work"]):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def compare(folder, *arguments):
    return subprocess.run([sys.executable, SCRIPT, *arguments], cwd=folder, capture_output=True, text=True)


@pytest.fixture
def project(tmp_path):
    """A repository with the files that the page shows."""
    page = (ROOT / "docs" / "tracking.md").read_text("utf-8")
    for text, name in re.findall(r"```\w+\n((?:#|//) (\S+\.(?:py|json))\n.*?)```", page, re.DOTALL):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "benchmarks" / "__init__.py").touch()
    commit(tmp_path)
    return tmp_path


def test_the_recipe_catches_a_changed_answer(project):
    source = project / "mine.py"
    original = source.read_text()
    source.write_text(original.replace("0.2", "0.02"))
    commit(project)
    source.write_text(original)  # the commits are compared, whatever the working tree holds
    done = compare(project, "HEAD^", "--factor", "1e6")
    verdicts = {name: verdict for verdict, name in re.findall(r"(\w+) +bench_mine\.(\w+)", done.stdout)}
    assert verdicts == {
        "time_optimizer": "ok", "time_test": "ok", "track_power": "ok", "track_regret": "CHANGED",
    }, done.stdout + done.stderr  # fmt: skip
    assert done.returncode == 1
    assert compare(project, "HEAD", "--bench", "track_regret").returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "base", "word"),
    [
        ("", "", "nowhere", "nowhere"),
        ("source_dirs", "x", "HEAD", "source_dirs"),
        ('["."]', '["src"]', "HEAD", "src"),
    ],
)
def test_bad_input(project, old, new, base, word):
    settings = project / "asv.conf.json"
    settings.write_text(settings.read_text().replace(old, new))
    done = compare(project, base)
    assert (done.returncode, done.stderr[:6]) == (2, "Error:")
    assert word in done.stderr
