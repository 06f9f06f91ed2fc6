"""Measure the size and power of the pointwise, Bonferroni and calibrated verdicts, for docs/methods.md."""

from functools import partial
from typing import Annotated

import pandas as pd
import typer

from hposcape import analysis, oracles

TESTS = {"unimodal": analysis.rejects_unimodality, "convex": analysis.rejects_convexity}
METHODS = ("pointwise", "bonferroni", "calibrated")
SHAPES = {"25": 25, "5x5u": 25, "8x8x8": 10, "100x100": 5}
"""Each grid, with its trials for each null family, noise model and number of repeats."""
DEPTHS = (3, 3.5, 4, 4.5, 5, 6, 8, 12, 16, 24, 32, 64, 128)


def size(null: str, seed: int) -> pd.DataFrame:
    """Return the false rejections of each condition."""
    tests = {method: partial(TESTS[null], method=method) for method in METHODS}
    return pd.concat(
        oracles.measure_size(
            tests, null, shapes=[shape], repeats=[2, 3, 5, 10], trials=trials, seed=seed
        ).to_frame()
        for shape, trials in SHAPES.items()
    )


def worst(frame: pd.DataFrame, by: list[str]) -> pd.Series:
    """Return each method's highest rate among the groups, each pooled over the other columns."""
    pooled = frame.groupby(["test", *by])[["rejections", "trials"]].sum()
    return (pooled.rejections / pooled.trials).groupby("test").max()


def depth_found(null: str, noise: str, seed: int) -> pd.Series:
    """Return the least of DEPTHS from which each method finds two wells 9 times in 10."""
    tests = {method: partial(TESTS[null], method=method) for method in METHODS}
    rates = oracles.measure_power(tests, depths=DEPTHS, noises=[noise], trials=100, seed=seed)
    return pd.Series({method: rates.depth_found(method) for method in METHODS})


def main(seed: Annotated[int, typer.Option(help="Seed 1 was used in development.")] = 2027) -> None:
    """Print one table for each null."""
    for null in TESTS:
        frame = size(null, seed)
        rows = {"worst family x noise": worst(frame, ["family", "noise"])}
        rows["worst family x noise x repeats"] = worst(frame, ["family", "noise", "repeats"])
        for column in ("repeats", "shape"):
            rows |= {
                f"{column} {value}, worst family": worst(part, ["family"])
                for value, part in frame.groupby(column)
            }
        rows |= {f"depth found, {noise}": depth_found(null, noise, seed) for noise in ("gaussian", "fold")}
        totals = frame.groupby("test")[["rejections", "trials"]].sum()
        rows |= {"false rejections": totals.rejections, "trials": totals.trials}
        print(null, pd.DataFrame(rows).T[list(METHODS)].round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
