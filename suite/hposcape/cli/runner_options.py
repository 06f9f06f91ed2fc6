"""The options of every command that uses the runner."""

from typing import Annotated

import typer

JobsOption = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="Local worker processes. Default: one a core.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."),
]
TimeoutOption = Annotated[
    float | None,
    typer.Option(
        "--timeout", metavar="SECONDS", help="Stop a task after this long, and record it as failed."
    ),
]
RetryFlag = Annotated[bool, typer.Option("--retry-failed", help="Run again the tasks that failed before.")]
