"""Checks that compare a subject's answers with the truth of an oracle."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from hposcape.oracles import families
from hposcape.oracles.checks.cases import exact_cases, known_oracles
from hposcape.oracles.checks.check import check
from hposcape.oracles.checks.subject import TESTS, TOLERANCE, Answer, Case, Subject, agree
from hposcape.oracles.grids import generator
from hposcape.oracles.oracle import Oracle, Truth
from hposcape.scenarios import Landscape


@check((*TESTS, "modes", "variance_shares", "one_pass"))
def check_exact_oracles(subject: Subject, seed: int) -> None:
    """The answer is the truth on every family without noise."""
    for oracle, call in known_oracles(seed):
        expected = _true_answer(subject.kind, oracle.truth)
        for case in exact_cases(subject, oracle, call) if expected is not None else ():
            observed = subject.on(case)
            if not agree(bool(observed) if subject.kind in TESTS else observed, expected):
                raise case.failure("is wrong on an exact oracle", observed, expected)


def _true_answer(kind: str, truth: Truth) -> Answer:
    if kind in TESTS:
        return None if getattr(truth, kind) is None else not getattr(truth, kind)
    if kind == "modes":
        return None if truth.modes is None else float(len(truth.modes))
    return truth.one_pass if kind == "one_pass" else truth.variance_shares or None


def _nulls(subject: Subject, seed: int) -> Iterator[tuple[Oracle, str]]:
    return ((oracle, call) for oracle, call in known_oracles(seed) if getattr(oracle.truth, subject.kind))


@check(TESTS, needs_bounds=True)
def check_covering_intervals(subject: Subject, seed: int) -> None:
    """A true null is not rejected from bounds that all contain the true loss, however lopsided they are."""
    rng = generator(seed, "cover")
    for oracle, call in _nulls(subject, seed):
        size = (2, *oracle.loss.shape)
        below, above = rng.exponential(0.5, size) * rng.integers(2, size=size)
        landscape = Landscape.from_bounds(oracle.axes, oracle.loss - below, oracle.loss + above)
        case = Case(landscape, f"{call} with random bounds around its loss")
        if subject.on(case):
            raise case.failure("rejects a null that fits inside the bounds", True, False)


@check(TESTS)
def check_missing_cells(subject: Subject, seed: int) -> None:
    """A cell that was not measured causes no rejection, and hides no barrier that lies elsewhere."""
    rng = generator(seed, "missing")
    for oracle, call in _nulls(subject, seed):
        missing = (rng.permutation(oracle.loss.size) <= oracle.loss.size // 5).reshape(oracle.loss.shape)
        for case in exact_cases(subject, oracle, call, missing):
            if subject.on(case):
                raise case.failure("rejects a true null when cells are missing", True, False)
    oracle = families.wells("12", seed=seed)  # two wells an even number of levels apart cannot take both ends
    first, last = np.flatnonzero(oracle.loss == 0)
    outside = (np.arange(12) < first) | (np.arange(12) > last)
    for case in exact_cases(subject, oracle, f"oracles.wells('12', seed={seed})", outside):
        if not (observed := subject.on(case)):
            raise case.failure("misses a barrier when other cells are missing", observed, True)


@check(TESTS, needs_bounds=True)
def check_gentle_barrier(subject: Subject, seed: int) -> None:
    """A barrier that is higher than the bounds are wide is found, though all neighbours' bounds overlap."""
    oracle = families.rastrigin("25", ripples=1, seed=seed)
    half = 0.4 * (oracle.truth.barrier or 0.0)
    landscape = Landscape.from_bounds(oracle.axes, oracle.loss - half, oracle.loss + half)
    case = Case(landscape, f"oracles.rastrigin('25', ripples=1, seed={seed}), give or take {half:.3g}")
    if not (observed := subject.on(case)):
        raise case.failure("misses a barrier that no single step shows", observed, True)


@check(["importance"])
def check_importance_order(subject: Subject, seed: int) -> None:
    """An axis with 95% of the variance matters more than one with 5%, and one with no effect not at all."""
    for shape in ("3x3x3", "5ux3cx4l"):
        for major, minor, inert in permutations([("x0",), ("x1",), ("x2",)]):
            shares: dict[tuple[str, ...], float] = {major: 0.95, minor: 0.05}
            call = f"oracles.spectrum({shape!r}, shares={shares}, seed={seed})"
            for case in exact_cases(subject, families.spectrum(shape, shares=shares, seed=seed), call):
                observed = subject.on(case)
                assert isinstance(observed, dict)
                most, less, none = (observed.get(axis, 0.0) for axis in (major, minor, inert))
                if not most > less > TOLERANCE >= abs(none):
                    raise case.failure("misjudges the axes", observed, f"{major} > {minor} > {inert} = 0")


@check(["interaction"])
def check_interacting_sets(subject: Subject, seed: int) -> None:
    """Pairs that interact are found, as are larger sets if they are reported, and no other set is named."""
    for oracle, call in known_oracles(seed):
        shares = oracle.truth.variance_shares or {}
        for case in exact_cases(subject, oracle, call) if shares else ():
            observed = subject.on(case)
            assert isinstance(observed, dict)
            for axes in (axes for axes in observed | shares if len(axes) > 1):
                found = not abs(observed.get(axes, 0.0)) <= TOLERANCE
                if found and not any(set(axes) <= set(other) for other in shares):
                    raise case.failure(f"invents an interaction of {axes}", observed[axes], 0)
                if not found and shares.get(axes, 0.0) > 0.01 and (len(axes) == 2 or axes in observed):
                    raise case.failure(f"misses the interaction of {axes}", observed.get(axes), "not 0")


@check(["ruggedness"])
def check_ruggedness_order(subject: Subject, seed: int) -> None:
    """Ripples and pure noise are more rugged than a plane, in the mean over five draws."""

    def mean(family: str, shape: str) -> tuple[float, Case]:
        cases = [
            case
            for k in range(5 * seed, 5 * seed + 5)
            for case in exact_cases(
                subject, families.FAMILIES[family](shape, seed=k), f"oracles.{family}({shape!r}, seed={k})"
            )
        ]
        return float(np.mean(np.array([subject.on(case) for case in cases], dtype=float))), cases[0]

    for shape in ("9", "9x9"):
        smooth, _ = mean("linear", shape)
        for family in ("rastrigin", "pure_noise"):
            rough, case = mean(family, shape)
            if not rough > smooth:
                raise case.failure(f"takes {family} for no rougher than a plane", rough, f"above {smooth}")
