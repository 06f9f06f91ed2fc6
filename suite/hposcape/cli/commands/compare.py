"""``hposcape compare``."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from hposcape.cli.output import ForceFlag, JsonFlag, print_json, progress_bar
from hposcape.cli.runner_options import JobsOption, RetryFlag, SchedulerOption, TimeoutOption


def command(
    scenarios: Annotated[
        list[str],
        typer.Argument(
            metavar="SCENARIO...", help="Names, patterns such as 'fcnet/*' or 'function/*', or files."
        ),
    ],
    optimizers: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            help="Any of random, grid, sobol, local, evolution, one-pass, golden, halving, hyperband, "
            "auto, bo:gp-ml, bo:gp-map, bo:rf, bo:paper-gp-ml, bo:paper-gp-map, bo:paper-rf, "
            "optuna:tpe, optuna:gp, optuna:cmaes, smac:gp, smac:rf, "
            "hyperopt:tpe, and MODULE:CLASS for your own.",
        ),
    ],
    budget: Annotated[
        int | None,
        typer.Option(metavar="N", help="Evaluations a run. Default: 100, or no limit with --seconds."),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs of each optimizer on each scenario.")] = 30,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the runs here; a rerun does only what is missing."),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="T", help="Simulated seconds a run, from the stored costs.")
    ] = None,
    workers: Annotated[int, typer.Option(metavar="N", help="Simulated workers in each run.")] = 1,
    own_time: Annotated[bool, typer.Option(help="Count the optimizer's own time towards --seconds.")] = True,
    rank_by: Annotated[
        str, typer.Option(metavar="final|anytime", help="The regret that is ranked.")
    ] = "final",
    verdicts: Annotated[bool, typer.Option(help="Show each landscape's verdicts beside the ranks.")] = True,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML report.")] = None,
    ioh: Annotated[Path | None, typer.Option(metavar="DIR", help="Export in the IOHprofiler format.")] = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    timeout: TimeoutOption = 3600,
    retry_failed: RetryFlag = False,
    force: ForceFlag = False,
    json: JsonFlag = False,
) -> None:
    """Compare optimizers on scenarios, with intervals and rank tests."""
    from hposcape.experiments.comparison import compare
    from hposcape.experiments.ioh_export import check_ioh_folder
    from hposcape.optimizers import Budget
    from hposcape.scenarios.support import check_writable

    limit = Budget(100 if budget is None and seconds is None else budget, seconds, workers, own_time)
    if report and not (out and report.parent.resolve() == out.resolve() and not out.exists()):
        check_writable(report, overwrite=force)
    if ioh:
        check_ioh_folder(ioh, overwrite=force)
    names = [name.strip() for name in optimizers.split(",") if name.strip()]
    with progress_bar() as progress, redirect_stdout(sys.stderr):  # a user's module may print when imported
        result = compare(
            scenarios, names, budget=limit, seeds=seeds, out=out, rank_by=rank_by, verdicts=verdicts,
            jobs=jobs, scheduler=scheduler, timeout=timeout, retry_failed=retry_failed, progress=progress,
        )  # fmt: skip
    if ioh:
        result.export_ioh(ioh, overwrite=True)
    if report:
        result.save_html(report, overwrite=force)
    if json:
        print_json(result)
    else:
        print(result, *([f"Wrote {report}"] if report else []), sep="\n\n")
