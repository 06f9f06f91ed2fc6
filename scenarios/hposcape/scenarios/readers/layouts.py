"""The tables that tuning tools write, known by their columns."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from hposcape.scenarios.readers.cells import EMPTY, is_number, literal, parse_level
from hposcape.scenarios.readers.options import Options
from hposcape.scenarios.readers.table import Table


@dataclass(frozen=True)
class Layout:
    """What a tool's table says of itself.

    Attributes
    ----------
    params, metrics
        The column of each parameter, and the columns (one a split) of each metric, by their short names.
    aliases
        Further names that --metric takes, each with a metric's name and columns.
    directions
        Whether a metric is maximized, where the table says so.
    all_splits
        Whether the tool gives no score to a configuration that failed in any split.
    """

    format: str
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, list[str]] = field(default_factory=dict)
    aliases: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    directions: dict[str, bool] = field(default_factory=dict)
    budget: str | None = None
    cost: str | None = None
    all_splits: bool = False


_RAY_BOOKKEEPING = re.compile(
    r"done|training_iteration|trial_id|date|timestamp|time_\w+|pid|hostname|node_ip|\w+_since_restore|logdir"
    r"|\w+_total|experiment_(id|tag)|checkpoint_dir_name|should_checkpoint|warmup_time|config",
    re.IGNORECASE,
)
_MLFLOW_BOOKKEEPING = (
    "start time",
    "duration",
    "run id",
    "name",
    "source type",
    "source name",
    "user",
    "status",
)


def recognize(table: Table, options: Options) -> Layout:
    """Return the layout of the tool that wrote the table, or an empty one."""
    for column, prefix in (("params", "param_"), ("config", "config."), ("summary", "")):
        if column in table.columns and not (prefix and _prefixed(table, prefix)):
            _spread(table, column, prefix)
    readers: list[Callable[[Table], Layout | None]] = [_scikit_learn, _optuna, _ray, _mlflow]
    for reader in readers:
        if layout := reader(table):
            return layout
    plain = Layout("table", _prefixed(table, r"config[./]|params?[._]"))
    return _mlflow_export(table, options) or plain


def _prefixed(table: Table, prefix: str) -> dict[str, str]:
    matches = (re.fullmatch(f"(?:{prefix})(.+)", column, re.IGNORECASE) for column in table.columns)
    return {match[1]: match[0] for match in matches if match}


def _spread(table: Table, column: str, prefix: str) -> None:
    """Replace a column of dictionaries by one column for each key."""
    codes, cells = table.distinct(column)
    records = []
    for cell in cells:
        try:
            records.append(json.loads(cell or "{}"))
        except (ValueError, TypeError, RecursionError):
            records.append(literal(str(cell)))
        if not isinstance(records[-1], dict):
            return
    spread = pd.json_normalize([{k: "None" if v is None else v for k, v in r.items()} for r in records])
    spread = spread.add_prefix(prefix).iloc[codes].set_axis(table.frame.index)
    table.frame = table.frame.drop(columns=column).join(spread.drop(columns=table.columns, errors="ignore"))


def _scikit_learn(table: Table) -> Layout | None:
    params = _prefixed(table, "param_")
    scores = {side: _scores(table, side) for side in ("test", "train")}
    if not params or not scores["test"]:
        return None
    _mark_none(table, params)
    aliases = {
        f"{lead}{side}_{name}": (name if side == "test" else f"train_{name}", columns)
        for side, found in scores.items()
        for name, columns in found.items()
        for lead in ("", "mean_")
    }
    directions = {name: True for name, _ in aliases.values()}
    budget = table.get("n_resources")
    if budget and (resource := _resource(table, params, budget)):
        del params[resource]
    return Layout(
        "scikit-learn cv_results_", params, scores["test"], aliases, directions, budget,
        table.get("mean_fit_time"), all_splits=True,
    )  # fmt: skip


def _scores(table: Table, side: str) -> dict[str, list[str]]:
    """Return the split columns of each score in their order, or its mean where they were not saved."""
    splits: dict[str, dict[int, str]] = {}
    for column in table.columns:
        if match := re.fullmatch(rf"split(\d+)_{side}_(.+)", column, re.IGNORECASE):
            splits.setdefault(match[2], {})[int(match[1])] = column
    means = {name: [column] for name, column in _prefixed(table, f"mean_{side}_").items()}
    return means | {name: [columns[k] for k in sorted(columns)] for name, columns in splits.items()}


def _resource(table: Table, params: dict[str, str], budget: str) -> str | None:
    """Return the parameter that successive halving used as its budget."""
    amounts = table.numbers(budget)
    for name, column in params.items():
        codes, levels = table.levels(column)
        if all(map(is_number, levels)) and np.array_equal(np.array(levels)[codes], amounts):
            return name
    return None


def _mark_none(table: Table, params: dict[str, str]) -> None:
    """Write None into the empty cells that the column `params` sets. The others do not apply."""
    if not (settings := table.get("params")):
        return
    codes, texts = table.distinct(settings)
    if not all(re.fullmatch(r"\s*\{.*\}\s*", str(text), re.DOTALL) for text in texts):
        return
    table.empty = "inactive"
    for name, column in params.items():
        is_none = re.compile(rf"""["']{re.escape(name)}["']:\s*(None|null|nan)\b""", re.IGNORECASE)
        rows, levels = table.levels(column)
        empty = np.array([level is EMPTY for level in levels])[rows]
        if empty.any():
            chosen = np.array([bool(is_none.search(str(text))) for text in texts])[codes]
            table.assign(column, table.frame[column].astype(object).mask(empty & chosen, "None"))


def _optuna(table: Table) -> Layout | None:
    params = _prefixed(table, "params_")
    values = [column for column in table.columns if re.fullmatch(r"value|values?_.+", column, re.IGNORECASE)]
    if not params or not values:
        return None
    aliases = {name: (name, [column]) for name, column in _prefixed(table, "user_attrs_").items()}
    aliases |= {name: (column, [column]) for name, column in _prefixed(table, "values?_").items()}
    return Layout(
        table.format or "Optuna trials_dataframe", params, {column: [column] for column in values}, aliases,
        table.directions, cost=table.get("duration"),
    )  # fmt: skip


def _ray(table: Table) -> Layout | None:
    params = _prefixed(table, r"config[/.](?:train_loop_config[/.])?")
    if not params or not table.get("trial_id", "training_iteration"):
        return None
    others = [c for c in table.columns if c not in params.values() and not _RAY_BOOKKEEPING.fullmatch(c)]
    metrics = {column: [column] for column in others if holds_numbers(table, column)}
    budget, cost = table.get("training_iteration"), table.get("time_total_s")
    return Layout("Ray Tune results", params, metrics, budget=budget, cost=cost)


def _mlflow(table: Table) -> Layout | None:
    params, metrics = _prefixed(table, r"params\."), _prefixed(table, r"metrics\.")
    if not params or not metrics:
        return None
    return Layout("MLflow runs", params, {name: [column] for name, column in metrics.items()})


def _mlflow_export(table: Table, options: Options) -> Layout | None:
    """The web page's export has no prefixes, but sorts the parameters, then the metrics, then the tags."""
    if not (table.get("Run ID") and table.get("Source Type", "Start Time")):
        return None
    columns = [column for column in table.columns if column.lower() not in _MLFLOW_BOOKKEEPING]
    restarts = [i + 1 for i, (a, b) in enumerate(pairwise(columns)) if a > b and a.lower() > b.lower()]
    cut = min([*restarts, len(columns)])
    named = [i for i, column in enumerate(columns[:cut]) if column in map(table.get, options.metric)]
    if named or not restarts or not holds_numbers(table, columns[cut]):  # the metrics went on in order
        cut = min([*named, cut])
        while cut and table.looks_measured(columns[cut - 1]):
            cut -= 1
    metrics = {column: [column] for column in columns[cut:] if holds_numbers(table, column)}
    params = {column: column for column in columns[:cut]}
    return Layout("MLflow export", params, metrics, cost=table.get("Duration"))


def holds_numbers(table: Table, column: str) -> bool:
    """Tell whether the first filled cells of a column are mostly numbers."""
    cells = [parse_level(cell, ",") for cell in table.frame[column].iloc[:2000].dropna()]
    return 2 * sum(map(is_number, cells)) > sum(cell is not EMPTY for cell in cells)
