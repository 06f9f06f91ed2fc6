"""What `read` takes as a table: files, frames, scikit-learn searches, Optuna studies and storages."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from hposcape.scenarios.extras import require
from hposcape.scenarios.readers.files import frame_of, read_file
from hposcape.scenarios.readers.options import Options
from hposcape.scenarios.readers.table import Table
from hposcape.scenarios.readers.wording import listed
from hposcape.scenarios.support import InputError


def open_table(source: Any, options: Options) -> Table:
    """Return the table in a source."""
    if isinstance(source, str | os.PathLike):
        return _open_location(os.fspath(source), options)
    kind = type(source).__name__
    if isinstance(source, pd.DataFrame):
        named = any(name is not None and name not in source.columns for name in source.index.names)
        return Table(source.reset_index(drop=not named), kind)
    if isinstance(source, Mapping | list):
        return Table(frame_of(source), "")
    if hasattr(source, "cv_results_"):
        return Table(frame_of(source.cv_results_), kind)
    if hasattr(source, "trials_dataframe"):
        return _study_table(source)
    if hasattr(source, "get_all_studies"):
        return _study_table(_load_study(source, options.study))
    raise InputError(
        f"Cannot read this {kind}. Give a path, a DataFrame, a scikit-learn search that has been fitted, "
        "or an Optuna study or storage."
    )


def _open_location(location: str, options: Options) -> Table:
    if location.startswith(("http:", "https:", "ftp:", "s3:", "gs:")):
        raise InputError("Tables are not downloaded. Save the file, and give its path.")
    if "://" in location and not location.startswith("sqlite:///"):
        return _study_table(_load_study(location, options.study))
    path = Path(location.removeprefix("sqlite:///"))
    if not path.is_file():
        raise InputError("This is a folder, not a file." if path.is_dir() else "There is no such file.")
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"SQLite format 3"):
        url = f"sqlite:///file:{quote(quote(path.resolve().as_posix()))}?mode=ro&uri=true"
        return _study_table(_load_study(url, options.study))
    if start.startswith(b'{"op_code"'):
        return _study_table(_load_study(path, options.study))
    return read_file(path, options)


def _load_study(storage: Any, name: str | None) -> Any:
    """Open a storage, a database URL or a journal file without changing it."""
    require("optuna", "optuna", "An Optuna storage")
    import optuna

    try:
        if isinstance(storage, Path):
            storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(storage)))
        elif isinstance(storage, str):
            storage = optuna.storages.RDBStorage(storage, skip_table_creation=True)
        names = optuna.get_all_study_names(storage)
    except Exception as error:  # each database driver has errors of its own
        raise InputError(f"This is no Optuna storage that can be opened: {type(error).__name__}.") from error
    if name is None and len(names) == 1:
        name = names[0]
    if name not in names:
        raise InputError(f"Choose a study with --study. The storage holds: {listed(names, 40) or 'none'}.")
    return optuna.load_study(study_name=name, storage=storage)


def _study_table(study: Any) -> Table:
    """Return the trials. Unlike its data frame, a study tells None from a parameter that does not apply."""
    frame = study.trials_dataframe(("number", "value", "duration", "user_attrs", "state"))
    trials = study.get_trials(deepcopy=False)
    for name in sorted({name for trial in trials for name in trial.params}):
        frame[f"params_{name}"] = [str(trial.params.get(name, "")) for trial in trials[: len(frame)]]
    table = Table(frame, study.study_name)
    table.format, table.empty = "Optuna study", "inactive"
    maximized = [direction.name == "MAXIMIZE" for direction in study.directions]
    names = study.metric_names or range(len(maximized))
    table.directions = {f"values_{name}": up for name, up in zip(names, maximized, strict=True)}
    if len(maximized) == 1:
        table.directions = {column: maximized[0] for column in frame if column.startswith("value")}
    return table
