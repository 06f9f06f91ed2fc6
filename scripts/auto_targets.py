"""Measure `auto` beside its peers, with earlier searches, and without each of its parts.

    python scripts/auto_targets.py {peers,earlier,ablation} FOLDER

These are tables of docs/measured-optimizers.md. Stored baselines are replayed, and the other runs are kept in
FOLDER, so a command resumes. Settings were chosen on the development tasks alone.
"""

import argparse
from pathlib import Path

import numpy as np
from auto_runs import Arm, Results, replayed, results_in
from side_by_side import measure, print_table, problem, resampled_means, with_interval

from hposcape import experiments, optimizers, scenarios
from hposcape.experiments.comparing.harness import anytime_log_regret
from hposcape.experiments.comparing.scoring import speedup
from hposcape.optimizers.bayes import PRESETS
from hposcape.scenarios.support import Floats

DEVELOPMENT = [
    *(f"fcnet/{task}" for task in ("protein_structure", "slice_localization")),
    *(f"hpobench/{task}" for task in ("australian", "car", "kc1", "phoneme")),
    "nasbench201/cifar10",
    *(f"svm/{task}" for task in ("breast_cancer", "digits", "modechoice", "wine")),
    "xgboost/breast_cancer",
]
"""The tables. The surrogates are those of lcbench that are in no suite, and lcbench/167181."""

CORE = [task for task in experiments.suite("core").tasks if task not in DEVELOPMENT]
HELD_OUT = {
    "`lcbench`": list(experiments.suite("continuous").tasks),
    "`core`": CORE,
    "`nmt`": scenarios.expand(["nmt/*"]),
    "`steplaw`": scenarios.expand(["steplaw/*"])[::2],
    "`nasbench-macro`": ["nasbench-macro/cifar10"],
    "`xgboost`": ["xgboost/anes96", "xgboost/diabetes"],
}
AUTO, TPE, GP = Arm("auto"), Arm("optuna:tpe"), Arm("optuna:gp")
STORED = [
    "ax", "smac:rf", "syne-tune:cqr", "hyperopt:tpe", "flaml:blendsearch", "optuna:cmaes", "optuna:nsgaii",
]  # fmt: skip
SEEDS, GP_SEEDS, RELATED_SEEDS, MISLEADING_SEEDS, STARTED_BUDGET = 20, 5, 8, 4, 40
BEST_PEERS = {"`lcbench`": "optuna:gp", "`core`": "ax", "`nmt`": "optuna:gp", "`steplaw`": "optuna:tpe"}
"""Those that end lowest in the table of `peers`."""

PARTS = {
    "8 first points, not 3 a dimension": ["points_per_dimension", "extra_points"],
    "pooled axes": ["pool_axes"],
    "the prior on length scales": ["length_scale", "axis_shape_factor", "level_power"],
    "the priors on noise and amplitude": ["noise_prior", "noise_scale", "noise_shape", "amplitude_scale"],
}


def beside(ours: list[Floats], theirs: list[Floats]) -> list[str]:
    """Return both final regrets, their difference and both median speed-ups, from each task's curves."""
    rng, steps = np.random.default_rng(0), min(ours[0].shape[-1], theirs[0].shape[-1])

    def means(each: Floats) -> Floats:
        resampled = resampled_means(each.reshape(len(each), -1), rng).reshape(-1, *each.shape[1:])
        return np.concatenate([each.mean(axis=0, keepdims=True), resampled])[..., :steps]

    mine, peer = (np.array([means(each) for each in tasks]) for tasks in (ours, theirs))
    gap = (mine - peer)[:, :, 0, -1].mean(axis=0)
    gains = np.median(speedup(np.arange(1.0, steps + 1), mine, peer), axis=0)
    return [
        *(f"{each[:, 0, 0, -1].mean():.3f}" for each in (mine, peer)),
        with_interval(gap[0], gap[1:], 3),
        *(with_interval(gain[0], gain[1:]) for gain in gains.T),
    ]


def peers_on(results: Results, tasks: list[str]) -> dict[str, list[Floats]]:
    """Return each peer's curves, from the peer that ends best to the one that ends worst."""
    stored = [Arm(name) for name in STORED if all(replayed(name, task) is not None for task in tasks)]
    found = {
        arm.optimizer: [results.curves(arm, task, GP_SEEDS if arm == GP else SEEDS) for task in tasks]
        for arm in (TPE, GP, *stored)
    }
    return dict(sorted(found.items(), key=lambda item: np.mean([each[:, 0, -1].mean() for each in item[1]])))


HEADER = ["its regret", "the other's", "difference", "speed-up", "by distinct configurations"]


def peers(results: Results) -> None:
    """Print `auto` beside each peer on the held-out tasks."""
    rows = []
    for label, tasks in HELD_OUT.items():
        ours = [results.curves(AUTO, task, SEEDS) for task in tasks]
        for name, theirs in peers_on(results, tasks).items():
            rows.append([f"{label} ({len(tasks)})", f"`{name}`", *beside(ours, theirs)])
    print_table([["tasks", "`auto` beside", *HEADER], *rows])


def earlier(results: Results) -> None:
    """Print what related earlier searches gain over each rival, and what misleading ones cost."""

    def curves(arm: Arm, tasks: list[str], seeds: int) -> list[Floats]:
        return [results.curves(arm, task, seeds)[:seeds] for task in tasks]

    for label, best in BEST_PEERS.items():
        tasks, started = HELD_OUT[label], Arm("optuna:tpe", "related", most=STARTED_BUDGET)
        related = curves(Arm("auto", "related"), tasks, RELATED_SEEDS)
        rivals = {
            f"`{best}`, the best peer": curves(Arm(best), tasks, GP_SEEDS if best == "optuna:gp" else SEEDS),
            "`auto` without them": curves(AUTO, tasks, SEEDS),
            "started `optuna:tpe`": curves(started, tasks, RELATED_SEEDS),
        }
        if label == "`lcbench`":  # a run takes over 10 seconds
            slow = started._replace(optimizer="optuna:gp")
            rivals["started `optuna:gp`, on 8 tasks"] = curves(slow, tasks[:8], 2)
        rows = [
            [label, "related", name, *beside(related[: len(each)], each)] for name, each in rivals.items()
        ]
        for change in ("shuffled", "reversed"):
            pair = (curves(arm, tasks, MISLEADING_SEEDS) for arm in (Arm("auto", change), AUTO))
            rows.append([label, change, "`auto` without them", *beside(*pair)])
        print_table([["tasks", "searches", "`auto` beside", *HEADER], *rows])
        runs = [run for task in tasks for run in results.runs(Arm("auto", "related"), task, RELATED_SEEDS)]
        print(f"A run takes {np.median([run['seconds'] for run in runs]):.2f} CPU seconds.\n", flush=True)


def ablation(folder: Path) -> None:
    """Print what each part's removal adds to the log10 regret of evaluations 25 to 50, in development."""

    def without(options: list[str]) -> Floats:
        settings = {"noisy": False} | {name: getattr(PRESETS["gp-map"], name) for name in options}
        recipe = optimizers.get("auto").configured(settings)
        runs = measure(folder, recipe, dict.fromkeys(DEVELOPMENT, 50), range(100))
        return np.array(
            [anytime_log_regret(runs[name].visited[:, 24:], problem(name).floor) for name in runs]
        )

    whole, rows = without([]), []
    for label, options in {**PARTS, "all four": [name for names in PARTS.values() for name in names]}.items():
        change, rng = without(options) - whole, np.random.default_rng(0)
        resampled = np.mean([resampled_means(row, rng) for row in change], axis=0)
        rows.append([label, with_interval(change.mean(), resampled)])
    print_table([["without", "change in log10 regret (95%)"], *rows])


def main() -> None:
    tables = {each.__name__: each for each in (peers, earlier)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=[*tables, "ablation"])
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    if given.table == "ablation":
        ablation(given.folder / "ablation")
    else:
        with results_in(given.folder) as results:
            tables[given.table](results)


if __name__ == "__main__":
    main()
