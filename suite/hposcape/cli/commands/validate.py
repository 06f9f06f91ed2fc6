"""`hposcape validate`: judge a landscape test on oracles."""

import sys
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from hposcape.cli.output import ForceFlag, JsonFlag, print_json, progress_bar


def _names(flag: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(flag, metavar="A,B", help=text)


def command(
    test: Annotated[
        str,
        typer.Argument(metavar="MODULE:FUNCTION", help="Takes a Landscape; returns True to reject the null."),
    ],
    null: Annotated[str, typer.Option(metavar="unimodal|convex", help="The null hypothesis that it tests.")],
    families: Annotated[str | None, _names("--family", "Null families.  [default: all for the null]")] = None,
    noises: Annotated[str | None, _names("--noise", "Noise models.  [default: all]")] = None,
    shapes: Annotated[str | None, _names("--shape", "Grid shapes.  [default: 100,5x5u,6x6lx4x3c]")] = None,
    repeats: Annotated[str | None, _names("--repeats", "Repeats in a cell.  [default: 2,5]")] = None,
    trials: Annotated[int, typer.Option(help="Trials for each condition; later stages grow with it.")] = 10,
    seed: Annotated[int, typer.Option(help="Chooses the landscapes.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(help="Where to save the smallest failing landscape.  [default: a new failing*.h5]"),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the power curves in a .png, .svg or .pdf.")] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure a landscape test's false rejections and power, and judge it.

    The exit status is 1 if the test rejects over 5% of true nulls, lacks power or raises an exception.
    """
    from hposcape import analysis, oracles
    from hposcape.report.validation import plot_power, summary
    from hposcape.scenarios.support import atomic_path, resolve_callable

    _check_outputs(out, plot, force)
    ours = analysis.rejects_convexity if null == "convex" else analysis.rejects_unimodality
    with progress_bar() as progress, redirect_stdout(sys.stderr):  # the test may print
        result = oracles.validate(
            resolve_callable(test), null, name=test, beside={"hposcape": ours}, families=_split(families),
            noises=_split(noises), shapes=_split(shapes), repeats=_counts(repeats), trials=trials, seed=seed,
            progress=progress,
        )  # fmt: skip
    if not as_json:
        print(summary(result))
    files: dict[str, str | None] = {"failing_landscape": None, "plot": None}
    if result.failure:
        out = out or _unused_name()
        result.failure.landscape.save(out, overwrite=force)
        files["failing_landscape"] = str(out)
    if plot and result.power_curve:
        with atomic_path(plot, overwrite=force) as scratch:
            plot_power(result.power_curve).figure.figure.savefig(scratch, dpi=150)
        files["plot"] = str(plot)
    if as_json:
        print_json(result.to_dict() | files)
    else:
        for what in filter(files.get, files):
            print(f"Saved the {what.replace('_', ' ')} as {files[what]}")
    raise typer.Exit(0 if result.passed else 1)


def _check_outputs(out: Path | None, plot: Path | None, force: bool) -> None:
    from hposcape.scenarios.support import InputError, check_choice, check_writable

    for path in filter(None, (out, plot)):
        check_writable(path, overwrite=force)
    if plot:
        check_choice("The ending of --plot", plot.suffix.lower(), (".png", ".svg", ".pdf"))
    if out and plot and out.resolve() == plot.resolve():
        raise InputError(f"--out and --plot both name {out}; give each a file of its own.")


def _unused_name() -> Path:
    names = (Path("failing.h5" if k == 1 else f"failing-{k}.h5") for k in count(1))
    return next(name for name in names if not name.exists())


def _split(text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(",")]


def _counts(text: str | None) -> list[int] | None:
    from hposcape.scenarios import InputError

    try:
        return None if text is None else [int(part) for part in text.split(",")]
    except ValueError as error:
        raise InputError(f"--repeats must be whole numbers, such as 2,5; got {text!r}.") from error
