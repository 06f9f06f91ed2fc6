"""One level written in two ways, and levels that are mistyped."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hposcape.scenarios.readers.cells import is_number
from hposcape.scenarios.readers.factors import Factor, combine
from hposcape.scenarios.readers.wording import show
from hposcape.scenarios.support import InputError


def stray_spellings(factor: Factor) -> dict[str, str]:
    """Map each level that is another in other letter case, with too few rows to be its own, to that one."""
    counts = np.bincount(factor.codes, minlength=len(factor))
    texts = {
        level: count for level, count in zip(factor.levels, counts, strict=True) if isinstance(level, str)
    }
    usual: dict[str, str] = {}
    strays = {}
    for level in sorted(texts, key=lambda level: -texts[level]):
        first = usual.setdefault(unicodedata.normalize("NFKC", level).casefold().rstrip("."), level)
        if first != level and 2 * texts[level] <= counts.max():
            strays[level] = first
    return strays


def check_no_typo(factor: Factor) -> None:
    """Refuse a rare, garbled level among numbers, which would silently cost the axis its order."""
    numbers = [i for i, level in enumerate(factor.levels) if is_number(level)]
    garbled = [i for i, x in enumerate(factor.levels) if isinstance(x, str) and re.search(r"^#|\d", x)]
    garbled = [i for i in garbled if not factor.levels[i].isidentifier()]
    if factor.scale is None and garbled and len(numbers) > len(garbled):
        counts = np.bincount(factor.codes)
        rarest = min(garbled, key=lambda i: counts[i])
        if 2 * counts[rarest] < np.median(counts[numbers]):
            raise InputError(
                f"{factor.name!r} holds numbers, but data row {np.argmax(factor.codes == rarest) + 1} has "
                f"{show(factor.levels[rarest])!r}. Correct it, or keep it with --categorical {factor.name}."
            )


def merge_roundings(factor: Factor, others: Sequence[Factor]) -> tuple[Factor, int]:
    """Join a level and its rounding, such as 0.001953 and 0.00195, unless the table compares the two."""
    if 2 * len(factor) > len(factor.codes) or not others:
        return factor, 0
    levels, lines, merged = list(factor.levels), None, 0
    numbers = [level for level in levels if isinstance(level, float)]
    if len(numbers) != sum(map(is_number, levels)):
        return factor, 0
    start = levels.index(numbers[0]) if numbers else 0
    for i, (low, high) in enumerate(pairwise(numbers), start):
        if not 0 < high - low < 0.005 * abs(low):
            continue
        short, long = sorted((low, high), key=_digits)
        if not 3 <= _digits(short) < min(_digits(long), 7):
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
