"""The scenario file, and the formats of results besides CSV, which bench_readers.py has."""

import functools
import itertools

import numpy as np
import pandas as pd

from hposcape import scenarios

from .common import SHAPES, cpu_time, measured_grid

timer = cpu_time


class ScenarioFile:
    params = (list(SHAPES),)
    param_names = ("size",)

    def setup_cache(self):
        for size in SHAPES:
            measured_grid(size).save(f"{size}.h5")

    def setup(self, size):
        self.landscape = scenarios.load(f"{size}.h5")

    def time_load(self, size):
        scenarios.load(f"{size}.h5")

    def time_save(self, size):
        self.landscape.save("copy.h5", overwrite=True)

    def peakmem_load_and_save(self, size):
        self.time_save(size)

    def track_sum_of_upper_bounds(self, size):
        return float(self.landscape.upper.sum())


class Table:
    """A search of 2,560 rows in each format."""

    params = (["parquet", "xlsx", "jsonl"],)
    param_names = ("format",)

    def setup_cache(self):
        frame = pd.DataFrame(itertools.product(*[range(8)] * 3, range(5)), columns=[*"abc", "fold"])
        frame["loss"] = np.random.default_rng(0).random(len(frame))
        frame.to_parquet("search.parquet")
        frame.to_excel("search.xlsx", index=False)
        frame.to_json("search.jsonl", orient="records", lines=True)

    def setup(self, suffix):
        options = {"params": "a,b,c", "metric": "loss", "repeat": "fold", "maximize": False}
        self.read = functools.partial(scenarios.read, f"search.{suffix}", **options)
        self.reading = self.read()

    def time_read(self, suffix):
        self.read()

    def peakmem_read(self, suffix):
        self.read()

    def track_best(self, suffix):
        return self.reading.best.value


class OptunaStudy:
    """A study of 1,000 trials in memory."""

    def setup(self):
        try:
            import optuna
        except ImportError as error:
            raise NotImplementedError from error
        space = dict.fromkeys("abc", optuna.distributions.IntDistribution(0, 9))
        self.study = optuna.create_study()
        for levels in itertools.product(range(10), repeat=3):
            params = dict(zip(space, levels, strict=True))
            self.study.add_trial(
                optuna.trial.create_trial(params=params, distributions=space, value=sum(levels))
            )

    def time_read(self):
        scenarios.read(self.study)

    def peakmem_read(self):
        scenarios.read(self.study)
