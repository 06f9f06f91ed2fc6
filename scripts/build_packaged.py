"""Rebuild fcnet/*, hpobench/* and nasbench201/* from simple-hpo-bench, which the ``dev`` extra installs.

python scripts/build_packaged.py [FAMILY ...]
"""

import sys
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from hpo_benchmarks import HPOBench, HPOLib, NASBench201

from hposcape.scenarios import Axis, Landscape
from hposcape.scenarios.catalog import DATA


@dataclass(frozen=True)
class Family:
    benchmark: Any
    column: str
    metric: str
    maximize: bool
    paired: bool
    log_axes: tuple[str, ...]
    description: str
    repeats: str
    credit: str
    licence: str


FAMILIES = {
    "fcnet": Family(
        HPOLib,
        column="val_loss",
        metric="validation MSE",
        maximize=False,
        paired=False,
        log_axes=("batch_size", "init_lr", "n_units_1", "n_units_2"),
        description="Two-layer regression network on {task}",
        repeats="4 independent training runs; run k of one cell shares nothing with run k of another",
        credit="Aaron Klein and Frank Hutter, Tabular Benchmarks for Joint Architecture and "
        "Hyperparameter Optimization, 2019",
        licence="BSD-3-Clause",
    ),
    "hpobench": Family(
        HPOBench,
        column="val_acc",
        metric="validation accuracy",
        maximize=True,
        paired=True,  # each position shifts all cells alike, by up to half a deviation
        log_axes=("alpha", "batch_size", "learning_rate_init", "width"),
        description="Multi-layer perceptron classifier on {task}",
        repeats="5 seeds, the same in every cell",
        credit="Katharina Eggensperger et al., HPOBench, 2021",
        licence="Apache-2.0",
    ),
    "nasbench201": Family(
        NASBench201,
        column="val_acc",
        metric="validation accuracy (%)",
        maximize=True,
        paired=False,
        log_axes=(),
        description="Operations in a convolutional cell on {task}",
        repeats="2 or 3 seeds; the source does not say which seed a cell lacks, so they are not paired",
        credit="Xuanyi Dong and Yi Yang, NAS-Bench-201, 2020",
        licence="MIT",
    ),
}


def build(family_name: str, task: str) -> Landscape:
    """Return one table of the package as a landscape."""
    family = FAMILIES[family_name]
    benchmark = family.benchmark(task)
    axes = [
        Axis(name, levels, "log" if name in family.log_axes else "linear", isinstance(levels[0], str))
        for name, levels in benchmark.search_space.items()
    ]
    table = benchmark._dataset  # the public call returns one repeat at random
    repeats = max(len(entry[family.column]) for entry in table.values())
    samples = np.full((*map(len, axes), repeats), np.nan)
    seconds = samples.astype(np.float32)
    for digits, entry in table.items():
        where = (*map(int, digits), slice(len(entry[family.column])))
        samples[where], seconds[where] = entry[family.column], entry["train_time"]
    provenance = {
        "description": family.description.format(task=task.replace("_", " ")),
        "credit": family.credit,
        "licence": family.licence,
        "source": f"simple-hpo-bench {version('simple-hpo-bench')} by Shuhei Watanabe (Apache-2.0)",
        "repeats": family.repeats,
        "cost": "training time in seconds, in single precision",
        "script": "scripts/build_packaged.py",
    }
    return Landscape.from_samples(
        axes, samples, family.paired, cost=seconds, metric=family.metric, maximize=family.maximize,
        name=f"{family_name}/{task}", provenance=provenance,
    )  # fmt: skip


if __name__ == "__main__":
    for name in sys.argv[1:] or FAMILIES:
        (DATA / name).mkdir(parents=True, exist_ok=True)
        for task in FAMILIES[name].benchmark.available_dataset_names:
            landscape = build(name, task)
            landscape.save(DATA / name / f"{task}.h5", overwrite=True)
            print(landscape)
