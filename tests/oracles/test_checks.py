"""Every check has a broken subject that it catches, and says so in a way that can be acted on."""

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest

from hposcape import oracles
from hposcape.oracles import CheckFailure, Subject, reference
from hposcape.scenarios import InputError, Landscape


def rejects(landscape):
    return reference.unreachable(landscape).any()


def by_the_means(landscape):
    return rejects(Landscape.from_bounds(landscape.axes, landscape.loss, landscape.loss))


def by_one_step(landscape):
    """Look along the first axis for a cell that is surely above both of its neighbours."""
    return np.any(landscape.lower[1:-1] > np.maximum(landscape.upper[:-2], landscape.upper[2:]))


def ranges(landscape):
    """The range of each axis's marginal means, in the units of the loss."""
    others = (tuple(set(range(len(landscape.axes))) - {i}) for i in range(len(landscape.axes)))
    return {
        name: np.ptp(landscape.loss.mean(axis=o)) for name, o in zip(landscape.names, others, strict=True)
    }


def all_pairs(landscape):
    return dict.fromkeys(itertools.combinations(landscape.names, 2), 1.0)


def overwrites(landscape):
    landscape.loss.flags.writeable = True
    landscape.loss[...] -= 1
    return 0.0


CALLS = itertools.count()
BROKEN = [
    ("check_exact_oracles", lambda landscape: None, "unimodal", "is wrong"),
    ("check_covering_intervals", by_the_means, "unimodal", "fits inside the bounds"),
    ("check_missing_cells", lambda x: not x.measured.all(), "convex", "rejects a true null"),
    ("check_missing_cells", lambda x: x.measured.all() and rejects(x), "unimodal", "misses a barrier"),
    ("check_gentle_barrier", by_one_step, "unimodal", "no single step"),
    (
        "check_importance_order",
        lambda x: {k: v + 0.01 for k, v in ranges(x).items()},
        "importance",
        "misjudges",
    ),
    ("check_interacting_sets", all_pairs, "interaction", "invents"),
    ("check_interacting_sets", lambda x: {}, "interaction", "misses"),
    ("check_ruggedness_order", lambda x: np.ptp(x.loss).round(), "ruggedness", "no rougher"),
    ("check_axis_order", by_one_step, "unimodal", "moving the first axis"),
    ("check_mirrored_axis", lambda x: np.mean(np.diff(x.loss.ravel()) > 0), "ruggedness", "mirroring"),
    ("check_renamed_categories", by_one_step, "unimodal", "renaming"),
    ("check_shifted_and_scaled_loss", lambda x: x.loss.std() / x.loss.mean(), "ruggedness", "subtracting"),
    ("check_shifted_and_scaled_loss", ranges, "importance", "multiplying"),
    ("check_wider_intervals", lambda x: x.lower.argmin() != x.upper.argmin(), "unimodal", "widened"),
    ("check_repeatable", lambda x: next(CALLS) % 3 == 0, "convex", "second time"),
    ("check_input_unchanged", overwrites, "ruggedness", "new loss"),
]


@pytest.mark.parametrize(("name", "function", "kind", "message"), BROKEN, ids=[row[0] for row in BROKEN])
def test_a_broken_subject_is_caught(name, function, kind, message):
    with pytest.raises(CheckFailure, match=message) as caught:
        getattr(oracles, name)(Subject(function, kind), seed=2)
    text = str(pickle.loads(pickle.dumps(caught.value)))
    assert all(part in text for part in ("observed:", "expected:", "input:", f"{name}(subject, seed=2)"))
    assert isinstance(caught.value.landscape, Landscape)


def test_every_check_has_a_broken_subject():
    assert {row[0] for row in BROKEN} == {check.name for check in oracles.CHECKS}


def test_the_input_in_a_message_is_the_one_that_failed():
    failure = oracles.run_checks(Subject(lambda x: x.loss.mean(), "ruggedness"))[
        "check_shifted_and_scaled_loss"
    ]
    call = str(failure).partition("input:")[2].partition(", after")[0]
    assert np.array_equal(eval(call).samples - 1e5, failure.landscape.samples)


@oracles.parametrize_with_checks(
    [
        Subject(ranges, "importance", degree=1),
        Subject(
            ranges, "importance", name="unit", expected_failures={"check_shifted_and_scaled_loss": "a range"}
        ),
        Subject(lambda x: len(x.samples) and rejects(x), "unimodal", name="samples", needs_samples=True),
    ]
)
def test_the_options_of_a_subject(subject, check):
    check(subject)


def test_an_exception_is_reported_with_its_input():
    with pytest.raises(CheckFailure, match=r"(?s)AttributeError.*flat\('3'.*needs_samples=True") as caught:
        oracles.check_exact_oracles(Subject(lambda x: x.samples.std() > 1, "unimodal"))
    assert isinstance(caught.value.__cause__, AttributeError)


def test_a_subject_cannot_read_the_truth():
    seen = set()
    oracles.check_repeatable(Subject(lambda x: seen.add((x.name, len(x.provenance))), "convex"))
    assert seen == {("", 0)}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Subject(rejects, "unimodality"), "Did you mean 'unimodal'"),
        (lambda: Subject("convex", rejects), "needs a function"),
        (lambda: oracles.check_axis_order(rejects), "takes a Subject"),
        (lambda: oracles.check_wider_intervals(Subject(ranges, "importance")), "kind unimodal or convex"),
        (lambda: oracles.check_repeatable(Subject(lambda x: 0.03, "convex")), "For a p-value"),
        (lambda: oracles.check_repeatable(Subject(lambda x: [1.0], "importance")), "must return a dict"),
        (lambda: oracles.check_repeatable(Subject(lambda x: {0: 1.0}, "importance")), "must be one of x0"),
        (lambda: oracles.check_repeatable(Subject(lambda x: "high", "ruggedness")), "must give numbers"),
        (lambda: oracles.parametrize_with_checks([]), "at least one"),
        (
            lambda: oracles.parametrize_with_checks([Subject(len, "modes", expected_failures={"a": ""})]),
            "'a'",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_checks_need_neither_pytest_nor_hypothesis():
    code = (
        "import sys; sys.modules.update(pytest=None, hypothesis=None, pandas=None, numba=None)\n"
        "from hposcape import oracles\n"
        "assert oracles.run_checks(oracles.Subject(lambda landscape: True, 'convex'))\n"
        "assert not oracles.validate(lambda landscape: True, 'convex', noises=['fold'], trials=1).passed"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
