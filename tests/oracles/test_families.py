"""The truth that each construction claims, against the plain references."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hposcape import oracles
from hposcape.oracles import reference, strategies
from hposcape.scenarios import Axis, InputError, Landscape


def assert_modes(oracle):
    exact, truth = oracle.exact(), oracle.truth
    assert truth.unimodal == (not reference.unreachable(exact).any())
    assert [mode.cell for mode in truth.modes] == reference.modes(exact)
    for rank, mode in enumerate(truth.modes[1:], 1):
        start = oracle.loss.copy()
        start[mode.cell] = -1  # so that the reference measures its barriers from this mode
        heights = reference.barriers(Landscape.from_bounds(oracle.axes, start, start))
        saddle = min(heights[better.cell] for better in truth.modes[:rank])
        assert mode.depth == pytest.approx(saddle - oracle.loss[mode.cell])


def is_convex(oracle):
    """Judge the last category, which need not be the best."""
    numeric = [axis.name for axis in oracle.axes if not axis.categorical]
    if not numeric:
        return True
    part = oracle.exact().slice(numeric, through=[-1] * len(oracle.axes))
    return bool(np.all(part.loss <= reference.convex_envelope(part) + 1e-7))


@pytest.mark.parametrize("family", oracles.FAMILIES)
@settings(max_examples=25)
@given(data=st.data())
def test_truth_is_that_of_the_grid(family, data):
    oracle = data.draw(
        strategies.oracles(family, max_axes=4, max_levels=7).filter(lambda o: o.loss.size < 200)
    )
    exact, truth = oracle.exact(), oracle.truth
    assert (truth.optimum, truth.minimum) == (exact.best, exact.loss.min())
    if truth.modes is not None:
        assert_modes(oracle)
    if truth.one_pass is not None:
        assert reference.one_pass(exact) == truth.one_pass
    if truth.variance_shares is not None:
        shares = reference.fanova(exact) if np.ptp(oracle.loss) else {}
        assert truth.variance_shares == pytest.approx({k: v for k, v in shares.items() if v > 1e-13})


@pytest.mark.parametrize("family", ["flat", "linear", "separable", "quadratic", "max_affine", "trench"])
@pytest.mark.parametrize("shape", ["4lx2cx4u", "3x2ux3"])
def test_convex_families_are_convex_in_every_category(family, shape):
    oracle = oracles.FAMILIES[family](shape, seed=len(family))
    assert oracle.truth.convex
    assert is_convex(oracle)


@settings(max_examples=60)
@given(strategies.oracles(max_levels=4).filter(lambda o: o.truth.convex is not None and o.loss.size < 20))
def test_convexity_is_that_of_the_grid(oracle):
    numeric = [axis.name for axis in oracle.axes if not axis.categorical]
    if oracle.truth.convex:
        assert is_convex(oracle)
    else:
        assert reference.convexity_counts(oracle.exact().slice(numeric))[0] > 0


@pytest.mark.parametrize("shape", ["40", "23ux3c", "11x12l"])
@pytest.mark.parametrize("family", ["rastrigin", "plateaus", "cliffs", "wells"])
def test_modes_on_long_axes(family, shape):
    assert_modes(oracles.FAMILIES[family](shape, seed=3))


def test_a_convex_function_need_not_be_unimodal_on_its_grid():
    truth = oracles.trench("5x5").truth
    assert (truth.convex, truth.unimodal, len(truth.modes)) == (True, False, 2)
    steep = [oracles.quadratic("9ux9u", coupling=0.99, seed=seed) for seed in range(5)]
    assert all(oracle.truth.unimodal is None for oracle in steep)
    assert any(reference.unreachable(oracle.exact()).any() for oracle in steep)


def test_wells_have_the_chosen_number_depth_and_size():
    oracle = oracles.wells("9x9", modes=3, depth=[5, 2, 3], width=2)
    assert [mode.depth for mode in oracle.truth.modes] == [np.inf, 3, 2]
    assert oracle.truth.barrier == 3
    values, counts = np.unique(oracle.loss, return_counts=True)
    assert (values.tolist(), counts.tolist()) == ([0, 2, 3, 5], [4, 4, 4, 69])


def test_the_spectrum_and_the_interactions_are_the_chosen_ones():
    shares = reference.fanova(oracles.spectrum("4x3cx5u", shares=[0.5, 0.2, 0.3]).exact())
    assert np.bincount(list(map(len, shares)), list(shares.values())) == pytest.approx([0, 0.5, 0.2, 0.3])
    truth = oracles.interactions("3x3x3x2c", sets=[("x3", "x0"), ("x0", "x1", "x2")], share=0.25).truth
    assert truth.interacting == (("x0", "x3"), ("x0", "x1", "x2"))
    assert sum(map(truth.variance_shares.get, truth.interacting)) == pytest.approx(0.25)


def test_the_shares_of_many_axes_cost_only_the_sets_that_have_one():
    shares = oracles.spectrum([2] * 16, shares=[0.5, 0.5]).truth.variance_shares
    assert (len(shares), sum(shares.values())) == (16 + 120, pytest.approx(1))


@pytest.mark.parametrize("family", oracles.FAMILIES.values())
def test_seeded_and_ready_for_json(family):
    one, again, other = (family("6ux5x3c", seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(one.loss, again.loss)
    assert one.axes == again.axes != other.axes
    assert not one.loss.flags.writeable
    assert json.loads(json.dumps(one.truth.to_dict(), allow_nan=False))["optimum"] == list(one.truth.optimum)


def test_own_axes_are_used_on_their_declared_scale():
    axes = [Axis("l2", [0, 1e-3, 1e-1, 1], scale="log"), Axis("depth", [2, 3, 8, None])]
    oracle = oracles.linear(axes)
    assert oracle.axes == tuple(axes)
    assert np.abs(np.diff(oracle.loss[:, 0]) / np.diff(oracle.loss[:, 0])[2]) == pytest.approx([2, 2, 1])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: oracles.flat("8x"), "shape must be"),
        (lambda: oracles.flat("0x3"), "shape must be"),
        (lambda: oracles.flat([2.5]), "shape must be"),
        (lambda: oracles.flat([]), "shape must be"),
        (lambda: oracles.flat("99999x99999"), "the limit is"),
        (lambda: oracles.flat([Axis("a", [1]), Axis("a", [2])]), "repeats the name"),
        (lambda: oracles.flat("3", seed=-1), "seed must be"),
        (lambda: oracles.wells("4", modes=3), "room .* for 3 wells"),
        (lambda: oracles.wells("9", depth=[1, 2, 3]), "depth must be"),
        (lambda: oracles.wells("9", depth=0), "depth must be"),
        (lambda: oracles.winding_valley("9x3c"), "two numeric axes.*9x3c"),
        (lambda: oracles.quadratic("3x3", coupling=2), "coupling"),
        (lambda: oracles.spectrum("3x3", shares=[0.5, 0.2]), "sum to 1"),
        (lambda: oracles.spectrum("3", shares=[0.5, 0.5]), "needs 2 axes"),
        (lambda: oracles.interactions("3x3", sets=[("x0", "lr")]), "got 'lr'"),
        (lambda: oracles.interactions("3x3", sets=[("x0",)]), "two or more"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(InputError, match=message):
        build()
