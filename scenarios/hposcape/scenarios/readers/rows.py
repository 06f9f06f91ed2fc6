"""Telling the header and the data from the titles, remarks and blank rows that people put around them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hposcape.scenarios.readers.cells import parse_number
from hposcape.scenarios.readers.table import Table
from hposcape.scenarios.readers.wording import counted, listed
from hposcape.scenarios.support import InputError, Ints

_COMMENT = r"#(\D.*)?"  # but #12 numbers a run
_SUMMARY = rf"(grand |sub)?totals?:?|averages?:?|{_COMMENT}"
_WORDS = r".*[^\d\s.,e+-].*"


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """Return the first row that names the columns in common use. A saved index or a remark needs no name."""
    filled = [{i for i, cell in enumerate(row) if cell.strip()} for row in rows]
    several = [columns for columns in filled if len(columns) > 1]
    uses = Counter(column for columns in several for column in columns)
    common = sorted(column for column, count in uses.items() if 2 * count > len(several))
    for position, (row, columns) in enumerate(zip(rows, filled, strict=True)):
        if len(columns) < 2 or (row[0].startswith("# ") and not _has_data(rows[position + 1 : position + 2])):
            continue
        wide = len(row) > max(common, default=0) and 4 * len(columns.intersection(common)) >= 3 * len(common)
        if wide or columns.issuperset(common[1:]):
            return position
    raise InputError("There is no header row that names at least two columns.")


def check_names_every_column(rows: Sequence[Sequence[str]], position: int) -> None:
    """Refuse a row of data that passed for the header, because the row above it is one name short."""
    above, header = rows[position - 1] if position else [], rows[position]
    if len(above) != len(header) - 1 or not all(above) or _has_data([above]) or not _has_data([header]):
        return
    if len({tuple(_has_data([[cell]]) for cell in row) for row in rows[position : position + 2]}) == 1:
        raise InputError(
            f"The rows have {len(header)} cells, but the header has {len(above)}. If they start with row "
            "names, as R writes them, give that column a name too."
        )


def _has_data(rows: Sequence[Sequence[Any]]) -> bool:
    cells = [str(cell) for row in rows if row and not re.fullmatch(_COMMENT, str(row[0])) for cell in row]
    return any(parse_number(cell, ",") is not None for cell in cells)


def _has_units(frame: pd.DataFrame) -> bool:
    """Tell whether the first row goes with the header: it has no number, and nothing that the others have."""
    first, *rest = frame.iloc[:200].astype(str).to_numpy().tolist() or [[]]
    recurs = any(cell.strip() and any(cell == row[i] for row in rest) for i, cell in enumerate(first))
    over_numbers = [
        cell for i, cell in enumerate(first) if cell.strip() and _has_data([r[i:][:1] for r in rest[:3]])
    ]
    return len(over_numbers) > (len(first) == 2) and not recurs and not _has_data([first])


def without_remarks(frame: pd.DataFrame, name: str, left_out: Sequence[str] = ()) -> Table:
    """Return the table without blank rows, repeated headers, units, totals and remarks."""
    columns = [frame.iloc[:, i] for i in range(frame.shape[1])]
    every: Ints = np.arange(len(frame))
    bare = headers = every
    # Each column is tried only on the rows that the columns before it left in doubt, the cheapest first.
    for cells in sorted(columns[1:], key=lambda cells: cells.dtype != "category"):
        bare = _matching(cells, bare, "")
        headers = _matching(cells, headers, re.escape(str(cells.name).strip()))
    first = columns[0]
    blank = _matching(first, bare, "")
    remarks = _matching(first, bare if len(columns) > 2 else bare[:0], _WORDS)
    worded = (
        every if first.dtype == "category" else np.flatnonzero(~_text(first).str.isdecimal().to_numpy(bool))
    )
    for cells in columns[1:] if (totals := _matching(first, worded, _SUMMARY)).size else []:
        remarks = np.union1d(remarks, _matching(cells, totals, ""))
    remarks = np.union1d(remarks, [0]) if _has_units(frame) else remarks
    kept = np.ones(len(frame), bool)
    kept[np.concatenate([blank, headers, remarks])] = False
    quoted = listed(first.iloc[remarks].tolist(), 5)
    notes = [f"{counted(len(remarks), 'row')} of remarks, units or totals: {quoted}"] if remarks.size else []
    return Table(frame if kept.all() else frame[kept], name, [*left_out, *notes])


def _matching(cells: pd.Series, rows: Ints, pattern: str) -> Ints:
    """Return those of `rows` whose cell matches a pattern, but for case and the space around it."""
    if not rows.size:
        return rows
    if cells.dtype == "category":  # each distinct cell is tried once
        values = cells.cat.categories.to_series()
        found = _matching(values, np.arange(len(values)), pattern)
        return rows[np.isin(cells.cat.codes.to_numpy()[rows], found)] if found.size else rows[:0]
    text = _text(cells.iloc[rows]).str.strip()
    return rows[text.str.match(f"(?is:{pattern})$").to_numpy(bool)]


def _text(cells: pd.Series) -> pd.Series:
    return cells.astype("string[pyarrow]").fillna("")
