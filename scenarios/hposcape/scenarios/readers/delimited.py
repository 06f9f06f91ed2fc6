"""CSV and TSV. The first rows settle the separator and the header; Arrow reads the rest as text."""

import csv
import io
import itertools
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from hposcape.scenarios.readers.rows import find_header
from hposcape.scenarios.readers.wording import show
from hposcape.scenarios.support import InputError

_HEAD_CHARACTERS = 1 << 20
_HEAD_ROWS = 200
_BLOCK = 1 << 21
_FEW = pa.dictionary(pa.int32(), pa.string())


def read_delimited(path: Path, encoding: str) -> tuple[pd.DataFrame, list[str]]:
    """Return the cells under the header as text, and what was left out."""
    with path.open(encoding=encoding, newline="") as file:
        head = file.read(_HEAD_CHARACTERS)
    if "\0" in head:
        raise UnicodeError
    separator = max("\t;,|", key=lambda candidate: _regularity(head, candidate))
    rows, ends = _first_rows(head, separator)
    header = find_header(rows)
    names = rows[header]
    if ends[header] >= len(head.splitlines()):
        return pd.DataFrame(columns=names), []
    sample = [row for row in rows[header + 1 :] if len(row) == len(names)]
    few = [2 * len({row[i] for row in sample}) <= len(sample) for i in range(len(names))]
    table, ragged = _read_body(path, encoding, separator, ends[header], few)
    left_out = []
    if len(ragged) == 1 and _is_cut_off(path, ragged[0].encode(encoding.removesuffix("-sig"))):
        left_out.append(f"the last line, which is cut off: {show(ragged.pop())}")
    if ragged:
        padded = [_padded(text, separator, table.column_names) for text in ragged]
        table = pa.concat_tables([table, pa.Table.from_pylist(padded, table.schema)])
    frame = table.to_pandas(types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get, split_blocks=True)
    return frame.set_axis(names, axis=1), left_out


def _read_body(
    path: Path, encoding: str, separator: str, skipped: int, few: list[bool]
) -> tuple[pa.Table, list[str]]:
    """Return the rows after `skipped` lines, and the text of those that differ from the header in length.

    A column with `few` distinct cells stores each once.
    """
    types = {str(i): _FEW if repeats else pa.string() for i, repeats in enumerate(few)}
    ragged: list[str] = []

    def keep_ragged(row: arrow_csv.InvalidRow) -> str:
        ragged.append(row.text)
        return "skip"

    with path.open("rb") as file:  # with no quotes, no cell spans lines, and Arrow splits the file faster
        quotes = sum(block.count(b'"') for block in iter(lambda: file.read(_BLOCK), b"") if b'"' in block)
    table = arrow_csv.read_csv(
        path,
        arrow_csv.ReadOptions(
            column_names=list(types),
            skip_rows=skipped,
            block_size=_BLOCK,
            encoding=encoding.removesuffix("-sig"),
        ),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=quotes > 0, invalid_row_handler=keep_ragged
        ),
        arrow_csv.ConvertOptions(column_types=types, check_utf8=False),
    )
    try:
        table.validate(full=True)  # checks each distinct cell once, where the reader would check all
    except pa.ArrowInvalid as error:
        raise UnicodeError from error
    if quotes % 2:
        last = [str(column[-1]) for column in table.columns if len(column)]
        if runaway := next((text for text in (*ragged, *last) if "\n" in text.strip()), None):
            raise InputError(f"A double quote is never closed, near {show(runaway, 100)!r}.")
    return table, ragged


def _is_cut_off(path: Path, row: bytes) -> bool:
    """Tell whether the file ends within a row, as it does when its writer was killed."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(row)))
        return file.read() == row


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


def _regularity(head: str, separator: str) -> tuple[float, int]:
    """Score a separator by the share of rows that get as many cells as the header, and by that number."""
    rows, _ = _first_rows(head, separator)
    try:
        width = len(rows[find_header(rows)])
    except InputError:
        return -1, 0
    widths = [len(row) for row in rows if row]
    return max(widths.count(width), widths.count(width + 1)) / len(widths), width


def _padded(text: str, separator: str, keys: list[str]) -> dict[str, str]:
    """Give a row the header's width. It may lack cells at its end, or have further empty ones."""
    cells, width = next(csv.reader([text[:100_000]], delimiter=separator), []), len(keys)
    if any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"This row has {len(cells)} cells, but the header has {width}: {show(text, 100)!r}. "
            f"Put a cell that holds {separator!r} in double quotes."
        )
    return dict(zip(keys, cells + [""] * width, strict=False))
