"""`hposcape list`: the catalog."""

from typing import TYPE_CHECKING, Annotated

import typer

from hposcape.cli.output import JsonFlag, print_json

if TYPE_CHECKING:
    from hposcape.scenarios import Entry


def command(
    pattern: Annotated[str, typer.Argument(help="A family, or a pattern such as 'fcnet/*'.")] = "*",
    as_json: JsonFlag = False,
) -> None:
    """Show the scenarios: packaged, cached, to fetch and generated."""
    from hposcape import scenarios
    from hposcape.scenarios.remote import cache_folder

    entries = scenarios.entries(pattern)
    if as_json:
        print_json({"scenarios": entries, "cache": str(cache_folder())})
        return
    rows = [("name", "status", "axes", "cells", "repeats", "description"), *map(_row, entries)]
    name_width = max(len(row[0]) for row in rows)
    for name, status, axes, cells, repeats, description in rows:
        print(f"{name:{name_width}}  {status:9}  {axes:>4}  {cells:>7}  {repeats:>7}  {description}")
    if any(entry.status == "to fetch" for entry in entries):
        print(f"\nA scenario to fetch is downloaded on first use into {cache_folder()} (HPOSCAPE_CACHE).")


def _row(entry: "Entry") -> tuple[str, ...]:
    counts = ("" if count is None else f"{count:,}" for count in (entry.axes, entry.cells, entry.repeats))
    fidelity = f" (fidelity: {entry.fidelity})" if entry.fidelity else ""
    return entry.name, entry.status, *counts, entry.description + fidelity
