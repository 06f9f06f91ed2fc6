"""The scenario file. docs/file-format.md describes it; a change to the layout needs a new version."""

import json
import os
from collections.abc import Sequence
from typing import Any

import h5py
import numpy as np

from hposcape.scenarios.axis import Axis
from hposcape.scenarios.intervals import Interval
from hposcape.scenarios.landscape import Landscape, check_bounds
from hposcape.scenarios.limits import check_size
from hposcape.scenarios.support import Floats, InputError, atomic_path

FORMAT = "hposcape-scenario"
FORMAT_VERSION = 1
_ARRAYS = ("value", "lower", "upper", "count", "samples", "cost")
_CHUNK_VALUES = 1 << 17


def write_scenario(landscape: Landscape, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write `landscape` to an HDF5 file, atomically."""
    fidelity = [landscape.fidelity] if landscape.fidelity else []
    stored = [_stored_arrays(rung) for rung in (*landscape.rungs, landscape)]
    with atomic_path(path, overwrite=overwrite) as scratch, h5py.File(scratch, "w", track_order=True) as file:
        taken = {*_ARRAYS, "repeat"}
        scales = [_write_axis(file, axis, taken) for axis in (*fidelity, *landscape.axes)]
        file.attrs.update(_attributes(landscape, [scale.name[1:] for scale in scales]))
        scales.append(file.create_dataset("repeat", data=np.arange(landscape.repeats)))
        scales[-1].make_scale("repeat")
        for key in stored[-1]:
            dataset = _write_array(
                file, key, np.stack([s[key] for s in stored]) if fidelity else stored[0][key]
            )
            for dimension, scale in zip(dataset.dims, scales, strict=False):
                dimension.attach_scale(scale)


def _stored_arrays(landscape: Landscape) -> dict[str, Any]:
    value, lower, upper, samples = landscape.loss, landscape.lower, landscape.upper, landscape.samples
    if landscape.maximize:
        value, lower, upper, samples = -value, -upper, -lower, None if samples is None else -samples
    arrays = (value, lower, upper, landscape.counts.astype(np.int32), samples, landscape.cost)
    return {key: array for key, array in zip(_ARRAYS, arrays, strict=True) if array is not None}


def _attributes(landscape: Landscape, dimensions: list[str]) -> dict[str, Any]:
    interval = landscape.interval
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "name": landscape.name,
        "metric": landscape.metric,
        "direction": "maximize" if landscape.maximize else "minimize",
        "dimensions": json.dumps(dimensions),
        "has_fidelity": int(landscape.fidelity is not None),
        "paired": int(landscape.paired),
        "interval_method": interval.method,
        "interval_level": np.nan if interval.level is None else interval.level,
        "interval_parameter": np.nan if interval.parameter is None else interval.parameter,
        "provenance": json.dumps(landscape.provenance),
    }


def _write_axis(file: h5py.File, axis: Axis, taken: set[str]) -> h5py.Dataset:
    """Store an axis as a dimension scale, under a name that HDF5 and netCDF can hold."""
    key = "".join(char if char.isalnum() or char in "_-" else "_" for char in axis.name)
    while key in taken:
        key += "_"
    taken.add(key)
    if axis.categorical:
        labels = [x if isinstance(x, str) and x.isprintable() else json.dumps(x) for x in axis.levels]
        scale = file.create_dataset(key, data=labels, dtype=h5py.string_dtype())
    else:
        scale = file.create_dataset(key, data=[np.inf if x is None else float(x) for x in axis.levels])
    scale.make_scale(key)
    scale.attrs.update(
        long_name=axis.name,
        scale=axis.scale,
        categorical=int(axis.categorical),
        levels=json.dumps(axis.levels),
    )
    return scale


def _write_array(file: h5py.File, key: str, array: Any) -> h5py.Dataset:
    if array.dtype == np.float64:
        with np.errstate(over="ignore"):
            narrow = array.astype(np.float32)
        array = narrow if np.array_equal(narrow, array, equal_nan=True) else array
    chunks, room = [], _CHUNK_VALUES
    for length in reversed(array.shape):  # whole trailing dimensions, so that a chunk is one run of memory
        chunks.append(max(1, min(length, room)))
        room //= length
    return file.create_dataset(
        key, data=array, chunks=tuple(reversed(chunks)), compression=1, shuffle=True, fletcher32=True
    )


def read_scenario(path: str | os.PathLike[str]) -> Landscape:
    """Read a scenario file, checking its version, size and bounds."""
    try:
        with h5py.File(path, "r") as file:
            _check_version(file)
            return _read_landscape(file)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open {path}: {os.strerror(error.errno or 0)}.") from error
    except (OSError, KeyError, ValueError, TypeError, IndexError, RuntimeError, AttributeError) as error:
        raise InputError(
            f"{path} is truncated, damaged or no HDF5 scenario file (scenarios.read takes tables): {error}"
        ) from error


def _check_version(file: h5py.File) -> None:
    if str(file.attrs.get("format")) != FORMAT:
        raise InputError("This is an HDF5 file, but no hposcape scenario: it lacks the attribute 'format'.")
    version = int(file.attrs["format_version"])
    if version > FORMAT_VERSION:
        raise InputError(
            f"The file has format version {version}, and this hposcape reads up to {FORMAT_VERSION}. "
            "Upgrade hposcape."
        )


def _read_landscape(file: h5py.File) -> Landscape:
    attrs = file.attrs
    dimensions = [_read_axis(file[key]) for key in json.loads(attrs["dimensions"])]
    fidelity = dimensions[0] if attrs["has_fidelity"] else None
    axes = tuple(dimensions[1:] if fidelity else dimensions)
    repeats = len(file["repeat"])
    check_size([len(axis) for axis in axes], repeats * (len(fidelity) if fidelity else 1))
    shape = [len(axis) for axis in dimensions]
    arrays = {key: _read_array(file[key], shape) for key in ("value", "lower", "upper")}
    arrays |= {key: _read_array(file[key], [*shape, repeats]) for key in ("samples", "cost") if key in file}
    if fidelity is None:
        return _rung(axes, arrays, attrs)
    rungs = [_rung(axes, {key: a[i] for key, a in arrays.items()}, attrs) for i in range(len(fidelity))]
    return Landscape.from_fidelities(fidelity, rungs)


def _read_axis(scale: h5py.Dataset) -> Axis:
    attrs = scale.attrs
    return Axis(attrs["long_name"], json.loads(attrs["levels"]), attrs["scale"], bool(attrs["categorical"]))


def _read_array(dataset: h5py.Dataset, shape: Sequence[int]) -> Floats:
    if dataset.shape != tuple(shape):
        raise InputError(f"{dataset.name[1:]!r} has shape {dataset.shape}, but the axes need {tuple(shape)}.")
    return np.asarray(dataset[()], dtype=float)


def _rung(axes: tuple[Axis, ...], arrays: dict[str, Floats], attrs: h5py.AttributeManager) -> Landscape:
    loss, lower, upper, samples = arrays["value"], arrays["lower"], arrays["upper"], arrays.get("samples")
    check_bounds(axes, loss, lower, upper)
    maximize = attrs["direction"] == "maximize"
    if maximize:
        loss, lower, upper, samples = -loss, -upper, -lower, None if samples is None else -samples
    parameter, level = (
        None if np.isnan(attrs[key]) else float(attrs[key])
        for key in ("interval_parameter", "interval_level")
    )
    return Landscape(
        axes, loss, lower, upper, Interval(attrs["interval_method"], parameter, level), samples,
        bool(attrs["paired"]), arrays.get("cost"), attrs["metric"], maximize, attrs["name"],
        json.loads(attrs["provenance"]),
    )  # fmt: skip
