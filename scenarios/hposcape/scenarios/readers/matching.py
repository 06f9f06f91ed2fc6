"""Finding the rows of a column whose text matches a pattern."""

import numpy as np
import pandas as pd

from hposcape.scenarios.support import Ints


def matching(cells: pd.Series, rows: Ints, pattern: str) -> Ints:
    """Return those of `rows` whose cell matches a pattern, but for case and the space around it."""
    if not rows.size:
        return rows
    if cells.dtype == "category":  # each distinct cell is tried once
        values = cells.cat.categories.to_series()
        found = matching(values, np.arange(len(values)), pattern)
        return rows[np.isin(cells.cat.codes.to_numpy()[rows], found)] if found.size else rows[:0]
    text = as_text(cells.iloc[rows]).str.strip()
    return rows[text.str.match(f"(?is:{pattern})$").to_numpy(bool)]


def as_text(cells: pd.Series) -> pd.Series:
    """Return the cells as text. An empty one is ``""``."""
    return cells.astype("string[pyarrow]").fillna("")
