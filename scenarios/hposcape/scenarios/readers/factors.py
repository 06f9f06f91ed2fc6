"""A column as ordered levels: spellings merged, the scale chosen, and each row's position among them."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from hposcape.scenarios.axis import Axis
from hposcape.scenarios.readers.cells import EMPTY, is_number, sort_key
from hposcape.scenarios.readers.reading import Parameter
from hposcape.scenarios.support import Ints

_NOISE = 1e-12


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
        keys = [(isinstance(level, bool), level) for level in levels]
        ordered = sorted(dict.fromkeys(keys), key=lambda key: sort_key(key[1]))
        position = {key: i for i, key in enumerate(ordered)}
        moves = np.array([position[key] for key in keys], np.min_scalar_type(-len(ordered)))
        return cls(name, moves[codes], tuple(level for _, level in ordered), scale)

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
        levels = tuple(self.levels[i] for i in np.flatnonzero(used))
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


def clean_levels(levels: list[Any], digits: int | None) -> list[Any]:
    """Return each level without the noise of floating point; whole numbers become integers.

    Examples
    --------
    >>> clean_levels([0.1 + 0.2, 0.10000000149011612, 1e-9], None)
    [0.3, 0.1, 1e-09]
    """
    if {level for level in levels if isinstance(level, str)} == {"none"} and any(map(is_number, levels)):
        levels = [None if level == "none" else level for level in levels]
    levels = [_clean(level, digits) if isinstance(level, float) else level for level in levels]
    if digits is None:
        numbers = sorted({x for x in levels if isinstance(x, float) and not x.is_integer()})
        same: dict[float, float] = {}
        for low, high in pairwise(numbers):
            if math.isclose(low, high, rel_tol=_NOISE):
                same[high] = same.get(low, low)
        levels = [same.get(x, x) if isinstance(x, float) else x for x in levels]
    floats = [level for level in levels if isinstance(level, float)]
    kind = int if all(x.is_integer() and abs(x) < 1e15 for x in floats) else float
    return [kind(level) if is_number(level) and abs(level) < 1e15 else level for level in levels]


def _clean(number: float, digits: int | None) -> Any:
    if math.isinf(number):
        return str(number)
    if digits is not None:
        return float(f"{number:.{digits}g}")
    if math.isclose(short := float(f"{number:.10g}"), number, rel_tol=1e-14):
        return short + 0.0
    short = float(f"{number:.5g}")
    return (
        short
        if abs(number) < 1e38 and math.isclose(float(np.float32(short)), number, rel_tol=1e-14)
        else number
    )


def merge_roundings(factor: Factor, others: Sequence[Factor]) -> tuple[Factor, int]:
    """Join a level and its rounding, such as 0.001953 and 0.00195, unless the table compares the two."""
    levels, lines, merged = list(factor.levels), None, 0
    numbers = [level for level in levels if isinstance(level, float)]
    if len(numbers) != sum(map(is_number, levels)) or 2 * len(levels) > len(factor.codes) or not others:
        return factor, 0
    start = levels.index(numbers[0]) if numbers else 0
    for i, (low, high) in enumerate(pairwise(numbers), start):
        short, long = sorted((low, high), key=_digits)
        if not 3 <= _digits(short) < min(_digits(long), 7) or not 0 < high - low < 0.005 * abs(low):
            continue
        if high - low > 0.5001 * 10 ** (math.floor(math.log10(abs(short))) + 1 - _digits(short)):
            continue
        lines = combine(others, len(factor.codes)) if lines is None else lines
        if not np.isin(lines[factor.codes == i], lines[factor.codes == i + 1]).any():
            levels[i] = levels[i + 1] = long
            merged += 1
    return (factor.replace_levels(levels), merged) if merged else (factor, 0)


def _digits(number: float) -> int:
    return len(f"{abs(number):.14e}".partition("e")[0].replace(".", "").rstrip("0"))


def choose_scale(numbers: Sequence[float]) -> str:
    """Return ``log`` if the positive levels are spaced more evenly by ratio than by difference.

    Examples
    --------
    >>> [choose_scale(x) for x in ([0, 0.01, 0.1, 1], [1, 2, 5, 10], [0, 0.3, 0.6], [100, 150, 200])]
    ['log', 'log', 'linear', 'linear']
    """
    values = np.array(numbers, dtype=float)
    positive = values[values > 0]
    if len(positive) < 2 or values[0] < 0:
        return "linear"
    span = float(positive[-1]) / float(positive[0])
    if len(positive) == 2:
        return "log" if span >= 9.99 else "linear"
    uneven_log, uneven = (
        np.std(gaps) / np.mean(gaps) for gaps in (np.diff(np.log(positive)), np.diff(values / values[-1]))
    )
    return "log" if span >= 2 and uneven_log < uneven * (1 if span >= 9.99 else 0.5) else "linear"
