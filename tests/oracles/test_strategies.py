import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from hposcape.oracles import reference, strategies
from hposcape.scenarios import InputError


@settings(max_examples=30)
@given(strategies.grids(min_axes=2, max_axes=4, min_levels=2, max_levels=3, kinds=["log"]))
def test_grids_keep_their_bounds(axes):
    assert 2 <= len(axes) <= 4
    assert all(len(axis) in (2, 3) and axis.scale == "log" for axis in axes)


@settings(max_examples=20)
@given(strategies.landscapes(repeats=3, missing=False))
def test_landscapes_with_samples(landscape):
    assert np.all(landscape.counts == 3)


@settings(max_examples=30)
@given(st.data(), strategies.oracles("trench", "needle"))
def test_measurements(data, oracle):
    landscape = data.draw(strategies.measurements(oracle, noises=["fold"], max_repeats=3))
    assert oracle.family in ("trench", "needle")
    assert (landscape.axes, landscape.paired, landscape.repeats in (2, 3)) == (oracle.axes, True, True)


def smallest(strategy, condition):
    return find(
        strategy, condition, settings=settings(phases=[Phase.generate, Phase.shrink], max_examples=500)
    )


def test_failures_shrink_to_small_cases():
    assert smallest(strategies.axes(), lambda axis: axis.categorical).levels == ("c0",)
    assert smallest(strategies.landscapes(), lambda x: not x.measured.all()).size <= 4
    assert smallest(strategies.landscapes(), lambda x: reference.unreachable(x).any()).size <= 4
    assert smallest(strategies.oracles(), lambda oracle: oracle.truth.unimodal is False).loss.size <= 4


@pytest.mark.parametrize(
    "strategy",
    [
        strategies.oracles("well"),
        strategies.axes(kinds="log"),
        strategies.axes(min_levels=4, max_levels=3),
        strategies.landscapes(repeats=0),
    ],
)
def test_bad_input(strategy):
    with pytest.raises(InputError):
        find(strategy, lambda _: True)


@given(strategies.oracles(max_axes=1, max_levels=1))
def test_every_family_has_room_in_the_smallest_bounds(oracle):
    assert oracle.loss.size <= 9
