"""Rows of one configuration: which are copies, what labels the others, and their order as repeats."""

import math
import re
import shlex
from collections.abc import Iterable

import numpy as np

from hposcape.scenarios.readers.factors import Factor, count_of, joint, pair
from hposcape.scenarios.readers.table import Table
from hposcape.scenarios.readers.wording import listed
from hposcape.scenarios.support import Bools, Floats, InputError, Ints

_BOOKKEEPING = re.compile(
    r"time|date|created|updated|duration|host|node|^(state|status|user|pid)$", re.IGNORECASE
)


def choose_labels(
    rows: Ints, cells: Ints, named: list[Factor], seeds: Iterable[Factor]
) -> tuple[list[Factor], Ints]:
    """Return the columns that label repeats, and a number for each cell with its labels.

    They are those named, and while rows remain alike, any seed or fold that the cells share.
    """
    labels, key = named, pair(cells, *(factor.codes[rows] for factor in named))
    if count_of(key) < len(key):
        most = int(np.bincount(cells).max())
        for seed in sorted(seeds, key=len):
            if 1 < len(seed) <= 2 * most and count_of(finer := pair(key, seed.codes[rows])) > count_of(key):
                labels, key = [*labels, seed], finer
    return labels, key


def find_copies(table: Table, rows: Ints, cells: Ints, key: Ints, values: Floats, labelled: bool) -> Bools:
    """Return which of `rows` copy an earlier one. `key` numbers their `cells` together with their labels."""
    splits, measured = values.shape[1] > 1, ~np.isnan(values).all(axis=1)
    if splits:  # equal in every split: the same run, even under another seed
        key = np.where(measured, cells, count_of(cells) + key)
    if np.bincount(key).max() == 1:
        return np.zeros(len(key), bool)
    same = pair(key, np.unique(_hash(key, values), return_inverse=True)[1])
    if labelled or splits or count_of(same) == len(same):
        return rank_within(same) > 0
    others = [table.distinct(column) for column in table.columns if column.lower() != "index"]
    whole = joint([(same, len(same)), *((codes[rows], len(raw)) for codes, raw in others)], len(rows))
    rank, sizes = rank_within(whole), np.bincount(whole)
    if count_of(pair(same[measured])) == count_of(pair(key[measured])):  # the metric has no noise
        return np.where(measured, rank_within(same), rank) > 0
    # Equal rows may also be true repeats of a discrete metric. They are, if they make the counts more even.
    surplus = rank >= sizes[whole] // math.gcd(*np.unique(sizes).tolist())
    return surplus if _evenness(key[~surplus]) > _evenness(key[rank == 0]) else rank > 0


def _evenness(ids: Ints) -> float:
    """Return the share of the things in `ids` that occur as often as is usual."""
    counts = np.bincount(ids)
    counts = counts[counts > 0]
    return float(np.bincount(counts).max() / len(counts))


def check_no_hidden_factor(table: Table, rows: Ints, key: Ints, used: set[str]) -> None:
    """Refuse to average over a column that crosses the configurations, such as the data set."""
    sizes = np.bincount(key)
    several = sizes[key] > 1
    if 2 * several.sum() <= len(key):
        return
    rows, key = rows[several], pair(key[several])
    suspects = []
    for column in table.columns:
        if column not in used and not _BOOKKEEPING.search(column):
            codes = pair(table.distinct(column)[0][rows])
            if _crosses(key, codes):
                suspects.append((count_of(pair(key, codes)), column))
    if suspects:
        column, names = shlex.quote(max(suspects)[1]), listed([name for _, name in suspects])
        raise InputError(
            f"Rows of one configuration differ in {names}. Say what that is:\n"
            f"  --by {column} for separate problems, --repeat {column} for repeats,\n"
            f"  --budget {column} for checkpoints of one run, or a place in --params."
        )


def _crosses(cells: Ints, codes: Ints) -> bool:
    """Tell whether a column was varied on purpose: it spreads over the cells too evenly for chance."""
    sizes, values = np.bincount(cells), count_of(codes)
    if len(sizes) < 2 or not 1 < values <= 4 * sizes.max():
        return False
    both = pair(cells, codes)
    chance_meetings = (sizes * (sizes - 1) / 2).sum() * ((np.bincount(codes) / len(codes)) ** 2).sum()
    if count_of(both) == len(both) and chance_meetings >= 10:
        return True
    return count_of(both) >= max(1.5, 0.8 * values) * len(sizes) and _evenness(both) >= 0.95


def place_repeats(cells: Ints, labels: Ints | None, values: Floats) -> tuple[Ints, bool]:
    """Return each row's position among the repeats of its cell, and whether positions are paired.

    Without shared labels the order comes from a hash of cell and value. Row order must not matter,
    and an order by value would let a paired test see differences where there are none.
    """
    most = int(np.bincount(cells).max())
    if most == 1:
        return np.zeros(len(cells), int), values.shape[1] > 1 and (labels is None or not np.ptp(labels))
    if labels is not None:
        labels = pair(labels)
        if count_of(labels) <= 2 * most and count_of(pair(cells, labels)) == len(cells):
            return labels, True
    order = np.argsort(_hash(cells, values))
    slots = np.empty(len(cells), int)
    slots[order] = rank_within(cells[order])
    return slots, False


def rank_within(ids: Ints) -> Ints:
    """Return how many earlier rows have the same id."""
    order = np.argsort(ids, kind="stable")
    sizes = np.bincount(ids)
    ranks = np.empty(len(ids), int)
    ranks[order] = np.arange(len(ids)) - (sizes.cumsum() - sizes)[ids[order]]
    return ranks


def _hash(ids: Ints, values: Floats) -> Ints:
    """Mix each row's id and values into 64 bits, with the finalizer of SplitMix64."""
    state = np.zeros(len(ids), np.uint64)
    words = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    for word in (ids.astype(np.uint64), *words.T):
        state += word + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state
