import itertools

import numpy as np
import pandas as pd
import pytest

from hposcape import scenarios


@pytest.fixture
def grid():
    """Build a long table with every combination of some levels, and a seeded random column `loss`."""

    def build(**levels):
        columns = zip(*itertools.product(*levels.values()), strict=True)
        frame = pd.DataFrame(
            {name: pd.Series(cells, dtype=object) for name, cells in zip(levels, columns, strict=True)}
        )
        return frame.assign(loss=np.random.default_rng(len(frame)).integers(10**5, 10**6, len(frame)) / 10**6)

    return build


@pytest.fixture
def read(tmp_path):
    """Save a frame as CSV, and read it with `loss` to be minimized."""

    def run(frame, params, **options):
        frame.to_csv(tmp_path / "runs.csv", index=False)
        return scenarios.read(
            tmp_path / "runs.csv", params=params, **{"metric": "loss", "maximize": False} | options
        )

    return run
