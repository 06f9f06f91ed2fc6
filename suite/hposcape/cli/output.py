"""What all commands share: strict JSON on stdout, and progress on stderr when it is a terminal."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from hposcape.scenarios.support import Progress

JsonFlag = Annotated[bool, typer.Option("--json", help="Print strict JSON and nothing else.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]


def print_json(result: Any) -> None:
    """Print a result, or containers of results, as strict JSON."""
    from hposcape.scenarios.support import jsonable

    print(json.dumps(jsonable(result), indent=2, allow_nan=False))


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Yield a progress callback that draws one bar on stderr, and only on a terminal."""
    from hposcape.scenarios.support import silent

    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        row = bar.add_task("starting", total=None)
        yield lambda task, done, total: bar.update(row, description=task, completed=done, total=total)
