"""The sentences and tables of a comparison's report, which the terminal and the page share."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from hposcape.experiments.comparing.result import Comparison
from hposcape.experiments.comparing.scoring import SOLVED, Score
from hposcape.experiments.comparing.statistics import RankTests
from hposcape.experiments.comparing.verdicts import Verdicts
from hposcape.report.plain import Table, counted_runs
from hposcape.scenarios.support.text import counted

NAMED_COLUMNS = 5
_VERDICT_COLUMNS = ("uni-modality", "convexity", "rank FDC", "rank main effects")
LEGEND = (
    "Regret is the true loss of the recommendation above the optimum: as a share of (median - best), or on a "
    "function as it is. Visited: that of the best configuration visited. Anytime: the mean log10 regret over "
    f"the budget. Solved: the share of runs that end with a regret of at most {SOLVED}. Distinct: different "
    "configurations in a run. Speed-up: over random search, and in brackets if repeated evaluations are free."
)


def number(value: float | None, form: str = ".3g") -> str:
    """Format a figure, with a dash for one that does not exist."""
    return "-" if value is None or not math.isfinite(value) else format(value, form)


def _span(low: float, high: float, form: str) -> str:
    return "-" if math.isnan(low) else f"{low:{form}} to {high:{form}}"


def setup(result: Comparison) -> str:
    """Say what was run."""
    budget = result.budget
    limits = [counted(budget.evaluations, "evaluation")] if budget.evaluations else []
    if budget.seconds:
        own = "counted" if budget.own_time else "not counted"
        limits.append(f"{budget.seconds:,g} simulated seconds (the optimizer's own time {own})")
    workers = f" on {budget.workers} simulated workers" if budget.workers > 1 else ""
    suite = f"The suite {result.suite}: " if result.suite else ""
    fewer = "up to " * any(score.seeds < result.seeds for score in result.optimizers.values())
    return (
        f"{suite}{counted(len(result.optimizers), 'optimizer')} x "
        f"{counted(len(result.scenarios), 'scenario')} x "
        f"{fewer}{counted(result.seeds, 'seed')}, each run with {' or '.join(limits)}{workers}. "
        f"{counted_runs(result.runs, result.executed)}, ranked by {result.rank_by} regret."
    )


def score_table(scores: Mapping[str, Score], baselines: Collection[str]) -> Table:
    """Return a row for each optimizer. Seeds and failures have a column where the rows differ in them."""
    rows = [
        {
            "optimizer": name,
            "seeds": str(score.seeds),
            "rank": number(score.mean_rank, ".2f"),
            "regret": number(score.final_regret),
            "95% interval": _span(*score.final_regret_interval, ".3g"),
            "visited": number(score.visited_regret),
            "anytime": number(score.anytime_log_regret, ".2f"),
            "solved": number(score.solved_share, ".0%"),
            "distinct": number(score.distinct, ",.0f"),
            "speed-up": "-"
            if math.isnan(score.speedup)
            else f"{score.speedup:.2f} ({score.distinct_speedup:.2f})",
            "CPU s": number(score.cpu_seconds, ".3f") + "*" * (name in baselines),
            "failed": str(score.failed),
        }
        for name, score in scores.items()
    ]
    needless = {
        "seeds": len({row["seeds"] for row in rows}) == 1,
        "failed": all(row["failed"] == "0" for row in rows),
    }
    header = [column for column in rows[0] if not needless.get(column)]
    return [header, *([row[column] for column in header] for row in rows)]


def standings(result: Comparison) -> list[str]:
    """Say where each optimizer that was run stands among the baselines, and what the tests show of it."""
    return [
        f"{name} is number {place} of {len(result.optimizers)}. By the tests over this suite's runs, it is "
        f"{_differences(name, result.suite_tests)}. By the tests over its scenarios, which speak for others "
        f"like them, it is {_differences(name, result.tests)}."
        for place, name in enumerate(result.optimizers, 1)
        if result.baselines and name not in result.baselines
    ]


def _differences(name: str, tests: RankTests | None) -> str:
    wins = beaten(tests)
    sides = {"better": wins.get(name), "worse": [other for other, losers in wins.items() if name in losers]}
    found = [f"{side} than {', '.join(others)}" for side, others in sides.items() if others]
    return "; and ".join(found) or "not told apart from any"


def baseline_note(result: Comparison) -> str:
    """Say what the mark on a CPU time means, if there is one."""
    named = {one for each in result.baselines.values() for one in each.machine.split("; ")}
    machines = "; ".join(sorted(named))
    return machines and f"* A stored baseline. Its CPU time is from another machine: {machines}."


def baseline_table(result: Comparison) -> Table:
    """Return the versions with which each baseline was run."""
    return [["baseline", "run with"]] + [
        [name, ", ".join(" ".join(pair) for pair in each.versions.items()) or "hposcape"]
        for name, each in result.baselines.items()
    ]


def scenario_label(result: Comparison, name: str) -> str:
    """Return a scenario's name, which says so if it is a surrogate."""
    return name + " (surrogate)" * result.scenarios[name].surrogate


def placed(table: Table) -> Table:
    """Put each row's place before its name."""
    return [[f"{place or '#':>2} {name}", *rest] for place, (name, *rest) in enumerate(table)]


def curve_table(result: Comparison) -> Table:
    """Return the mean log10 regret, with its band, at a few points of the budget."""
    steps = result.steps
    marks = np.unique(np.searchsorted(steps, steps[-1] * np.array([0.1, 0.25, 0.5, 1.0])))
    rows = [["optimizer", *(f"after {steps[i]:,g}" for i in marks)]]
    for name, score in result.optimizers.items():
        bands = np.log10(score.curve[:, marks].T)
        cells = [f"{number(mid, '.2f')} ({_span(low, high, '.2f')})" for mid, low, high in bands]
        rows.append([name, *cells])
    return rows


def scenario_table(result: Comparison, named: int = NAMED_COLUMNS) -> Table:
    """Return each scenario's verdicts, and the optimizers' mean ranks. More than `named` go by place."""
    names = list(result.optimizers)
    heads = names if len(names) <= named else [f"#{place}" for place in range(1, len(names) + 1)]
    analyzed = any(part.verdicts for part in result.scenarios.values())
    rows = [["scenario", *(_VERDICT_COLUMNS if analyzed else ()), *heads]]
    for scenario, part in result.scenarios.items():
        verdicts = _verdict_cells(part.verdicts or Verdicts()) if analyzed else []
        rows.append(
            [
                scenario_label(result, scenario),
                *verdicts,
                *(f"{part.optimizers[name].mean_rank:.1f}" for name in names),
            ]
        )
    return rows


def _verdict_cells(found: Verdicts) -> list[str]:
    figures = number(found.rank_fdc, ".2f"), number(found.rank_main_effects, ".0%")
    return [found.unimodality or "-", found.convexity or "-", *figures]


def friedman_sentence(result: Comparison) -> str:
    """Say what was tested, and what the tests can speak for."""
    tests = result.tests
    assert tests is not None
    these = "this scenario" if len(result.scenarios) == 1 else "these scenarios"
    reach = "scenarios like these" if tests.block == "scenario" else f"{these} alone"
    block = "scenario" if tests.block == "scenario" else "paired run"
    different = sum(pair.different for pair in tests.pairs)
    pairing = "Each pair is ranked and tested on the seeds that both have. "
    families = "The pairs of two baselines are corrected apart from the rest. "
    unequal = len({score.seeds for score in result.optimizers.values()}) > 1
    return (
        f"Friedman test over {counted(tests.blocks, block)}: p = {tests.friedman_p_value:.2g}. "
        f"Pairs that differ by Wilcoxon tests with Holm's correction at {tests.alpha:.0%}: "
        f"{different} of {len(tests.pairs)}. {pairing * unequal}"
        f"{families * (1 < len(result.baselines) < len(result.optimizers))}The tests speak for {reach}."
    )


def beaten(tests: RankTests | None) -> dict[str, list[str]]:
    """Return, for each optimizer that is significantly better than some, which those are."""
    wins: dict[str, list[str]] = {}
    for pair in tests.pairs if tests else ():
        if pair.different:
            wins.setdefault(pair.better, []).append(pair.worse)
    return wins


def pair_table(result: Comparison) -> Table:
    """Return a row for each pair of optimizers."""
    rows = [["ahead", "behind", "wins", "losses", "p", "Holm p", "differ"]]
    for pair in result.tests.pairs if result.tests else ():
        figures = str(pair.wins), str(pair.losses), f"{pair.p_value:.2g}", f"{pair.p_holm:.2g}"
        rows.append([pair.better, pair.worse, *figures, "yes" if pair.different else "no"])
    return rows


def failure_sentences(result: Comparison) -> list[str]:
    """Say which runs failed, and why the first of each kind did."""
    return [
        f"{each.optimizer}: {counted(each.runs, 'run')} failed ({each.kind}), "
        f"first on {each.scenario} with seed {each.seed}: {each.error}"
        for each in result.failures
    ]
