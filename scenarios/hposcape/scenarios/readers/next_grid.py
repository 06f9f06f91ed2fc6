"""The small grid around the best of a search that is no grid, as a file for `hposcape collect`."""

import json
import math
from collections.abc import Mapping
from typing import Any

from hposcape.scenarios.readers.reading import Parameter
from hposcape.scenarios.readers.roles import Roles
from hposcape.scenarios.readers.trials import Trials

_MOST_CELLS = 243
_REPEATS = 5
_MOST_LISTED = 8


def grid_around(
    best: Mapping[str, Any],
    trials: Trials,
    constants: Mapping[str, Any],
    roles: Roles,
    repeats: int,
    paired: bool,
) -> str | None:
    """Return the text of a ``grid.toml`` with up to three levels of each parameter; None if none can vary.

    Numbers vary first. In a conditional space the categories stay at the best, since they choose the branch.
    """
    present = [factor for factor in trials.factors if factor.name in best]
    axes, cells = {}, 1
    for factor in sorted(present, key=lambda factor: not factor.numeric):
        axis = factor.parameter
        levels = _levels_around(axis, best[axis.name]) if factor.numeric or not trials.conditional else []
        if len(levels) > 1 and cells * len(levels) <= _MOST_CELLS:
            kind = f'scale = "{axis.scale}"' if factor.numeric else "categorical = true"
            axes[axis.name] = f"{{ levels = {_toml(levels)}, {kind} }}"
            cells *= len(levels)
    if not axes:
        return None
    fixed = {name: _toml(level) for name, level in {**best, **constants}.items() if name not in axes}
    lines = [
        f"# {cells} configurations around the best, for:",
        "# hposcape collect MODULE:FUNCTION --grid grid.toml --out mine.h5",
        f"metric = {_toml(roles.metric)}",
        f"maximize = {_toml(roles.maximize)}",
        f"repeats = {min(repeats, 10) if repeats > 2 else _REPEATS}",
        f"paired = {_toml(paired)}",
    ]
    for title, entries in (
        ("parameters", {name: axes[name] for name in best if name in axes}),
        ("fixed", fixed),
    ):
        if entries:
            lines += ["", f"[{title}]", *(f"{_key(name)} = {text}" for name, text in entries.items())]
    return "\n".join(lines) + "\n"


def _levels_around(axis: Parameter, best: Any) -> list[Any]:
    levels = list(axis.levels)
    if axis.scale == "categorical":
        return levels if len(levels) <= 3 else []
    numbers = [level for level in levels if level is not None]
    if best is None or (1 < len(levels) <= _MOST_LISTED and all(map(_typed, numbers))):
        start = max(0, min(levels.index(best) - 1, len(levels) - 3))
        return levels[start : start + 3]
    if len(numbers) == 1:  # no range is known: halve and double, but keep a share a share
        near = [best / 2, min(best * 2, 1.0) if isinstance(best, float) and 0 < best <= 1 else best * 2]
    else:
        near = _steps(numbers, best, axis.scale == "log" and best > 0)
    whole = all(isinstance(x, int) for x in numbers)
    rounded = {math.ceil(x - 0.5 * (x > 1)) if whole else float(f"{x:.3g}") for x in near}
    return sorted({best, *rounded})


def _typed(number: float) -> bool:
    """Tell a level that somebody chose from a random draw."""
    return float(f"{number:.4g}") == number


def _steps(numbers: list[float], best: float, log: bool) -> list[float]:
    """Return two values a sixth of the range apart from the best and each other, within the range."""
    ends = next(x for x in numbers if x > 0 or not log), best, numbers[-1]
    low, middle, high = map(math.log, ends) if log else ends
    inside = [x for k in (-1, 1, -2, 2) if low <= (x := middle + k * ((high - low) / 6)) <= high]
    return [math.exp(x) if log else x for x in inside[:2]]


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _string(name)


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _toml(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    if value == "None":
        return '{ text = "None" }'
    return _string(str(value)) if value is None or isinstance(value, str) else json.dumps(value)
