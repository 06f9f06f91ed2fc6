import numpy as np
import pytest

from hposcape import oracles, scenarios
from hposcape.oracles import catalog
from hposcape.scenarios import InputError


@pytest.mark.parametrize("family", oracles.FAMILIES)
def test_every_family_is_a_scenario(family):
    landscape = scenarios.load(f"oracle/{family}")
    assert (landscape.name, landscape.samples.shape) == (f"oracle/{family}", (9, 9, 9, 5))
    assert landscape.provenance["truth"]["convex"] == oracles.FAMILIES[family]("9x9x9").truth.convex
    assert catalog.describe()[family].endswith(".")


def test_options():
    landscape = scenarios.load("oracle/wells", shape="7x2c", noise="none", seed=3, modes=4)
    assert np.array_equal(landscape.upper, oracles.wells("7x2c", modes=4, seed=3).loss)
    noisy = scenarios.load("oracle/flat", shape=(4, 4), noise="fold", repeats=3)
    assert (noisy.paired, noisy.samples.shape) == (True, (4, 4, 3))


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("rastrign", {}, "Did you mean 'rastrigin'"),
        ("wells", {"mode": 3}, "Did you mean 'modes'"),
        ("wells", {"noise": ""}, "noise must be one of"),
        ("wells", {"noise": "none", "missing": 0.1}, "needs noise"),
    ],
)
def test_bad_input(task, options, message):
    with pytest.raises(InputError, match=message):
        catalog.build(task, **options)
