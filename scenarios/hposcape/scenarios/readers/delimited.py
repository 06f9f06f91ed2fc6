"""CSV and TSV. The first rows settle the separator and the header; Arrow reads the rest as text."""

import csv
import io
import itertools
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from hposcape.scenarios.readers.rows import find_header
from hposcape.scenarios.readers.wording import show
from hposcape.scenarios.support import InputError

_HEAD_CHARACTERS = 1 << 20
_HEAD_ROWS = 200
_FEW = pa.dictionary(pa.int32(), pa.string())


def read_delimited(path: Path, encoding: str) -> pd.DataFrame:
    """Return the cells under the header as text."""
    with path.open(encoding=encoding, newline="") as file:
        head = file.read(_HEAD_CHARACTERS)
    if "\0" in head:
        raise UnicodeError
    separator = max("\t;,|", key=lambda candidate: _regularity(head, candidate))
    rows, ends = _first_rows(head, separator)
    header = find_header(rows)
    names = rows[header]
    if header + 1 == len(rows):
        return pd.DataFrame(columns=names)
    keys = [str(i) for i in range(len(names))]
    sample = [row for row in rows[header + 1 :] if len(row) == len(names)]
    types = {
        key: _FEW if 2 * len({row[i] for row in sample}) <= len(sample) else pa.string()
        for i, key in enumerate(keys)
    }
    ragged: list[str] = []

    def keep_ragged(row: arrow_csv.InvalidRow) -> str:
        ragged.append(row.text)
        return "skip"

    table = arrow_csv.read_csv(
        path,
        arrow_csv.ReadOptions(
            column_names=keys,
            skip_rows=ends[header],
            block_size=1 << 23,
            encoding=encoding.removesuffix("-sig"),
        ),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=keep_ragged),
        arrow_csv.ConvertOptions(column_types=types),
    )
    if ragged:
        padded = [dict(zip(keys, _padded(text, separator, len(keys)), strict=True)) for text in ragged]
        table = pa.concat_tables([table, pa.Table.from_pylist(padded, table.schema)])
    frame = table.to_pandas(types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get, split_blocks=True)
    return frame.set_axis(names, axis=1)


def _first_rows(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """Return the first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    rows, ends = [], []
    try:
        for row in itertools.islice(reader, _HEAD_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # the wrong separator, or an open quote, made one endless field: judge by the rows before it
    return rows, ends


def _regularity(head: str, separator: str) -> tuple[bool, int]:
    """Score a separator: it must give the header and most rows the same number of cells."""
    rows, _ = _first_rows(head, separator)
    try:
        header = find_header(rows)
    except InputError:
        return False, -1
    widths = Counter(len(row) for row in rows[header:] if row)
    named = any(char.isalpha() for cell in rows[header] for char in cell)
    return named and 2 * header <= len(rows) + 4, widths[len(rows[header])]


def _padded(text: str, separator: str, width: int) -> list[str]:
    """Give a row the header's width. It may lack cells at its end, or have further empty ones."""
    cells = next(csv.reader([text[:100_000]], delimiter=separator), [])
    if any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"This row has {len(cells)} cells, but the header has {width}: {show(text, 100)!r}. "
            f"Put a cell that holds {separator!r} in double quotes."
        )
    return (cells + [""] * width)[:width]
