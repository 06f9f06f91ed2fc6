"""Properties that any landscape test or measure should have. They run with or without pytest."""

from collections.abc import Callable, Sequence
from typing import Any

from hposcape.oracles.checks import conduct, invariance, truth
from hposcape.oracles.checks.check import Check
from hposcape.oracles.checks.subject import CheckFailure, Subject
from hposcape.scenarios import InputError
from hposcape.scenarios.support import check_choice

CHECKS: tuple[Check, ...] = (
    truth.check_exact_oracles,
    truth.check_covering_intervals,
    truth.check_missing_cells,
    truth.check_gentle_barrier,
    truth.check_importance_order,
    truth.check_interacting_sets,
    truth.check_ruggedness_order,
    invariance.check_axis_order,
    invariance.check_mirrored_axis,
    invariance.check_renamed_categories,
    invariance.check_shifted_and_scaled_loss,
    conduct.check_wider_intervals,
    conduct.check_repeatable,
    conduct.check_input_unchanged,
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
