"""Telling the header and the data from the titles, remarks and blank rows that people put around them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hposcape.scenarios.readers.table import Table
from hposcape.scenarios.readers.wording import counted, listed
from hposcape.scenarios.support import Bools, InputError

_SUMMARY = re.compile(r"(grand |sub)?totals?:?|averages?:?|#.*", re.IGNORECASE | re.DOTALL)


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """Return the first row that names every column in common use. A saved index needs no name."""
    filled = [{i for i, cell in enumerate(row) if cell.strip()} for row in rows]
    several = [columns for columns in filled if len(columns) > 1]
    uses = Counter(column for columns in several for column in columns)
    common = sorted(column for column, count in uses.items() if 2 * count > len(several))
    for position, columns in enumerate(filled):
        remark = bool(columns) and rows[position][0].startswith("# ") and position + 1 < len(rows)
        if len(columns) > 1 and columns.issuperset(common[1:]) and not remark:
            return position
    raise InputError("There is no header row that names at least two columns.")


def without_remarks(frame: pd.DataFrame, name: str) -> Table:
    """Return the table without blank rows, repeated headers, totals, and rows that hold only a remark."""
    width = frame.shape[1]
    filled, header = np.zeros(len(frame), np.int32), np.ones(len(frame), bool)
    for i, column in enumerate(frame.columns):
        cells = frame.iloc[:, i]
        filled += _test(cells, r"\s*", invert=True)
        if header.any():
            header &= _test(cells, rf"\ufeff?\s*{re.escape(str(column).strip())}\s*")
    first = frame.iloc[:, 0]
    text = ~_test(first, r"[\d\s.,eE+-]*")
    totals = text & (filled < width) & _test(first, _SUMMARY.pattern)
    remarks = (text & (filled == 1) & (width > 2)) | totals
    kept = (filled > 0) & ~header & ~remarks
    quoted = listed(first[remarks].tolist(), 5)
    notes = [f"{counted(int(remarks.sum()), 'row')} of remarks or totals: {quoted}"] if remarks.any() else []
    return Table(frame if kept.all() else frame[kept], name, notes)


def _test(cells: pd.Series, pattern: str, *, invert: bool = False) -> Bools:
    """Return which cells match a pattern, trying each distinct cell once."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        found = _test(cells.cat.categories.to_series(), pattern, invert=invert)
        return found[cells.cat.codes.to_numpy()]
    text = cells.astype("string[pyarrow]").fillna("")
    matches = text.str.fullmatch(pattern.replace(r"\ufeff", "\ufeff"), case=False).to_numpy(bool)
    return ~matches if invert else matches
