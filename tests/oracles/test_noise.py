import numpy as np
import pytest
from scipy import stats

from hposcape import oracles
from hposcape.scenarios import InputError

ORACLE = oracles.plateaus("6x5")


def errors(noise, repeats=4000):
    return ORACLE.sample(noise, deviation=0.1, repeats=repeats).samples - ORACLE.loss[..., None]


@pytest.mark.parametrize("noise", oracles.NOISES)
def test_the_expected_loss_keeps_the_truth(noise):
    landscape = ORACLE.sample(noise, deviation=0.1, repeats=20_000)
    known = landscape.measured
    expected = ORACLE.loss[known]
    if noise == "binomial":  # 0.9 at the best cell, and one deviation of 100 test cases for each of the loss
        expected = -0.9 + 0.03 * expected / 0.1
    standard_errors = (landscape.upper - landscape.loss)[known] / 1.96
    assert np.abs((landscape.loss[known] - expected) / standard_errors).max() < 4


def test_each_model_is_what_it_says():
    assert errors("gaussian").std() == pytest.approx(0.1, rel=0.02)
    assert np.ptp(np.log(errors("unequal").std(axis=-1))) > 1
    assert errors("growing").std(axis=-1) == pytest.approx(0.025 * 8**ORACLE.loss, rel=0.05)
    assert stats.kurtosis(errors("heavy").ravel()) > 10
    assert stats.skew(errors("skewed").ravel()) > 3
    assert errors("fold").mean(axis=(0, 1)).std() == pytest.approx(0.5, rel=0.05)
    assert [name for name in oracles.NOISES if ORACLE.sample(name).paired] == ["fold"]
    samples = ORACLE.sample("timeouts", repeats=4000).samples
    assert np.mean(samples == samples.max()) == pytest.approx(0.02, rel=0.1)
    accuracy = ORACLE.sample("binomial")
    assert accuracy.maximize
    assert 100 * accuracy.samples == pytest.approx(np.round(100 * accuracy.samples))


@pytest.mark.parametrize("deviation", [1e-12, 1e-3, 1e3])
def test_accuracies_stay_between_a_half_and_nine_tenths(deviation):
    accuracy = -ORACLE.sample("binomial", deviation=deviation, repeats=2000).loss
    assert 0.499 < accuracy.min() <= accuracy.max() < 0.904


def test_missing_cells():
    oracle = oracles.flat("100x100")
    counts = oracle.sample("missing").counts
    assert np.mean(counts == 0) == pytest.approx(0.1, abs=0.01)
    assert {3, 4, 5} <= set(counts.flat) <= {0, 2, 3, 4, 5}
    assert oracle.sample("heavy", missing=0.3).measured.mean() == pytest.approx(0.7, abs=0.02)
    assert all(oracles.flat("2").sample("missing", missing=0.99, seed=k).measured.any() for k in range(50))


@pytest.mark.parametrize(
    "options",
    [
        {"noise": "normal"},
        {"deviation": 0},
        {"deviation": np.nan},
        {"repeats": 0},
        {"missing": 1},
        {"seed": 0.5},
    ],
)
def test_bad_input(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ORACLE.sample(**options)
