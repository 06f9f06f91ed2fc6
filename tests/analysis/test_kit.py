"""Every method of the analysis passes the checks that users run on theirs."""

from functools import partial
from itertools import combinations

import pytest

from hposcape import analysis, oracles
from hposcape.oracles import Subject

TESTS = {"unimodal": analysis.rejects_unimodality, "convex": analysis.rejects_convexity}


def by_set(method):
    def shares(landscape):
        result = method(landscape)
        names = [axis.name for axis in landscape.axes if len(axis) > 1]
        sets = (chosen for order in range(len(names)) for chosen in combinations(names, order + 1))
        return {chosen: result.share(*chosen) for chosen in sets}

    return shares


SUBJECTS = [
    *(
        Subject(partial(test, method=method), null, name=f"{null}-{method}")
        for null, test in TESTS.items()
        for method in ("calibrated", "bonferroni")
    ),
    Subject(analysis.unimodality, "unimodal"),
    Subject(analysis.convexity, "convex"),
    Subject(lambda x: analysis.unreachable(x).any(), "unimodal", name="unreachable"),
    Subject(lambda x: len(analysis.modes(x).modes), "modes", name="modes"),
    Subject(lambda x: -analysis.fdc(x).pearson, "ruggedness", name="pearson"),
    Subject(lambda x: -analysis.fdc(x).spearman, "ruggedness", name="spearman"),
    Subject(by_set(analysis.fanova), "variance_shares", name="fanova"),
    Subject(lambda x: analysis.fanova(x).main, "importance", name="main"),
    Subject(lambda x: analysis.fanova(x).total, "importance", name="total"),
    Subject(by_set(analysis.partials), "interaction", name="partials"),
    Subject(lambda x: analysis.one_pass(x).tied_probability, "one_pass", name="one_pass"),
]


@oracles.parametrize_with_checks(SUBJECTS)
def test_our_methods(subject, check):
    check(subject)


@pytest.mark.parametrize("null", TESTS)
def test_our_verdicts_are_valid(null):
    result = oracles.validate(TESTS[null], null, trials=2)
    assert result.passed, result.failure
