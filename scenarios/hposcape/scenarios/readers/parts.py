"""One branch as a `Part`: its samples, its best, and a landscape if it is a grid."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hposcape.scenarios.intervals import Interval, bounds
from hposcape.scenarios.landscape import Landscape
from hposcape.scenarios.limits import check_size
from hposcape.scenarios.lost_repeats import lucky_cells, short_cells
from hposcape.scenarios.readers.branches import COVERAGE, count_tried, grid_size, is_grid
from hposcape.scenarios.readers.cells import EMPTY
from hposcape.scenarios.readers.factors import Factor, combine, count_of
from hposcape.scenarios.readers.next_grid import grid_around
from hposcape.scenarios.readers.options import Options
from hposcape.scenarios.readers.outcomes import State
from hposcape.scenarios.readers.reading import Best, Part
from hposcape.scenarios.readers.repeats import place_repeats
from hposcape.scenarios.readers.roles import Roles
from hposcape.scenarios.readers.stored import describe_repeats, find_best
from hposcape.scenarios.readers.trials import Trials
from hposcape.scenarios.readers.wording import counted, describe
from hposcape.scenarios.support import Floats, Ints


@dataclass(frozen=True)
class Measurements:
    """The configurations that were tried, in C order. `rows` holds one row of the trials for each."""

    trials: Trials
    rows: Ints
    losses: Floats
    seconds: Floats | None
    paired: bool
    set_aside: Ints

    def configuration(self, position: int) -> dict[str, Any]:
        """Return the parameters that apply to a configuration."""
        levels = {f.name: f.levels[f.codes[self.rows[position]]] for f in self.trials.factors}
        return {name: level for name, level in levels.items() if level is not EMPTY}


def measure(trials: Trials, roles: Roles) -> Measurements:
    """Arrange the finished runs, of which there must be one, as configurations by repeats."""
    cells = combine(trials.factors, len(trials))
    rows = np.empty(count_of(cells), int)
    rows[cells] = np.arange(len(trials))
    finished = trials.states == State.FINISHED
    done = slice(None) if finished.all() else finished  # a slice copies nothing
    labels = combine(trials.labels, len(trials))[done] if trials.labels else None
    values = trials.values[done]
    slots, paired = place_repeats(cells[done], labels, values)
    room, splits = count_of(slots), values.shape[1]
    check_size([len(rows)], room * splits)
    places = cells[done] * np.int64(room) + slots

    def arrange(numbers: Floats) -> Floats:
        table = np.full((len(rows) * room, splits), np.nan)
        table[places] = numbers
        return table.reshape(len(rows), -1)

    losses = arrange(-values if roles.maximize else values)
    timed = trials.seconds is not None and not np.isnan(trials.seconds).all()
    seconds = arrange(trials.seconds[done, None]) if timed and trials.seconds is not None else None
    failed = np.zeros(len(rows), bool)
    failed[cells[np.isnan(trials.values).any(axis=1) & (trials.states <= State.FAILED)]] = True
    set_aside = lucky_cells(losses, failed, paired)
    if roles.all_splits:
        set_aside |= failed & short_cells(losses, failed)
    losses[set_aside] = np.nan
    return Measurements(trials, rows, losses, seconds, paired, np.flatnonzero(set_aside))


def build_part(trials: Trials, label: str, constants: dict[str, Any], roles: Roles, options: Options) -> Part:
    """Return a branch with its landscape, or with why it has none and a grid that would give one."""
    active = [factor for factor in trials.factors if factor.levels != (EMPTY,)]
    alone = not label and grid_size(trials) == 1
    varying = [factor for factor in active if len(factor) > 1 or options.keep_constant or alone]
    facts: dict[str, Any] = {
        "label": label,
        "group": {factor.name: factor.levels[0] for factor in trials.by},
        "parameters": tuple(factor.parameter for factor in varying),
        "fixed": {f.name: f.levels[0] for f in active if not any(f is other for other in varying)},
        "configurations": grid_size(trials),
    }
    if not (trials.states == State.FINISHED).any():
        tried = count_tried(trials)
        return Part(**facts, tried=tried, measured=0, repeats="none", best=None, reason="No run finished.")
    found = measure(trials, roles)
    counts = (~np.isnan(found.losses)).sum(axis=1)
    interval, notes = _interval(counts, options)
    gridded = bool(varying) and is_grid(trials, options.coverage)
    landscape = _landscape(found, varying, interval, roles) if gridded else None
    best = _best(found, landscape, interval, roles)
    if found.set_aside.size:
        notes.append(
            f"taken as not measured, since a mean over fewer repeats may lead by luck: "
            f"{counted(len(found.set_aside), 'configuration')} with failed or missing repeats, such as "
            f"{describe(found.configuration(int(found.set_aside[0])))}"
        )
    repeats = describe_repeats(counts, found.paired, _origin(trials, roles), interval)
    facts |= {"tried": len(counts), "measured": int((counts > 0).sum()), "repeats": repeats, "best": best}
    if landscape is not None:
        return Part(**facts, notes=tuple(notes), landscape=landscape)
    grid = grid_around(best.configuration, trials, constants, roles, int(counts.max()), found.paired)
    return Part(
        **facts, notes=tuple(notes), reason=_reason(trials, facts["measured"], options), next_grid=grid
    )


def _best(found: Measurements, landscape: Landscape | None, interval: Interval, roles: Roles) -> Best:
    if landscape is not None and landscape.size == len(found.rows):  # it has the same cells
        mean, lower, upper = (cells.ravel() for cells in (landscape.loss, landscape.lower, landscape.upper))
    else:
        mean, lower, upper = bounds(found.losses, interval)
    noise = None if interval.method == "none" else (lower, upper)
    return find_best(mean, noise, found.configuration, roles.maximize)


def _interval(counts: Ints, options: Options) -> tuple[Interval, list[str]]:
    repeated, measured = int((counts > 1).sum()), int((counts > 0).sum())
    if options.interval or 2 * repeated >= measured:
        return options.interval or Interval("student"), []
    note = f"only {repeated:,} of {measured:,} configurations have repeats, too few for intervals"
    return Interval("none"), [f"{note} (--interval student uses them)"] if repeated else []


def _origin(trials: Trials, roles: Roles) -> str:
    origins = [f"column {label.name}" for label in trials.labels if len(label) > 1]
    if len(roles.values) > 1:
        origins.append(f"columns {roles.values[0]} {'to' if roles.values[2:] else 'and'} {roles.values[-1]}")
    return f" ({' and '.join(origins) or 'unlabelled rows'})"


def _landscape(found: Measurements, factors: list[Factor], interval: Interval, roles: Roles) -> Landscape:
    shape, repeats = [len(factor) for factor in factors], found.losses.shape[1]
    check_size(shape, repeats)

    def spread(table: Floats) -> Floats:
        if len(table) == math.prod(shape):
            return table.reshape(*shape, repeats)
        grid = np.full((*shape, repeats), np.nan)
        grid[tuple(factor.codes[found.rows] for factor in factors)] = table
        return grid

    return Landscape.from_samples(
        [factor.axis() for factor in factors], spread(-found.losses if roles.maximize else found.losses),
        found.paired, interval=interval, cost=None if found.seconds is None else spread(found.seconds),
        metric=roles.metric, maximize=roles.maximize,
    )  # fmt: skip


def _reason(trials: Trials, measured: int, options: Options) -> str:
    size = grid_size(trials)
    if size == 1:
        return "There is one configuration, so there is no shape to test."
    if trials.conditional:
        return (
            f"This search is no grid: its {counted(measured, 'finished configuration')} set different "
            "parameters, and too few of them are neighbours in one branch for a test of shape."
        )
    return (
        f"This search is no grid: {measured:,} of the {counted(size, 'combination')} of its levels finished. "
        "Tests of shape compare neighbours, so they need levels that recur and at least "
        f"{options.coverage or COVERAGE:.0%} of the grid (--coverage sets the share)."
    )
