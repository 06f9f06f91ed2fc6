"""`hposcape analyze`: every landscape method on a scenario or on a user's results."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hposcape.cli.output import ForceFlag, JsonFlag, print_json, progress_bar
from hposcape.cli.table_options import SourceArgument, TableFlags, read_source, with_table_flags


@with_table_flags
def command(
    source: SourceArgument,
    as_json: JsonFlag = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report too.")] = None,
    force: ForceFlag = False,
    coordinates: Annotated[
        str, typer.Option(metavar="declared|linear|rank", help="Where the levels lie, for convexity.")
    ] = "declared",
    alpha: Annotated[
        float, typer.Option(help="The chance of a false rejection that a verdict allows.")
    ] = 0.05,
    shape: Annotated[
        str | None, typer.Option(metavar="8x8x3c", help="For oracle/*: the levels of each axis.")
    ] = None,
    noise: Annotated[
        str | None, typer.Option(metavar="MODEL", help="For oracle/*: the noise, or none.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="For oracle/*: chooses the landscape and the noise.")
    ] = None,
    *,
    table: TableFlags,
) -> None:
    """Say what is best, one basin or many, what matters and what interacts."""
    from hposcape import scenarios
    from hposcape.scenarios.axis import COORDINATES
    from hposcape.scenarios.support import check_choice, check_writable

    check_choice("--coordinates", coordinates, COORDINATES)
    if report is not None:
        check_writable(report, overwrite=force)
        if report.exists() and Path(source).exists() and report.samefile(source):
            raise scenarios.InputError(f"--report {report} is the source itself; choose another name.")
    given: dict[str, Any] = {
        name: value
        for name, value in {"shape": shape, "noise": noise, "seed": seed}.items()
        if value is not None
    }
    reading = read_source(scenarios.load(source, **given) if given else source, table)

    from hposcape.report.analysis import summarize

    with progress_bar() as progress:
        summary = summarize(reading, coordinates, alpha=alpha, progress=progress)
        if report is not None:
            progress("drawing the report", 0, 1)
            summary.save(report, overwrite=force)
    if as_json:
        print_json(summary)
    else:
        print(summary)
        if report is not None:
            print(f"\nWrote {report}")
