"""From a user's tuning results to landscapes. Only a table makes this import pandas.

A source becomes a `Table` (`files`, `objects`), whose columns get their `Roles` (`layouts`, `roles`). Its
rows become `Trials` (`trials`), which `branches` divides and `parts` turns into a `Reading`'s landscapes.
"""

import dataclasses
import os
from pathlib import Path
from typing import Any

import h5py

from hposcape.scenarios.catalog import load
from hposcape.scenarios.landscape import Landscape
from hposcape.scenarios.readers.options import Options
from hposcape.scenarios.readers.reading import Part, Reading
from hposcape.scenarios.readers.stored import reading_of
from hposcape.scenarios.support import InputError, Progress, silent

__all__ = ["Part", "Reading", "read"]


def read(source: Any, *, progress: Progress = silent, **options: Any) -> Reading:
    """Read tuning results, and say what was understood.

    Parameters
    ----------
    source
        The path of a table (CSV, TSV, Parquet, xlsx, JSON Lines) or of a scenario file, a scenario's name, a
        DataFrame, a fitted scikit-learn search or its ``cv_results_``, or an Optuna study, storage or URL.
    params, metric, repeat, by
        Columns, as a list or separated by commas: the hyper-parameters, the result (several columns are
        repeats), the fold or seed, and what tells separate problems apart.
    maximize
        Whether higher is better. Needed unless the source says so.
    options
        ``interval``, ``log``, ``linear``, ``categorical``, ``empty``, ``digits``, ``keep_constant``,
        ``keep_copies``, ``coverage``, ``status``, ``budget``, ``cost``, ``study``, ``sheet``, ``decimal`` and
        ``encoding`` are the flags of ``hposcape import``.

    Examples
    --------
    >>> table = {"lr": [0.001, 0.01, 0.1] * 2, "seed": [0, 0, 0, 1, 1, 1], "acc": [.7, .9, .6, .8, .9, .5]}
    >>> reading = read(table, params="lr", metric="acc", maximize=True)
    >>> reading.landscape
    <Landscape lr[3], maximize acc, repeats=2, interval=student>
    >>> reading.best.configuration, reading.parameters[0].scale
    ({'lr': 0.01}, 'log')
    """
    chosen = Options.parse(options)
    if not isinstance(source, Landscape) and not _is_scenario(source):
        from hposcape.scenarios.readers.assemble import read_table

        return read_table(source, chosen, progress)
    if unused := dataclasses.replace(chosen, interval=None).flags():
        raise InputError(f"{source} is a scenario, not a table, so it takes no {', '.join(unused)}.")
    landscape = source if isinstance(source, Landscape) else load(source, progress=progress)
    if chosen.interval:
        landscape = landscape.with_interval(chosen.interval)
    return reading_of(landscape, landscape.name if isinstance(source, Landscape) else os.fspath(source))


def _is_scenario(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike) or "://" in str(source):
        return False
    path = Path(source)
    if path.suffix.lower() in (".h5", ".hdf5"):
        return True
    return h5py.is_hdf5(path) if path.is_file() else not (path.suffix or path.exists())
