"""Which column is what. The flags come first, then the layout; what neither says is asked for."""

import fnmatch
import re
import shlex
from dataclasses import dataclass

from hposcape.scenarios.readers.cells import sort_key
from hposcape.scenarios.readers.layouts import Layout, holds_numbers
from hposcape.scenarios.readers.options import Options
from hposcape.scenarios.readers.table import Table
from hposcape.scenarios.readers.wording import listed
from hposcape.scenarios.support import InputError

_SEED = re.compile(r"(.*[_./])?(seed|random_state)|(cv_)?fold(_?(id|idx|index))?", re.IGNORECASE)
_REPEAT = re.compile(
    r"(repeat|repetition|rep|replicate|run|trial|instance|resample)(_?(id|idx|index))?", re.IGNORECASE
)
_SUMMARY = re.compile(r"(.*[\W_])?(mean|avg|average|median|std|stdev|sd|sem|var|min|max)", re.IGNORECASE)
_COSTS = ("seconds", "running time", "runtime", "_runtime", "train_time", "training_time", "fit_time")


@dataclass(frozen=True)
class Roles:
    """The columns that are used. `params` and `by` map names to columns; `seeds` may label repeats."""

    params: dict[str, str]
    by: dict[str, str]
    metric: str
    values: list[str]
    maximize: bool
    repeats: list[str]
    seeds: list[str]
    budget: str | None
    cost: str | None
    all_splits: bool

    def used(self) -> set[str]:
        """Return the columns that say which configuration and repeat a row is, and its results."""
        return {*self.params.values(), *self.by.values(), *self.values, *self.repeats}


def assign_roles(table: Table, layout: Layout, options: Options) -> Roles:
    """Return the roles, or raise one error that asks for all that is missing."""
    by = _named(table, layout, "--by", options.by)
    repeats = list(_named(table, layout, "--repeat", options.repeat).values())
    metric, values = _metric(table, layout, options.metric)
    budget = _optional(table, layout, "--budget", options.budget, layout.budget)
    params = _named(table, layout, "--params", options.params)
    _check_distinct([*params.values(), *by.values(), *repeats, *values])
    taken = {*by.values(), *repeats, *values}
    seeds = [column for column in table.columns if names_repeats(column)]
    seeds += [column for name, column in layout.params.items() if _SEED.fullmatch(name)]
    seeds = [column for column in dict.fromkeys(seeds) if column not in {*taken, *params.values()}]
    params = params or {
        n: column for n, column in layout.params.items() if column not in {*taken, *seeds, budget}
    }
    maximize = layout.directions.get(metric) if options.maximize is None else options.maximize
    questions = []
    if not params:
        questions.append(
            f"Name the hyper-parameters with --params A,B. {_likely_params(table, taken, seeds)}"
        )
    if not values:
        choices = list(layout.metrics) or [c for c in table.columns if holds_numbers(table, c)]
        choices = [shlex.quote(choice) for choice in choices if choice not in {*params.values(), *seeds}]
        questions.append(f"Name the metric with --metric. The choices: {listed(choices, 40) or 'none'}.")
    if maximize is None and (values or not layout.directions):
        subject = repr(metric) if values else "the metric"
        questions.append(f"Say whether {subject} is better low or high, with --minimize or --maximize.")
    if questions:
        kind = "table" if layout.format == "table" else f"table ({layout.format})"
        raise InputError("\n  ".join([f"More must be said about this {kind}.", *questions]))
    if budget in {*taken, *params.values()}:
        budget = None
    cost = _optional(table, layout, "--cost", options.cost, layout.cost or table.get(*_COSTS))
    return Roles(params, by, metric, values, bool(maximize), repeats, seeds, budget, cost, layout.all_splits)


def names_repeats(name: str) -> bool:
    """Tell whether a column is called like a seed, a fold or a repeat's number."""
    return bool(_SEED.fullmatch(name) or _REPEAT.fullmatch(name))


def is_summary(name: str) -> bool:
    """Tell whether a column is called like a mean, a deviation or the like."""
    return bool(_SUMMARY.fullmatch(name))


def find_column(table: Table, layout: Layout, flag: str, name: str) -> str:
    """Return the column that a flag names, with or without the tool's prefix."""
    return layout.params.get(name) or table.find(flag, name)


def _named(table: Table, layout: Layout, flag: str, names: tuple[str, ...]) -> dict[str, str]:
    short = {column: name for name, column in layout.params.items()}
    columns = [find_column(table, layout, flag, name) for name in names]
    _check_distinct(columns)
    return {short.get(column, column): column for column in columns}


def _optional(table: Table, layout: Layout, flag: str, name: str | None, default: str | None) -> str | None:
    if name is None:
        return default
    return None if name.lower() == "none" else find_column(table, layout, flag, name)


def _check_distinct(columns: list[str]) -> None:
    for column in columns:
        if columns.count(column) > 1:
            raise InputError(f"Column {column!r} is named twice in --params, --metric, --repeat and --by.")


def _metric(table: Table, layout: Layout, names: tuple[str, ...]) -> tuple[str, list[str]]:
    """Return the metric's name and its columns, or nothing if it must be asked for."""
    if not names:
        return next(iter(layout.metrics.items())) if len(layout.metrics) == 1 else ("", [])
    known = layout.aliases | {name: (name, columns) for name, columns in layout.metrics.items()}
    folded = {name.casefold(): found for name, found in known.items()}
    if len(names) == 1 and (found := known.get(names[0]) or folded.get(names[0].casefold())):
        return found
    columns: list[str] = []
    for name in names:
        matches = [] if table.get(name) else sorted(fnmatch.filter(table.columns, name), key=sort_key)
        if not matches and not table.get(name) and layout.metrics:
            raise InputError(
                f"--metric: there is no {name!r}. The choices: {listed(list(layout.metrics), 40)}."
            )
        repeats = [column for column in matches if not is_summary(column)]
        columns += repeats or matches or [table.find("--metric", name)]
    kinds = {found and found[2].lower() for found in map(_SUMMARY.fullmatch, columns)}
    if len(kinds) > 1:
        raise InputError(
            f"--metric: several columns are repeats of one result, but {listed(columns)} mix in summaries. "
            "Name the repeats alone, or the mean alone."
        )
    owners = [name for name, own in known.values() if set(columns) <= set(own)]
    return owners[0] if owners else ",".join(table.get(name) or name for name in names), columns


def _likely_params(table: Table, taken: set[str], seeds: list[str]) -> str:
    free = [column for column in table.columns if column not in {*taken, *seeds}]
    sample = table.frame.iloc[:: max(1, len(table) // 5000)]
    few = [column for column in free if 1 < sample[column].astype(str).nunique() <= min(len(sample) / 2, 50)]
    return (
        f"These columns have few levels: {listed(few, 40)}." if few else f"The choices: {listed(free, 40)}."
    )
