import subprocess
import sys

import numpy as np
import pytest

from hposcape import scenarios
from hposcape.scenarios import InputError

FAMILIES = {
    "fcnet": (4, 62208, 4, False),
    "hpobench": (8, 30000, 5, True),
    "nasbench201": (3, 15625, 3, True),
}


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HPOSCAPE_CACHE", str(tmp_path))


@pytest.mark.parametrize("family", FAMILIES)
def test_packaged_scenarios_are_complete_timed_and_credited(family):
    tasks, cells, repeats, maximize = FAMILIES[family]
    names = scenarios.names(f"{family}/*")
    assert len(names) == tasks
    for name in names:
        landscape = scenarios.load(name)
        assert (landscape.name, landscape.size, landscape.repeats) == (name, cells, repeats)
        assert (landscape.maximize, landscape.paired) == (maximize, family == "hpobench")
        assert landscape.counts.min() >= 2
        assert np.array_equal(landscape.cost > 0, ~np.isnan(landscape.samples))
        assert landscape.provenance["credit"]
        assert landscape.provenance["licence"]


@pytest.mark.parametrize(
    ("name", "benchmark", "column"),
    [
        ("fcnet/protein_structure", "HPOLib", "val_loss"),
        ("hpobench/kc1", "HPOBench", "val_acc"),
        ("nasbench201/cifar10", "NASBench201", "val_acc"),
    ],
)
def test_packaged_values_are_those_of_the_source_unrounded(name, benchmark, column):
    source = getattr(pytest.importorskip("hpo_benchmarks"), benchmark)(name.partition("/")[2], seed=0)
    landscape = scenarios.load(name)
    assert {axis.name: list(axis.levels) for axis in landscape.axes} == source.search_space
    for flat in np.random.default_rng(0).integers(landscape.size, size=50):
        values = map(landscape.to_metric, landscape.samples[landscape.cell(flat)])
        assert source(landscape.configuration(flat))[column] in values


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("fcnet/protien_structure", "fcnet/protein_structure"),
        ("kc1", "hpobench/kc1"),
        ("hpolib", "hpolib/svm"),
        ("oracle/rastrigen", "oracle/rastrigin"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(name, hint):
    with pytest.raises(InputError, match=hint):
        scenarios.load(name)


def test_options_reach_a_generated_family_and_no_other():
    assert scenarios.load("oracle/rastrigin", shape=(8, 9), noise="gaussian", seed=1).shape == (8, 9)
    with pytest.raises(InputError, match="takes no options; got seed"):
        scenarios.load("hpobench/kc1", seed=1)


def test_a_pattern_starts_a_download_only_if_it_names_the_family():
    assert scenarios.expand(["fcnet*/protein*", "fcnet/protein_structure"]) == ["fcnet/protein_structure"]
    assert scenarios.expand(["hpolib/l*"]) == ["hpolib/lda", "hpolib/logreg"]
    with pytest.raises(InputError, match="need a download"):
        scenarios.expand(["*/lda"])
    with pytest.raises(InputError, match="no scenario"):
        scenarios.expand(["nothing/*"])


def test_list_shows_every_kind(cli):
    entries = {entry["name"]: entry for entry in cli("list", "--json").json()["scenarios"]}
    assert list(entries) == scenarios.names()
    statuses = [entries[name]["status"] for name in ("hpobench/kc1", "hpolib/lda", "oracle/rastrigin")]
    assert statuses == ["packaged", "to fetch", "generated"]
    assert (entries["hpobench/kc1"]["cells"], entries["hpobench/kc1"]["axes"]) == (30000, 5)
    assert cli("list", "fcnet").out.count("62,208") == 4
    assert cli("list", "nothing").status == 2


def test_a_scenario_is_read_without_pandas():
    code = "import sys, hposcape.scenarios as s; s.read('svm/iris'); assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
