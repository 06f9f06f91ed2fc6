"""The TOML form of a grid."""

import math
import os
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from hposcape.experiments.collecting.grid import Grid
from hposcape.scenarios import Axis, InputError
from hposcape.scenarios.readers.numbers import choose_scale
from hposcape.scenarios.support import check_choice

_SETTINGS = ("metric", "maximize", "repeats", "repeat", "paired", "interval")


def read_grid(path: str | os.PathLike[str]) -> Grid:
    """Read a grid file, or its text. Every error names the file."""
    is_text = isinstance(path, str) and "\n" in path
    try:
        return _grid(tomllib.loads(str(path) if is_text else Path(path).read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"Cannot read the grid {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{'The grid' if is_text else path}: {error}") from error


def _grid(document: dict[str, Any]) -> Grid:
    _table("the file", document, (*_SETTINGS, "parameters", "fixed", "fidelity"))
    parameters = _table("[parameters]", document.pop("parameters", {}))
    if not parameters:
        raise InputError("The table [parameters] needs at least one line, such as C = [0.1, 1, 10].")
    fixed = {name: _level(value) for name, value in _table("[fixed]", document.pop("fixed", {})).items()}
    if "fidelity" in document:
        fidelity = _table("[fidelity]", document["fidelity"], ("name", "levels", "scale", "one_run"))
        document["one_run"] = fidelity.pop("one_run", False)
        document["fidelity"] = _axis(fidelity.pop("name", None), fidelity)
    return Grid([_axis(name, entry) for name, entry in parameters.items()], fixed=fixed, **document)


def _table(place: str, table: Any, keys: Collection[str] = ()) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a table; got {table!r}.")
    for key in table if keys else ():
        check_choice(f"A key of {place}", key, keys)
    return table


def _axis(name: str, entry: Any) -> Axis:
    table = entry if isinstance(entry, dict) else {"levels": entry}
    _table(f"the parameter {name!r}", table, ("levels", "scale", "categorical"))
    if not isinstance(table.get("levels"), list):
        raise InputError(
            f"{name!r} needs a list of levels; got {entry!r}. A constant belongs in [fixed], "
            "and settings such as repeats above the first table."
        )
    levels = list(map(_level, table["levels"]))
    numeric = all(level is None or type(level) in (int, float) for level in levels)
    categorical = table.get("categorical", not numeric and "scale" not in table)
    if not isinstance(categorical, bool):
        raise InputError(f"categorical must be true or false; {name!r} has {categorical!r}.")
    scale = "linear"
    if numeric and not categorical:
        levels.sort(key=lambda level: (level is None, level or 0))
        scale = choose_scale(
            sorted({level for level in levels if level is not None and math.isfinite(level)})
        )
    return Axis(name, levels, table.get("scale", scale), categorical)


def _level(value: Any) -> Any:
    """TOML has no null, so "None" stands for it, and ``{ text = "None" }`` for that word."""
    match value:
        case "None":
            return None
        case {"text": str(text)} if len(value) == 1:
            return text
        case list():
            return tuple(map(_level, value))
    return value
