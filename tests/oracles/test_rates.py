import numpy as np
import pytest
from scipy import stats

from hposcape import oracles
from hposcape.scenarios import InputError


def first_two_differ(landscape):
    """Student's test: on a flat grid with Gaussian noise its size is exactly 5%."""
    one, other = landscape.samples.reshape(-1, landscape.repeats)[:2]
    spread = np.sqrt((one.var(ddof=1) + other.var(ddof=1)) / 5)
    return abs(one.mean() - other.mean()) > 2.306 * spread


def spans_ten(landscape):
    return np.ptp(landscape.loss) > 10


def test_a_known_size_is_measured_with_its_exact_interval():
    options = {"families": ["flat"], "noises": ["gaussian"], "shapes": [(2,)], "repeats": [5], "trials": 1000}
    (row,) = oracles.measure_size({"t": first_two_differ}, "unimodal", **options).rows
    assert row.low < 0.05 < row.high
    assert (row.low, row.high) == pytest.approx(stats.binomtest(row.rejections, 1000).proportion_ci())


def test_the_table_has_every_condition_that_fits():
    tests = {"yes": lambda landscape: True, "unsure": lambda landscape: None}
    steps = []
    options = {"shapes": ["5", "3x3"], "repeats": [2, 3], "trials": 1, "progress": lambda *s: steps.append(s)}
    rates = oracles.measure_size(tests, "convex", **options)
    frame = rates.to_frame()
    assert len(frame) == 2 * len(steps) == 2 * (6 * 2 - 1) * 9 * 2  # a line has no room for a trench
    assert frame.groupby("test")[["rate", "inconclusive"]].mean().to_numpy().tolist() == [[0, 1], [1, 0]]
    assert [(row.shape, row.noise, row.trials) for row in rates.pooled("shape").of("yes")] == [
        ("5", None, 90),
        ("3x3", None, 108),
    ]


def test_tests_share_landscapes_that_do_not_depend_on_the_other_conditions():
    def seen(**options):
        one, other = [], []
        tests = {"one": lambda x: one.append(x.loss.sum()), "other": lambda x: other.append(x.loss.sum())}
        oracles.measure_size(tests, "convex", families=["linear"], shapes=["4"], trials=3, **options)
        assert one == other
        return set(one)

    assert len(seen(noises=["heavy"])) == 6
    assert seen(noises=["heavy"]) < seen(noises=["fold", "heavy"])
    assert not seen(noises=["heavy"]) & seen(noises=["heavy"], seed=1)


def test_power_against_depth():
    rates = oracles.measure_power({"span": spans_ten, "no": lambda x: False}, depths=[32, 4, 16], trials=10)
    assert [(row.depth, row.rate) for row in rates.of("span")] == [(32, 1), (4, 0), (16, 1)]
    assert (rates.depth_found("span"), rates.depth_found("no"), rates.worst("span").rate) == (16, None, 1)


def test_an_exception_comes_with_its_input():
    def fails(landscape):
        raise KeyError(landscape.loss.sum())

    with pytest.raises(oracles.SubjectError, match="fails raised KeyError") as caught:
        oracles.measure_power({"fails": fails})
    assert eval(str(caught.value).partition("input:")[2]).loss.sum() == caught.value.__cause__.args[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"null": "concave"}, "null must be one of"),
        ({"families": ["trench"], "shapes": ["3x3"]}, "trench is not known to be unimodal"),
        ({"families": ["winding_valley"], "shapes": ["9"]}, "No shape"),
        ({"noises": "gaussian"}, "noises must be a list"),
        ({"noises": ["gausian"]}, "Did you mean 'gaussian'"),
        ({"repeats": []}, "repeats must be a list"),
        ({"repeats": [0]}, "repeats must be a whole number"),
        ({"trials": 0}, "trials must be"),
        ({"tests": spans_ten}, "tests must map names"),
        ({"tests": {"p": lambda landscape: 0.5}}, "For a p-value"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        oracles.measure_size(**{"tests": {"span": spans_ten}, "null": "unimodal", "shapes": ["4"], **options})
