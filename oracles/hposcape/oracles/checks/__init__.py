"""Properties that any landscape test or measure should have. They run with or without pytest."""

from collections.abc import Callable, Sequence
from typing import Any

from hposcape.oracles.checks.check import Check
from hposcape.oracles.checks.conduct import check_input_unchanged, check_repeatable, check_wider_intervals
from hposcape.oracles.checks.invariance import (
    check_axis_order,
    check_mirrored_axis,
    check_renamed_categories,
    check_shifted_and_scaled_loss,
)
from hposcape.oracles.checks.subject import CheckFailure, Subject
from hposcape.oracles.checks.truth import (
    check_covering_intervals,
    check_exact_oracles,
    check_gentle_barrier,
    check_importance_order,
    check_interacting_sets,
    check_missing_cells,
    check_ruggedness_order,
)
from hposcape.scenarios import InputError
from hposcape.scenarios.support import check_choice

CHECKS: tuple[Check, ...] = (
    check_exact_oracles,
    check_covering_intervals,
    check_missing_cells,
    check_gentle_barrier,
    check_importance_order,
    check_interacting_sets,
    check_ruggedness_order,
    check_axis_order,
    check_mirrored_axis,
    check_renamed_categories,
    check_shifted_and_scaled_loss,
    check_wider_intervals,
    check_repeatable,
    check_input_unchanged,
)


def checks_for(subject: Subject) -> list[Check]:
    """Return the checks that apply to a subject."""
    return [check for check in CHECKS if check.applies_to(subject)]


def run_checks(subject: Subject, *, seed: int = 0) -> dict[str, CheckFailure]:
    """Run every check that applies, and return the failures by the name of the check.

    Examples
    --------
    >>> list(run_checks(Subject(lambda landscape: False, "convex")))
    ['check_exact_oracles', 'check_missing_cells', 'check_gentle_barrier']
    """
    failures = {}
    for check in checks_for(subject):
        try:
            check(subject, seed=seed)
        except CheckFailure as failure:
            failures[check.name] = failure
    return failures


def parametrize_with_checks(subjects: Sequence[Subject]) -> Callable[..., Any]:
    """Make a pytest test of ``(subject, check)`` run once for each check that applies to each subject.

    Examples
    --------
    >>> @parametrize_with_checks([Subject(lambda landscape: landscape.loss.std(), "ruggedness", degree=1)])
    ... def test_my_measure(subject, check):
    ...     check(subject)
    """
    import pytest

    if not isinstance(subjects, Sequence) or not subjects:
        raise InputError(f"subjects must be a list of at least one Subject; got {subjects!r}.")
    parameters = []
    for subject in subjects:
        checks = {check.name: check for check in checks_for(subject)}
        for name in subject.expected_failures:
            check_choice(f"Each expected failure of {subject.name}", name, checks)
        for name, check in checks.items():
            reason = subject.expected_failures.get(name)
            mark = pytest.mark.xfail(
                reason is not None, reason=reason or "", raises=CheckFailure, strict=True
            )
            parameters.append(pytest.param(subject, check, marks=mark, id=f"{subject.name}-{name}"))
    return pytest.mark.parametrize(("subject", "check"), parameters)


__all__ = [
    "CHECKS",
    "CheckFailure",
    "Subject",
    "check_axis_order",
    "check_covering_intervals",
    "check_exact_oracles",
    "check_gentle_barrier",
    "check_importance_order",
    "check_input_unchanged",
    "check_interacting_sets",
    "check_mirrored_axis",
    "check_missing_cells",
    "check_renamed_categories",
    "check_repeatable",
    "check_ruggedness_order",
    "check_shifted_and_scaled_loss",
    "check_wider_intervals",
    "checks_for",
    "parametrize_with_checks",
    "run_checks",
]
