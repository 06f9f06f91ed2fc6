"""From a source that holds a table to its `Reading`."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Any

from hposcape.scenarios.readers.branches import label_branches, split_branches
from hposcape.scenarios.readers.dittos import fill_dittos
from hposcape.scenarios.readers.factors import combine, count_of
from hposcape.scenarios.readers.hints import lone_levels, unused_repeats
from hposcape.scenarios.readers.layouts import recognize
from hposcape.scenarios.readers.objects import open_table
from hposcape.scenarios.readers.options import Options
from hposcape.scenarios.readers.parts import build_part
from hposcape.scenarios.readers.reading import Best, Part, Reading
from hposcape.scenarios.readers.roles import Roles, assign_roles
from hposcape.scenarios.readers.stored import is_tie, provenance_of
from hposcape.scenarios.readers.trials import Trials, read_trials
from hposcape.scenarios.readers.wording import describe
from hposcape.scenarios.support import InputError, Progress

MAX_GROUPS = 500


def read_table(source: Any, options: Options, progress: Progress) -> Reading:
    """Return the reading of a table. An error names the file."""
    try:
        return _read(source, options, progress)
    except InputError as error:
        if not isinstance(source, str | os.PathLike):
            raise
        location = re.sub(r"://.*@", "://", os.fspath(source))  # a database URL may hold a password
        raise InputError(f"{location}: {error}") from error


def _read(source: Any, options: Options, progress: Progress) -> Reading:
    progress("reading the table", 0, 3)
    table = open_table(source, options)
    if not len(table):
        raise InputError("The table has no rows.")
    table.decimal = options.decimal
    progress("finding levels and repeats", 1, 3)
    layout = recognize(table, options)
    roles = assign_roles(table, layout, options)
    fill_dittos(table, layout, roles, options)
    trials, account = read_trials(table, layout, roles, options)
    account.notes += unused_repeats(table, roles)
    name, rows = table.name, len(table)
    del table  # its text is the bulk of the memory
    progress("building landscapes", 2, 3)
    parts = _parts(trials, account.constants, roles, options)
    if any(part.landscape for part in parts):  # other searches try many a level once
        account.notes += lone_levels(trials.factors)
    reading = Reading(
        name or "data", layout.format, rows, roles.metric, roles.maximize,
        tuple(factor.parameter for factor in trials.factors), account.constants,
        tuple(account.left_out), tuple(account.notes), account.failures,
        None if roles.by else _best_of(parts, roles.maximize), parts,
    )  # fmt: skip
    return dataclasses.replace(
        reading, parts=tuple(_signed(part, reading, Path(name).stem) for part in parts)
    )


def _parts(trials: Trials, constants: dict[str, Any], roles: Roles, options: Options) -> tuple[Part, ...]:
    groups = combine(trials.by, len(trials))
    if count_of(groups) > MAX_GROUPS:
        raise InputError(f"--by makes {count_of(groups):,} groups; the limit is {MAX_GROUPS}.")
    parts = []
    for k in range(count_of(groups)):
        group = trials.take(groups == k)
        branches = split_branches(group, options.coverage)
        prefix = describe({factor.name: factor.levels[0] for factor in group.by})
        for branch, label in zip(branches, label_branches(branches), strict=True):
            parts.append(
                build_part(branch, ", ".join(filter(None, (prefix, label))), constants, roles, options)
            )
    return tuple(parts)


def _best_of(parts: tuple[Part, ...], maximize: bool) -> Best:
    """Return the best of the branches. Its noise is known only within its own branch."""
    found = [part.best for part in parts if part.best]
    best = (max if maximize else min)(found, key=lambda candidate: candidate.value)
    if len(found) == 1:
        return best
    equal = [other for other in found if other is not best and is_tie(other.value, best.value)]
    tied = (*best.tied, *(other.configuration for other in equal))
    return Best(best.configuration, best.value, sum(other.ties for other in (best, *equal)), tied, None)


def _signed(part: Part, reading: Reading, stem: str) -> Part:
    """Give a part's landscape its name and provenance."""
    if part.landscape is None:
        return part
    name = ": ".join(filter(None, (stem, part.label)))
    landscape = dataclasses.replace(part.landscape, name=name, provenance=provenance_of(reading, part))
    return dataclasses.replace(part, landscape=landscape)
