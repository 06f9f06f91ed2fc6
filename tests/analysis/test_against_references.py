"""Each fast method against its plain reference, on mixed axes, ties, zero widths and missing cells."""

import itertools

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hposcape import analysis, oracles
from hposcape.analysis._bracket import highest_planes, lower_to_chords
from hposcape.analysis._convexity import numeric_part
from hposcape.analysis._ranks import sort_order
from hposcape.oracles import reference, strategies
from hposcape.scenarios import Axis, Landscape

landscapes = strategies.landscapes()


def rough(shape, seed, *, missing=0.1, spread=0.3, repeats=3):
    """A bowl under coarse noise, so that there are ties, equal repeats, unequal counts and gaps."""
    rng = np.random.default_rng(seed)
    bowl = oracles.separable(shape, seed=seed)
    samples = np.round(4 * bowl.loss[..., None] + rng.normal(size=(*bowl.loss.shape, 1)), 1) + 9
    samples = samples + np.round(spread * rng.normal(size=(*bowl.loss.shape, repeats)), 1)
    samples[rng.random(samples.shape) < missing] = np.nan
    samples[rng.random(bowl.loss.shape) < missing] = np.nan
    return Landscape.from_samples(bowl.axes, samples)


def assert_same_search(landscape):
    assert np.array_equal(analysis.unreachable(landscape), reference.unreachable(landscape))
    found = analysis.modes(landscape).modes
    assert [mode.cell for mode in found] == reference.modes(landscape)
    assert sum(mode.size for mode in found) == landscape.size
    barriers = reference.barriers(landscape)
    assert [mode.depth for mode in found[1:]] == [
        barriers[m.cell] - landscape.upper[m.cell] for m in found[1:]
    ]
    assert all(mode.depth > 0 for mode in found[1:])
    assert_same_modes_around_the_best(landscape)


def assert_same_modes_around_the_best(landscape):
    modes = analysis.modes(landscape)
    home, *sides = modes.around_best.modes
    assert sorted(mode.cell for mode in (home, *sides)) == sorted(mode.cell for mode in modes.modes)
    assert all(mode.depth > 0 and mode.cell != landscape.best for mode in sides)
    upper = np.maximum(landscape.upper, np.nextafter(landscape.upper[home.cell], np.inf))
    upper[home.cell] = landscape.upper[home.cell]  # so that the reference starts there
    if landscape.measured.all() and np.isfinite(upper).all():
        raised = Landscape.from_bounds(landscape.axes, landscape.lower, upper)
        cut_off, barriers = reference.unreachable(raised), reference.barriers(raised)
        assert not cut_off[landscape.best]
        assert [mode.depth for mode in sides] == [barriers[m.cell] - landscape.upper[m.cell] for m in sides]


@pytest.mark.parametrize("seed", range(20))
def test_modes_around_the_best_with_unequal_intervals(seed):
    rng = np.random.default_rng(seed)
    mean, margin = rng.random((6, 5)), 0.4 * rng.random((6, 5)) ** 3
    margin.flat[mean.argmin()] = 0.2
    axes = [Axis("a", range(6)), Axis("b", range(5))]
    assert_same_search(Landscape.from_bounds(axes, mean - margin, mean + margin))


@given(landscapes)
def test_search(landscape):
    assert_same_search(landscape)


@pytest.mark.parametrize("shape", ["5000", "70x70", "9x7cx5x4c", "2x2x2x2x2x2x2x2x2", "12cx30"])
@pytest.mark.parametrize("spread", [0, 0.1])
def test_search_on_larger_grids(shape, spread):
    assert_same_search(rough(shape, 1, spread=spread))


@pytest.mark.parametrize("shape", ["12000", "30x20cx20x1"])
@pytest.mark.parametrize("family", ["needle", "plateaus", "pure_noise", "rastrigin", "trench", "wells"])
def test_a_look_at_the_lowest_cells_agrees_with_the_whole_search(shape, family):
    landscape = oracles.FAMILIES[family](shape if family != "trench" else f"{shape}x2").exact()
    assert analysis.rejects_unimodality(landscape) == analysis.unreachable(landscape).any()


@given(landscapes)
def test_certifying_paths_rise_within_the_intervals(landscape):
    cut_off = reference.unreachable(landscape)
    for cell in reference.cells(landscape)[:: 1 + landscape.size // 5]:
        path = analysis.certifying_path(landscape, cell)
        assert (path is None) == cut_off[cell]
        if path:
            assert (landscape.upper[path[0][0]], path[-1][0]) == (landscape.upper.min(), cell)
            assert all(landscape.lower[at] <= height <= landscape.upper[at] for at, height in path)
            for (one, low), (other, high) in itertools.pairwise(path):
                assert low <= high
                assert reference.distance(landscape, one, other) == 1


def test_clustering_is_the_mean_pairwise_distance():
    landscape = rough("6x4cx5", 2, spread=0)
    cells = [tuple(cell) for cell in np.argwhere(reference.unreachable(landscape))]
    distances = [reference.distance(landscape, *pair) for pair in itertools.combinations(cells, 2)]
    everywhere = itertools.combinations(reference.cells(landscape), 2)
    clustering = analysis.modes(landscape).clustering
    assert clustering.mean_distance == pytest.approx(np.mean(distances))
    expected = np.mean([reference.distance(landscape, *pair) for pair in everywhere])
    assert clustering.random_distance == pytest.approx(expected, rel=0.01)


@settings(max_examples=60)
@given(landscapes, st.sampled_from(["declared", "linear", "rank"]))
def test_envelope(landscape, coordinates):
    assume(not all(axis.categorical for axis in landscape.axes))
    expected = reference.convex_envelope(landscape, coordinates)
    np.testing.assert_allclose(analysis.convex_envelope(landscape, coordinates), expected, atol=1e-6)


@pytest.mark.parametrize("shape", ["3000", "60ux50u", "14x13ux12", "4x4x4x4x4x4", "7x3x3x3x3x3x3"])
@pytest.mark.parametrize("kind", ["rough", "gaps", "linear", "max_affine", "quadratic"])
def test_envelope_on_larger_grids(shape, kind):
    if kind in ("rough", "gaps"):
        landscape = rough(shape, 3, missing=0.4 * (kind == "gaps"))
    else:
        landscape = getattr(oracles, kind)(shape, seed=3).exact()
    only = np.random.default_rng(0).choice(landscape.size, 6)
    expected = reference.convex_envelope(landscape, only=only).flat[only]
    np.testing.assert_allclose(analysis.convex_envelope(landscape).flat[only], expected, atol=1e-6)


@pytest.mark.parametrize("digits", [4, 6, 8, 10])
def test_envelope_when_levels_are_evenly_spaced_but_for_rounding(digits):
    """Thin simplices abound here, and which ones the method meets depends on the order of the axes."""
    upper = np.random.default_rng(digits).random((10, 6, 3, 10, 6)) ** 0.3
    axes = [
        Axis(f"x{i}", [float(f"{level:.{digits}g}") for level in np.geomspace(1e-5, 1, length)], "log")
        for i, length in enumerate(upper.shape)
    ]
    landscape = Landscape.from_samples(axes, upper)
    envelope = analysis.convex_envelope(landscape)
    other = analysis.convex_envelope(Landscape.from_samples(axes[::-1], upper.T)).T
    np.testing.assert_allclose(envelope, other, atol=1e-6)
    only = np.argsort(np.abs(envelope - other), axis=None)[-1:]
    expected = reference.convex_envelope(landscape, only=only).flat[only]
    np.testing.assert_allclose(envelope.flat[only], expected, atol=1e-6)


@settings(max_examples=60)
@given(landscapes, st.sampled_from(["declared", "linear"]))
def test_the_quick_bounds_bracket_the_envelope(landscape, coordinates):
    assume(not all(axis.categorical for axis in landscape.axes))
    part = numeric_part(landscape)
    places = [axis.coordinates(coordinates) for axis in part.axes]
    envelope = analysis.convex_envelope(landscape, coordinates)
    values = np.where(np.isfinite(part.upper), part.upper, np.inf)
    for axis, levels in enumerate(places):
        lower_to_chords(values, axis, levels)
    assert np.all(values >= envelope - 1e-9)
    assert np.all((highest_planes(values, places) <= envelope + 1e-9) | np.isinf(part.upper))


@pytest.mark.parametrize("shape", ["3000", "60ux50l", "14x13ux12x2", "7x3x3x3x3x3x3"])
@pytest.mark.parametrize("kind", ["rough", "gaps", "noisy", "plateaus", "max_affine"])
def test_counts_and_verdicts_that_skip_cells_agree_with_the_whole_envelope(shape, kind):
    if kind in ("rough", "gaps"):
        landscape = rough(shape, 3, missing=0.4 * (kind == "gaps"))
    elif kind == "noisy":
        landscape = oracles.quadratic(shape, seed=3).sample(deviation=0.05)
    else:
        landscape = getattr(oracles, kind)(shape, seed=3).exact()
    envelope, lower = analysis.convex_envelope(landscape), landscape.lower
    interior = np.isfinite(envelope) & (envelope <= lower - (1e-8 + 1e-5 * np.abs(lower)))
    result = analysis.convexity(landscape, method="pointwise")
    assert np.array_equal(result.pointwise.mask, interior)
    assert result.pointwise.coplanar == np.sum(np.isfinite(envelope) & (envelope <= lower) & ~interior)
    assert result.rejected == interior.any()


@pytest.mark.parametrize("seed", range(4))
def test_convexity_counts_and_witness(seed):
    landscape = rough("5ux4lx2cx3", seed, spread=0.05)
    result = analysis.convexity(landscape, method="pointwise")
    assert (result.pointwise.interior, result.pointwise.coplanar) == reference.convexity_counts(landscape)
    assert result.pointwise.mask.sum() == result.pointwise.interior

    def cell(configuration):
        return tuple(axis.index((result.fixed | configuration)[axis.name]) for axis in landscape.axes)

    def place(at):
        return np.array([axis.coordinates()[i] for axis, i in zip(landscape.axes, at, strict=True)])

    witness = result.witness
    others, weights = list(map(cell, witness.others)), np.array(witness.weights)
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(1)
    assert weights @ list(map(place, others)) == pytest.approx(place(cell(witness.configuration)))
    gap = landscape.lower[cell(witness.configuration)] - weights @ [landscape.upper[at] for at in others]
    assert 0 < witness.gap == pytest.approx(gap)


def test_the_witness_on_a_small_grid_is_the_cell_farthest_over_the_envelope():
    landscape = rough("6x5x4", 1, spread=0.05, missing=0)
    witness = analysis.convexity(landscape, method="pointwise").witness
    assert witness.gap == pytest.approx(np.max(landscape.lower - analysis.convex_envelope(landscape)))


@pytest.mark.parametrize("seed", range(5))
def test_a_convex_function_is_its_own_envelope_when_levels_span_eight_decades(seed):
    axes = [Axis(name, np.geomspace(1e-8, 1, 9)) for name in "abc"]
    points = np.stack(np.meshgrid(*(axis.levels for axis in axes), indexing="ij"), axis=-1)
    planes = np.random.default_rng(seed).normal(size=(3, 4)) * [1, 1e2, 1e4, 1e6]
    loss = (points @ planes).max(axis=-1) - np.log(points).sum(axis=-1) * (seed % 2)
    landscape = Landscape.from_bounds(axes, loss, loss)
    np.testing.assert_allclose(analysis.convex_envelope(landscape), loss, rtol=1e-9, atol=1e-7)
    assert analysis.convexity(landscape).rejected is False


@pytest.mark.parametrize("shift", [0, -11, -30], ids=["positive", "mixed", "negative"])
def test_smallest_interval(shift):
    base = rough("4x3u", 4, missing=0.05)
    landscape = Landscape.from_samples(base.axes, base.loss + shift)
    result = analysis.smallest_interval(landscape)
    assert result.unimodal == pytest.approx(reference.smallest_interval(landscape, "unimodal"), abs=2e-6)
    assert result.convex == pytest.approx(
        reference.smallest_interval(landscape, "convex", steps=14), abs=1e-4
    )


@given(landscapes)
def test_fdc(landscape):
    result = analysis.fdc(landscape)
    expected = reference.fdc(landscape), reference.fdc(landscape, ranks=True)
    np.testing.assert_allclose((result.pearson, result.spearman), expected, atol=1e-9)


@given(landscapes)
def test_fanova(landscape):
    assume(landscape.measured.all() and np.ptp(landscape.loss) > 1e-9)
    result, expected = analysis.fanova(landscape), reference.fanova(landscape)
    assert {axes: result.share(*axes) for axes in expected} == pytest.approx(expected, abs=1e-9)
    for name, total in result.total.items():
        assert total == pytest.approx(
            sum(share for axes, share in expected.items() if name in axes), abs=1e-9
        )


def assert_same_partials(landscape, exclude_worst):
    frame = analysis.partials(landscape, exclude_worst).to_frame()
    expected = {axes: pair for axes, pair in reference.partials(landscape, exclude_worst).items() if pair[1]}
    assert {row["axes"]: (row["significant"], row["tested"]) for row in frame.to_dict("records")} == expected


@given(landscapes, st.sampled_from([0, 0.25, 0.5]))
def test_partials(landscape, exclude_worst):
    assume(landscape.interval.method != "none")
    assert_same_partials(landscape, exclude_worst)


@pytest.mark.parametrize("shape", ["11x10x3cx2", "12cx4"])
@pytest.mark.parametrize("interval", ["student", "relative:0.02"])
def test_partials_on_grids_with_outer_axes(shape, interval):
    assert_same_partials(rough(shape, 5, missing=0.03).with_interval(interval), 0.1)


def test_partials_stop_at_the_stated_order():
    landscape = rough("x".join("2" * 10), 6)
    whole, part = analysis.partials(landscape), analysis.partials(landscape, max_order=3)
    assert (part.by_order, part.complete, whole.complete) == (whole.by_order[:3], False, True)


@given(landscapes, st.sampled_from(["lines", "hyperplanes"]))
def test_one_pass(landscape, moves):
    assert analysis.one_pass(landscape, moves).tied_probability == pytest.approx(
        reference.one_pass(landscape, moves)
    )


def test_one_pass_samples_the_orders_when_they_are_too_many(monkeypatch):
    landscape = rough("x".join("2" * 12), 7, missing=0, spread=0.5)
    exact = analysis.one_pass(landscape)
    monkeypatch.setattr("hposcape.analysis._one_pass.MOST_STATES", 2000)
    estimate = analysis.one_pass(landscape)
    assert (exact.exact, estimate.exact) == (True, False)
    assert estimate.tied_probability == pytest.approx(exact.tied_probability, abs=0.1)


@given(st.lists(st.floats() | st.sampled_from([0.0, -0.0, -1.0, 1.0, 1 + 2e-16, -1 - 2e-16]), min_size=1))
def test_sort_order(values):
    assert sort_order(np.array(values)).tolist() == np.argsort(values, kind="stable").tolist()
