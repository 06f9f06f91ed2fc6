"""Telling a row of totals from a run. ``max`` may head either; a run has its other parameters filled."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from hposcape.scenarios.readers.cells import parse_number
from hposcape.scenarios.readers.matching import as_text, matching
from hposcape.scenarios.readers.options import Options
from hposcape.scenarios.readers.roles import names_repeats
from hposcape.scenarios.support import Bools, Ints

COMMENT = r"#(\D.*)?"  # but #12 numbers a run
_NO_LEVEL = rf"(grand |sub)?totals?:?|{COMMENT}"
_AVERAGE = r"averages?:?"
_EXTREME = r"min(imum)?|max(imum)?|best|worst"
_STATISTIC = r"averages?|avg|mean|median|sum|count|(std?|standard)\.? ?dev(iation)?|std|sd|var(iance)?|\d\d%"
_LABEL = rf"{_NO_LEVEL}|(overall )?({_EXTREME}|{_STATISTIC})\.?:?"
_PREFIX = r"config[./]|params?[._]"
_SAMPLE = 200


def summary_rows(columns: Sequence[pd.Series], data: Ints, options: Options) -> Ints:
    """Return those of the rows `data` that sum up the others."""
    found = [data[:0]]
    for place, rows in _labelled(columns, data):
        empty = np.zeros((len(columns), len(columns[0])), bool)
        for gaps, cells in zip(empty, columns, strict=True):
            gaps[matching(cells, data, "")] = True
        runs = np.setdiff1d(data, rows, assume_unique=True)
        settings = [i for i, cells in enumerate(columns) if _is_setting(str(cells.name), options)]
        found.append(_summaries(columns, place, rows, runs, empty, settings))
    return np.concatenate(found)


def _labelled(columns: Sequence[pd.Series], rows: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each column with the rows that start there with a summary's word. A saved index is passed by."""
    for place, cells in enumerate(columns):
        worded = rows
        if cells.dtype != "category":
            worded = rows[~as_text(cells.iloc[rows]).str.isdecimal().to_numpy(bool)]
        if (labelled := matching(cells, worded, _LABEL)).size:
            yield place, labelled
        if str(cells.name).strip():
            rows = matching(cells, worded, "")


def _is_setting(name: str, options: Options) -> bool:
    """Tell whether a column says which configuration or repeat a row is."""
    named = {_folded(given) for given in (*options.params, *options.by, *options.repeat)}
    name = _folded(name)
    return name in named or names_repeats(name) or bool(re.match(_PREFIX, name))


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _summaries(
    columns: Sequence[pd.Series], place: int, rows: Ints, runs: Ints, empty: Bools, settings: list[int]
) -> Ints:
    """Return the summaries among `rows`, which are labelled in the column at `place`. `runs` are the rest."""
    cells, others = columns[place], [i for i in settings if i != place]
    distinct = as_text(cells.iloc[runs]).unique()
    sample = distinct[:_SAMPLE]
    numeric = 2 * sum(parse_number(cell, ",") is not None for cell in sample) > len(sample)
    holds_words = place in settings and not numeric
    has_gap = empty[:, rows].any(axis=0)
    if numeric and len(distinct) == len(runs) and (place not in settings or names_repeats(str(cells.name))):
        return rows  # the column numbers the runs
    if others:
        # A word may switch off another parameter, but not the seed. A number switches off nothing here.
        needed = [i for i in others if not holds_words or names_repeats(str(columns[i].name))]
        needed = [i for i in needed if runs.size and not empty[i, runs].any()]
        is_run = ~empty[others][:, rows].all(axis=0) & ~empty[needed][:, rows].any(axis=0)
    elif numeric:
        is_run = _is_new_extreme(columns, place, rows, runs)
    else:
        is_run = holds_words | ~has_gap
    labels = as_text(cells.iloc[rows])
    is_level = labels.isin(labels[is_run].unique()).to_numpy(bool)
    certain = matching(cells, rows[has_gap], _NO_LEVEL if holds_words else f"{_NO_LEVEL}|{_AVERAGE}")
    return np.union1d(rows[~is_level], certain)


def _is_new_extreme(columns: Sequence[pd.Series], place: int, rows: Ints, runs: Ints) -> Bools:
    """With no other parameter to go by: the level ``max`` has a result of its own, and a summary a copy."""
    is_new = np.zeros(len(rows), bool)
    for cells in (*columns[:place], *columns[place + 1 :]):
        text = as_text(cells)
        is_new |= ~text.iloc[rows].isin([*text.iloc[runs].unique(), ""]).to_numpy(bool)
    return is_new & np.isin(rows, matching(columns[place], rows, _EXTREME))
