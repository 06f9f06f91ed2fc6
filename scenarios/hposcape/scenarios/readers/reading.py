"""What `read` returns. Values are in the user's metric and sign."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hposcape.scenarios.landscape import Landscape
from hposcape.scenarios.readers.wording import counted, describe, listed, show
from hposcape.scenarios.support import InputError, Record, evidence

Lines = list[tuple[str, str]]


@dataclass(frozen=True)
class Parameter(Record):
    """A hyper-parameter with the levels found. `scale` is ``linear``, ``log`` or ``categorical``."""

    name: str
    levels: tuple[Any, ...]
    scale: str

    def __str__(self) -> str:
        return f"{self.name}: {listed(self.levels)} ({counted(len(self.levels), 'level')}, {self.scale})"


@dataclass(frozen=True)
class Best(Record):
    """The configuration with the best mean.

    Attributes
    ----------
    ties, tied
        How many configurations have this value, itself included, and the first few of the others.
    within_noise
        How many have an interval that overlaps its interval, itself included; None if the noise is unknown.
    """

    configuration: Mapping[str, Any]
    value: float
    ties: int
    tied: tuple[Mapping[str, Any], ...]
    within_noise: int | None

    def lines(self) -> Lines:
        """Return the best and its ties as (label, text) pairs."""
        ties = f"{counted(self.ties - 1, 'other')} with the same value" if self.ties > 1 else "none exactly"
        if self.within_noise is not None:
            ties += f"; {counted(self.within_noise - 1, 'other')} within its noise"
        where = f" at {describe(self.configuration, 300)}" if self.configuration else ""
        tied = [("Tied", describe(configuration)) for configuration in self.tied[:3]]
        return [("Best", f"{self.value:.6g}{where}"), ("Ties", ties), *tied]


@dataclass(frozen=True)
class Cause(Record):
    """Levels at which `failed` of `runs` runs failed, wholly or in some splits."""

    levels: Mapping[str, Any]
    failed: int
    runs: int


@dataclass(frozen=True)
class Failures(Record):
    """The runs (rows) that gave no value, those that lost some of their splits, and the levels at fault.

    `untraced` counts those of either kind that no cause covers.
    """

    runs: int = 0
    partial: int = 0
    causes: tuple[Cause, ...] = ()
    untraced: int = 0

    def lines(self) -> Lines:
        """Return the failures as (label, text) pairs; none if nothing failed."""
        counts = {"failed": self.runs, "failed in some splits": self.partial}
        summary = ", ".join(f"{counted(count, 'run')} {what}" for what, count in counts.items() if count)
        causes = [
            ("Failed at", f"{describe(cause.levels)}: {cause.failed:,} of {counted(cause.runs, 'run')}")
            for cause in self.causes
        ]
        if self.untraced:
            causes.append(("Failed at", f"scattered configurations: {counted(self.untraced, 'run')}"))
        return [("Failures", summary), *causes] if summary else []


@dataclass(frozen=True)
class Part(Record):
    """One branch of one problem: a landscape, or what still holds of a search that is no grid.

    Attributes
    ----------
    label
        What tells it from the other parts; empty if it is the only one.
    group
        Its values in the ``by`` columns.
    parameters, fixed
        What varies in it, and what varies in the table but not in it.
    configurations, tried, measured
        The size of the full grid, and how many of its cells have a row and a finished result.
    best
        None if no run finished.
    reason, next_grid
        Where there is no landscape: why, and a grid around the best as the text of a ``grid.toml``.
    """

    label: str
    group: Mapping[str, Any]
    parameters: tuple[Parameter, ...]
    fixed: Mapping[str, Any]
    configurations: int
    tried: int
    measured: int
    repeats: str
    best: Best | None
    notes: tuple[str, ...] = ()
    reason: str | None = None
    next_grid: str | None = None
    landscape: Landscape | None = evidence(default=None)

    def lines(self) -> Lines:
        """Return the facts as (label, text) pairs. Those of a part with no landscape include its best."""
        grid = f"{self.measured:,} of {counted(self.configurations, 'configuration')} measured"
        if self.tried > self.measured:
            grid += f", {self.tried:,} tried"
        lines = [("Parameter", str(parameter)) for parameter in self.parameters]
        lines += [("Fixed", describe(self.fixed))] if self.fixed else []
        lines += [("Grid", grid), ("Repeats", self.repeats), *(("Note", note) for note in self.notes)]
        if self.reason is not None:
            lines += [*(self.best.lines() if self.best else []), ("No verdicts", self.reason)]
        return lines


@dataclass(frozen=True, repr=False)
class Reading(Record):
    """What was understood of a source, with its landscapes in `parts`.

    Attributes
    ----------
    rows
        The rows of the table; None for a scenario that came from no table.
    parameters, constants
        What varies in the whole source, and what was set aside because it does not.
    left_out, notes
        Which rows and columns were not used and why, and other decisions.
    best
        The best of all branches; None if the parts are separate problems (``by``).
    """

    source: str
    format: str
    rows: int | None
    metric: str
    maximize: bool
    parameters: tuple[Parameter, ...]
    constants: Mapping[str, Any]
    left_out: tuple[str, ...]
    notes: tuple[str, ...]
    failures: Failures
    best: Best | None
    parts: tuple[Part, ...]

    @property
    def landscape(self) -> Landscape:
        """The landscape, where there is exactly one part and it is a grid."""
        if len(self.parts) > 1:
            labels = listed([part.label for part in self.parts])
            raise InputError(f"There are {len(self.parts)} parts ({labels}); take a landscape from `parts`.")
        if self.parts[0].landscape is None:
            raise InputError(f"There is no landscape: {self.parts[0].reason}")
        return self.parts[0].landscape

    def lines(self) -> Lines:
        """Return what holds for the whole source as (label, text) pairs. Each part has its own `lines`."""
        rows = "" if self.rows is None else f", {counted(self.rows, 'row')}"
        lines = [
            ("Source", f"{self.source} ({self.format}{rows})"),
            ("Metric", f"{self.metric}, {'higher' if self.maximize else 'lower'} is better"),
        ]
        if self.constants:
            lines.append(("Constant", ", ".join(f"{k}={show(v)}" for k, v in self.constants.items())))
        lines += self.failures.lines()
        lines += [("Left out", text) for text in self.left_out] + [("Note", text) for text in self.notes]
        if len(self.parts) > 1:
            lines.append(("Parts", "; ".join(part.label for part in self.parts)))
            lines += self.best.lines()[:1] if self.best else []
        return lines

    def __repr__(self) -> str:
        blocks = [self.lines(), *([("Part", p.label)] * bool(p.label) + p.lines() for p in self.parts)]
        return ("\n\n" if len(self.parts) > 1 else "\n").join(
            "\n".join(f"{label:12} {text}" for label, text in block) for block in blocks
        )
