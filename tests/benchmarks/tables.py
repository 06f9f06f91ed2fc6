"""Users' results, for the benchmarks of the readers and for scripts/feature_targets.py."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv


def long_table(shape, repeats=5):
    """Return shuffled rows, one a fold, with the bookkeeping columns of aclib/xgboost around them."""
    levels = {f"x{i}": np.arange(1, length + 1) * (0.25 if i % 2 else 2) for i, length in enumerate(shape)}
    levels |= {"nthread": [1], "silent": [1], "objective": ["binary:logistic"], "validate_parameters": [1]}
    levels |= {"instance": [f"i{k}" for k in range(repeats)], "timed out?": [False], "crashed?": [False]}
    sizes, rng = list(map(len, levels.values())), np.random.default_rng(0)
    rows = int(np.prod(sizes))
    columns = {"number": np.arange(rows), "seed": rng.integers(100_000, size=rows)}
    for name, codes in zip(levels, np.unravel_index(rng.permutation(rows), sizes), strict=True):
        columns[name] = pa.array(levels[name]).take(codes)
    columns |= {"error": rng.random(rows) / 10, "running time": rng.random(rows) * 900}
    return pa.table(columns).to_pandas()


def long_options(axes):
    """Return the options of `read` for a `long_table`."""
    params = ",".join(f"x{i}" for i in range(axes))
    return {"params": params, "metric": "error", "repeat": "instance", "maximize": False}


def random_search(trials):
    """Return Optuna's data frame of a random search with 6 real, 2 whole and 1 categorical parameter."""
    rng = np.random.default_rng(0)
    columns = {"number": np.arange(trials), "value": rng.random(trials)}
    columns |= {f"params_x{i}": 10 ** rng.uniform(-4, 0, trials) for i in range(6)}
    columns |= {f"params_n{i}": rng.integers(1, 500, trials) for i in range(2)}
    return pd.DataFrame(columns | {"params_kind": rng.choice(list("abc"), trials), "state": "COMPLETE"})


def cv_results(shape, splits=5):
    """Return the table of a scikit-learn grid search, whose last parameter has the level None."""
    levels = [[2.0**k for k in range(length)] for length in shape]
    levels[-1][-1] = None
    cells = [{f"x{i}": x for i, x in enumerate(cell)} for cell in itertools.product(*levels)]
    scores = np.random.default_rng(0).random((splits + 1, len(cells)))
    columns = {f"split{k}_test_score": scores[k] for k in range(splits)} | {"mean_fit_time": scores[-1]}
    return pd.DataFrame(cells).add_prefix("param_").assign(params=list(map(str, cells)), **columns)


def optuna_study(shape, storage=None):
    """Return a study that has tried every cell."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space = {f"x{i}": optuna.distributions.IntDistribution(0, length - 1) for i, length in enumerate(shape)}
    study = optuna.create_study(storage=storage)
    for cell in np.ndindex(shape):
        params = dict(zip(space, cell, strict=True))
        study.add_trial(optuna.trial.create_trial(params=params, distributions=space, value=sum(cell)))
    return study


def save(frame, path):
    """Write a table in the format of the path's suffix, and return the path."""
    match str(path).rpartition(".")[2]:
        case "parquet":
            frame.to_parquet(path)
        case "xlsx":
            frame.to_excel(path, index=False)
        case "jsonl":
            frame.to_json(path, orient="records", lines=True, double_precision=15)
        case _ if "params" in frame:
            frame.to_csv(path)
        case _:  # ten times as fast, but it cannot quote only where that is needed
            with Path(path).open("wb") as file:
                file.write(f"{','.join(frame)}\n".encode())
                options = csv.WriteOptions(include_header=False, quoting_style="none")
                csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), file, options)
    return path
