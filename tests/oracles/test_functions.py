import pickle

import numpy as np
import pytest
from scipy.optimize import minimize

from hposcape.oracles import functions
from hposcape.scenarios.support import InputError

NAMES = [f"{name}{variant}" for name in functions.FUNCTIONS for variant in ("", "/shifted-1", "/rotated-2")]


@pytest.mark.parametrize("name", NAMES)
def test_the_optimum_is_reached_and_never_passed(name):
    function = functions.get(name)
    low, high = np.array(function.bounds).T
    assert np.all((low <= function.minimizer) & (function.minimizer <= high))
    assert function(function.minimizer) == pytest.approx(function.optimum, abs=1e-14)
    starts = sorted(np.random.default_rng(0).uniform(low, high, (300, len(low))), key=function)[:3]
    for start in [*starts, function.minimizer]:
        assert minimize(function, start, bounds=function.bounds).fun > function.optimum - 1e-12


@pytest.mark.parametrize(
    ("name", "point", "value"),
    [
        ("branin", [9.42478, 2.475], 0.397887),
        ("camelback", [1, 1], 3.233333),
        ("goldstein_price", [1.8, 0.2], 84),
        ("goldstein_price", [-0.6, -0.4], 30),
        ("hartmann6", [0.5] * 6, -0.505315),
        ("levy", [0, 0], 0.715845),
        ("rosenbrock5", [0] * 5, 4),
        ("sin_two", [0, 0], 0.25),
    ],
)
def test_values_away_from_the_minimizer(name, point, value):
    assert functions.get(name)(point) == pytest.approx(value, abs=1e-6)


def test_a_shift_translates_and_a_rotation_keeps_the_curvatures():
    def curvatures(function, step=1e-4):
        x, moves = np.array(function.minimizer), step * np.eye(3)
        second = [[function(x + a + b) - function(x + a) - function(x + b) for a in moves] for b in moves]
        return (np.array(second) + function.optimum) / step**2

    base = functions.get("hartmann3")
    plain, shifted, rotated = map(curvatures, (base, base.shifted(4), base.rotated(4)))
    np.testing.assert_allclose(shifted, plain, atol=1e-3)
    np.testing.assert_allclose(np.linalg.eigvalsh(rotated), np.linalg.eigvalsh(plain), rtol=0.02)
    assert np.abs(rotated - plain).max() > 10


def test_variants_are_seeded_and_can_go_to_a_worker():
    variant = functions.get("levy").rotated(7)
    assert variant == functions.get("levy/rotated-7") != functions.get("levy/rotated-8")
    assert pickle.loads(pickle.dumps(variant))([0, 0]) == variant([0, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: functions.get("brannin"), "Did you mean 'branin'"),
        (lambda: functions.get("branin/turned-1"), "shifted-SEED"),
        (lambda: functions.get("branin")([1.0]), "takes 2 coordinates"),
        (lambda: functions.get("branin").shifted(-1), "seed"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
