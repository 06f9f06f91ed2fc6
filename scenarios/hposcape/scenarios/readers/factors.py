"""A column as ordered levels with each row's position among them, and the combinations of such columns."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hposcape.scenarios.axis import Axis
from hposcape.scenarios.readers.cells import EMPTY, by_type, sort_key
from hposcape.scenarios.readers.numbers import choose_scale
from hposcape.scenarios.readers.reading import Parameter
from hposcape.scenarios.support import Ints


@dataclass(frozen=True)
class Factor:
    """Sorted, distinct `levels`, and the position of each row among them. `scale` is the user's choice."""

    name: str
    codes: Ints
    levels: tuple[Any, ...]
    scale: str | None = None

    @classmethod
    def build(cls, name: str, codes: Ints, levels: Sequence[Any], scale: str | None = None) -> "Factor":
        """Sort the levels, and join those that are equal."""
        cells, flag, whole, real = by_type(levels, bool, int, float)
        ordered: list[Any] = []
        moves = np.empty(len(cells), int)
        for chosen in (flag, whole | real):  # apart, as True equals 1
            alike = cells[chosen].astype(float) if real[chosen].all() else cells[chosen]
            distinct, places = np.unique(alike, return_inverse=True)
            moves[chosen] = places + len(ordered)
            ordered += distinct.tolist()
        rest = ~(flag | whole | real)
        others = {level: i for i, level in enumerate(sorted(set(cells[rest]), key=sort_key), len(ordered))}
        moves[rest] = [others[level] for level in cells[rest]]
        narrow = moves.astype(np.min_scalar_type(-len(cells)))
        return cls(name, narrow.take(codes), (*ordered, *others), scale)

    def __len__(self) -> int:
        return len(self.levels)

    def replace_levels(self, levels: Sequence[Any]) -> "Factor":
        """Return the factor with a new value for each level."""
        return Factor.build(self.name, self.codes, levels, self.scale)

    def take(self, rows: Ints) -> "Factor":
        """Return the factor of some rows, in ascending order, with only the levels that they use."""
        if len(rows) == len(self.codes):
            return self
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self)) > 0
        levels = tuple(map(self.levels.__getitem__, np.flatnonzero(used).tolist()))
        return dataclasses.replace(self, codes=(used.cumsum() - 1).astype(codes.dtype)[codes], levels=levels)

    @property
    def empty(self) -> Any:
        """Which rows have an empty cell."""
        return self.codes == (len(self) - 1 if self.levels[-1] is EMPTY else -1)

    @cached_property
    def numeric(self) -> bool:
        """Whether the levels have an order: numbers, and perhaps None for no limit."""
        kinds = set(map(type, self.levels)) - {type(None), type(EMPTY)}
        return self.scale != "categorical" and bool(kinds) and kinds <= {int, float}

    @cached_property
    def parameter(self) -> Parameter:
        """The levels that are not empty, and their scale."""
        levels = self.levels[:-1] if self.levels[-1] is EMPTY else self.levels
        if not self.numeric:
            return Parameter(self.name, levels, "categorical")
        return Parameter(self.name, levels, self.scale or choose_scale([x for x in levels if x is not None]))

    def axis(self) -> Axis:
        """Return the factor as an axis."""
        scale = self.parameter.scale if self.numeric else "linear"
        return Axis(self.name, self.parameter.levels, scale, categorical=not self.numeric)


def combine(factors: Sequence[Factor], rows: int) -> Ints:
    """Number the combinations of levels that occur from 0, in C order."""
    return joint([(factor.codes, len(factor)) for factor in factors], rows)


def joint(columns: Sequence[tuple[Ints, int]], rows: int) -> Ints:
    """`combine` for (codes, number of levels) pairs. The full product may be of any size."""
    narrow = math.prod(count for _, count in columns) < 1 << 31
    key: Any = np.zeros(rows, np.int32 if narrow else np.int64)
    size = 1
    for codes, count in columns:
        if size * count >= 1 << 62:
            key, size = _dense(key, size), rows
        if count > 1:
            key *= count
            key += codes
            size *= count
    return _dense(key, size)


def _dense(key: Ints, size: int) -> Any:
    if size > 4 * len(key):
        return np.unique(key, return_inverse=True)[1]
    used = np.zeros(size, bool)
    used[key] = True
    return key if used.all() else (used.cumsum() - 1)[key]


def pair(*ids: Ints) -> Ints:
    """`combine` for arrays that number things from 0."""
    return joint([(codes, count_of(codes)) for codes in ids], len(ids[0]))


def count_of(ids: Ints) -> int:
    """Return how many things are numbered."""
    return int(ids.max(initial=-1)) + 1
