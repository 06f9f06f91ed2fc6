"""The rows of a table, understood: levels, results and outcome, with an account of what was left out."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from hposcape.scenarios.readers import parameters, repeats
from hposcape.scenarios.readers.cells import EMPTY
from hposcape.scenarios.readers.factors import Factor, combine, count_of
from hposcape.scenarios.readers.failures import trace_failures
from hposcape.scenarios.readers.layouts import Layout
from hposcape.scenarios.readers.options import Options
from hposcape.scenarios.readers.outcomes import State, below_budget, read_seconds, read_states
from hposcape.scenarios.readers.reading import Failures
from hposcape.scenarios.readers.roles import Roles
from hposcape.scenarios.readers.table import Table
from hposcape.scenarios.readers.wording import counted, listed, show
from hposcape.scenarios.support import Bools, Floats, InputError, Ints


@dataclass(frozen=True)
class Trials:
    """Rows that have a place in the search space.

    Attributes
    ----------
    values
        Shape (rows, splits), in the user's sign; NaN unless the run finished.
    labels
        What tells the repeats of a configuration apart.
    """

    factors: list[Factor]
    by: list[Factor]
    labels: list[Factor]
    values: Floats
    states: Ints
    seconds: Floats | None

    def __len__(self) -> int:
        return len(self.states)

    @property
    def conditional(self) -> bool:
        """Whether some parameter applies to only some of the rows."""
        return any(factor.levels[-1] is EMPTY and len(factor) > 1 for factor in self.factors)

    def take(self, chosen: Bools) -> "Trials":
        """Return some rows, with only the levels that they use."""
        if chosen.all():
            return self
        rows = np.flatnonzero(chosen)
        factors, by, labels = ([f.take(rows) for f in part] for part in (self.factors, self.by, self.labels))
        seconds = None if self.seconds is None else self.seconds[rows]
        return Trials(factors, by, labels, self.values[rows], self.states[rows], seconds)


@dataclass
class Account:
    """What the reading will say of the rows and columns that are not in the landscapes."""

    left_out: list[str]
    notes: list[str] = dataclasses.field(default_factory=list)
    constants: dict[str, Any] = dataclasses.field(default_factory=dict)
    failures: Failures = dataclasses.field(default_factory=Failures)

    def leave_out(self, rows: Bools, why: str) -> None:
        """Note some rows, if there are any."""
        if rows.any():
            self.left_out.append(f"{counted(int(rows.sum()), 'row')} {why}")


def read_trials(table: Table, layout: Layout, roles: Roles, options: Options) -> tuple[Trials, Account]:
    """Return the trials of a table, and the account of the rest."""
    account = Account(table.left_out)
    by = [parameters.read_factor(table, name, column) for name, column in roles.by.items()]
    by = [factor.replace_levels([None if x is EMPTY else x for x in factor.levels]) for factor in by]
    factors, account.notes = parameters.read_parameters(table, layout, roles, options, by)
    values, states = _results(table, roles, options, [*by, *factors], account)
    meanings = parameters.empty_meanings(table, layout, roles, options)
    finished = states == State.FINISHED
    factors, lacking = parameters.settle_empties(factors, meanings, table.empty == "inactive", by, finished)
    if not options.params:
        factors, labels = parameters.set_aside_labels(factors)
        account.left_out += labels
    account.leave_out(lacking & finished, "with an empty parameter (--empty none makes that a level)")
    account.leave_out(lacking & (states == State.FAILED), "that failed with an empty parameter")
    states[lacking & finished] = State.UNUSED
    if not (states == State.FINISHED).any():
        why = f" Left out: {'; '.join(account.left_out)}." if account.left_out else ""
        raise InputError(f"No row has a finished run with a number in {listed(roles.values)}.{why}")
    seconds = read_seconds(table, roles.cost) if roles.cost else None
    trials = _sort_repeats(table, Trials(factors, by, [], values, states, seconds), roles, options, account)
    ended = trials.states <= State.FAILED
    if np.isnan(trials.values).any(where=ended[:, None]):
        counted_rows = trials.take(ended)
        account.failures = trace_failures(
            [*counted_rows.by, *counted_rows.factors], np.isnan(counted_rows.values)
        )
    used = trials.take(~lacking & (trials.states != State.UNUSED))
    return _without_constants(used, options, account), account


def _results(
    table: Table, roles: Roles, options: Options, factors: list[Factor], account: Account
) -> tuple[Floats, Ints]:
    """Return the values of finished runs, and every row's state."""
    values = np.column_stack([table.numbers(column) for column in roles.values])
    states = read_states(table, options.status, roles.used())
    states[(states == State.FINISHED) & np.isnan(values).all(axis=1)] = State.FAILED
    account.leave_out(states == State.UNFINISHED, "still running or waiting")
    account.leave_out(states == State.STOPPED, "pruned or stopped early")
    if roles.budget and (rows := np.flatnonzero(states == State.FINISHED)).size:
        budget, own = table.numbers(roles.budget)[rows], [factor.take(rows) for factor in factors]
        groups = combine(own[: len(roles.by)], len(rows))
        early = below_budget(budget, groups, own[len(roles.by) :])
        states[rows[early]] = State.STOPPED
        name = show(roles.budget)
        account.leave_out(
            early,
            f"stopped early, with {name} below {listed(np.unique(budget[~early]).tolist(), 5)} "
            f"(--by {name} reads each budget on its own, --budget none mixes them)",
        )
    values[states != State.FINISHED] = np.nan
    return values, states


def _sort_repeats(table: Table, trials: Trials, roles: Roles, options: Options, account: Account) -> Trials:
    """Label the repeats, and mark copies as unused."""
    rows = np.flatnonzero(trials.states <= State.FAILED)
    cells = combine([*trials.by, *trials.factors], len(trials))[rows]
    named = [parameters.read_factor(table, column, column) for column in roles.repeats]
    seeds = (parameters.read_factor(table, column, column) for column in roles.seeds)
    labels, key = repeats.choose_labels(rows, cells, named, seeds)
    if count_of(key) == len(rows) and len(roles.values) == 1:  # each row is a repeat of its own
        return dataclasses.replace(trials, labels=labels)
    copies = np.zeros(len(rows), bool)
    if not options.keep_copies:
        copies = repeats.find_copies(table, rows, cells, key, trials.values[rows], bool(labels))
    account.leave_out(copies, "copied from another (--keep-copies counts copies as repeats)")
    finished = ~copies & (trials.states[rows] == State.FINISHED)
    used = roles.used() | {label.name for label in labels}
    repeats.check_no_hidden_factor(table, rows[finished], key[finished], used)
    states = trials.states.copy()
    states[rows[copies]] = State.UNUSED
    return dataclasses.replace(trials, labels=labels, states=states)


def _without_constants(trials: Trials, options: Options, account: Account) -> Trials:
    factors = [factor for factor in trials.factors if factor.levels != (EMPTY,)]
    if not factors:
        raise InputError("Every parameter is empty in every row.")
    if options.keep_constant or all(len(factor) == 1 for factor in factors):
        return dataclasses.replace(trials, factors=factors)
    account.constants = {factor.name: factor.levels[0] for factor in factors if len(factor) == 1}
    return dataclasses.replace(trials, factors=[factor for factor in factors if len(factor) > 1])
