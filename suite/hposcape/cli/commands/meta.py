"""``hposcape meta``."""

from pathlib import Path
from typing import Annotated

import typer

from hposcape.cli.output import ForceFlag, JsonFlag
from hposcape.cli.runner_options import (
    JobsOption,
    ReportOption,
    RetryFlag,
    SchedulerOption,
    TimeoutOption,
    check_report,
    deliver,
    running,
)
from hposcape.experiments import defaults


def command(
    families: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FAMILY]...",
            help="Each is [NAME=]SCENARIO[,SCENARIO], with names, patterns or files. "
            "Default: 'artificial=function/*' 'svm=svm/*' 'networks=hpobench/*'.",
        ),
    ] = None,
    optimizers: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Optimizers that declare options, or MODULE:CLASS. "
            "Default: bo:paper-rf,bo:paper-gp-ml,bo:paper-gp-map.",
        ),
    ] = None,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="Evaluations a run. Default: 100, and 50 for svm/*.")
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", help="Runs for each search. Default: 180.")] = None,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", help="Fresh seeds that score the winners. Default: 10.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the study.")] = 0,
    quick: Annotated[bool, typer.Option("--quick", help="A small study, of a few minutes.")] = False,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Keep the runs here; a rerun does only what is missing.")
    ] = Path("meta.results"),
    report: ReportOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    timeout: TimeoutOption = defaults.TIMEOUT,
    retry_failed: RetryFlag = False,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Tune an optimizer's own options, and measure what that gains.

    Reports the gain from tuning on each problem and with that problem left out, the transfer between
    families, and which options matter. The default study takes about 40 CPU minutes.
    """
    from hposcape.experiments.meta_study.families import FAMILIES, parse_families
    from hposcape.experiments.meta_study.study import OPTIMIZERS, meta

    check_report(report, out, force)
    names = OPTIMIZERS if optimizers is None else [name.strip() for name in optimizers.split(",")]
    with running() as progress:
        result = meta(
            names, parse_families(families) if families else FAMILIES, budget=budget, runs=runs, seeds=seeds,
            seed=seed, quick=quick, out=out, jobs=jobs, scheduler=scheduler, timeout=timeout,
            retry_failed=retry_failed, progress=progress,
        )  # fmt: skip
    deliver(result, report, force, as_json)
