"""Reading tables: a small scikit-learn search, and a long table in the layout of aclib/xgboost.

``python tests/benchmarks/bench_readers.py big.csv`` writes the full table of 2,066,715 rows.
"""

import sys
import time
from pathlib import Path

import numpy as np

timer = time.process_time

AXES = {
    "eta": [0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9],
    "gamma": [0.0, 5.0, 10.0],
    "max_depth": [2, 6, 10],
    "min_child_weight": [1.0, 10.5, 20.0],
    "max_delta_step": [0.0, 5.0, 10.0],
    "subsample": [0.01, 0.505, 1.0],
    "colsample_bytree": [0.5, 0.75, 1.0],
    "colsample_bylevel": [0.5, 0.75, 1.0],
    "lambda": [1.0, 5.5, 10.0],
    "alpha": [0.0, 5.0, 10.0],
    "num_round": [50.0, 150.0, 250.0],
}


def write_long_table(path, varied=11):
    """Write shuffled rows of 22 columns, with 5 folds a cell. The axes past `varied` are constant."""
    import pyarrow as pa
    from pyarrow import csv

    levels = {name: values if i < varied else values[:1] for i, (name, values) in enumerate(AXES.items())}
    levels |= {"nthread": [1], "silent": [1], "objective": ["binary:logistic"], "validate_parameters": [1]}
    levels |= {"instance": [f"i{k}" for k in range(1, 6)], "timed out?": [False], "crashed?": [False]}
    shape, rng = [len(values) for values in levels.values()], np.random.default_rng(0)
    rows = int(np.prod(shape))
    columns = {"": np.arange(rows), "seed": rng.integers(100_000, size=rows)}
    for name, codes in zip(levels, np.unravel_index(rng.permutation(rows), shape), strict=True):
        columns[name] = pa.array(map(str, levels[name])).take(codes)
    columns |= {"error": rng.random(rows) / 10, "running time": rng.random(rows) * 900}
    with Path(path).open("wb") as file:
        file.write(f"{','.join(columns)}\n".encode())
        csv.write_csv(pa.table(columns), file, csv.WriteOptions(include_header=False, quoting_style="none"))


class Read:
    def setup_cache(self):
        write_long_table("long.csv", varied=9)  # 229,635 rows
        scores = np.random.default_rng(0).random((200, 5))
        lines = [
            f"{2.0 ** (i // 10)},{i % 10 or ''},{','.join(map(str, row))}" for i, row in enumerate(scores)
        ]
        header = ",".join(["param_C", "param_max_depth", *(f"split{k}_test_score" for k in range(5))])
        Path("search.csv").write_text("\n".join([header, *lines]))

    def setup(self):
        try:
            from hposcape.scenarios import read
        except ImportError as error:
            raise NotImplementedError from error
        self.read = read
        read("search.csv")

    def _long(self):
        return self.read("long.csv", params=list(AXES), metric="error", repeat="instance", maximize=False)

    def time_search(self):
        self.read("search.csv")

    def time_long_table(self):
        self._long()

    def peakmem_long_table(self):
        self._long()

    def track_best_of_long_table(self):
        return self._long().best.value


if __name__ == "__main__":
    write_long_table(sys.argv[1])
