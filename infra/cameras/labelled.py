"""Recordings whose arrays have names: NetCDF, Zarr and .npz, hotleg's own stacks among them."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
import zarr
from numpy.typing import ArrayLike

from ...errors import InputError
from ...physics.arrays import Array
from ...physics.cooldown.radiometry import SETTING_UNITS
from ..stores import open_store
from .arrays import array_clip, read_npz
from .clips import Clip, no_temperatures
from .units import seconds_per, stated_scale

STACK = "stack"
RAW_NAMES = "counts", "readings"  # of a stack's whole and fractional raw values


def open_zarr(path: Path) -> Clip:
    try:
        zarr.open_array(path, mode="r")
    except (ValueError, OSError, TypeError, KeyError):  # a group, as xarray writes, and not one bare array
        return _clip(path, open_store(path, STACK))
    return array_clip(path, partial(zarr.open_array, path, mode="r"))


def open_netcdf(path: Path) -> Clip:
    try:
        dataset = xr.open_dataset(path, cache=False, decode_timedelta=False)
    except (ValueError, OSError, TypeError, IndexError, KeyError):
        raise no_temperatures(path, "it is not an intact NetCDF file") from None
    return _clip(path, dataset)


def open_npz(path: Path) -> Clip:
    arrays = read_npz(path)
    named = {name: (("time", "y", "x")[-array.ndim :], array) for name, array in arrays.items() if array.ndim in {2, 3}}
    try:
        dataset = xr.Dataset(named, coords={"time": arrays["time"]} if "time" in arrays else None)
    except ValueError:
        raise no_temperatures(path, "its arrays differ in size") from None
    return _clip(path, dataset)


def _clip(path: Path, dataset: xr.Dataset) -> Clip:
    frames = _frames(path, dataset)
    settings: Mapping[str, ArrayLike]
    if frames.name in RAW_NAMES and _is_calibrated(dataset):
        settings = {name: dataset[name].values for name in SETTING_UNITS if name in dataset}
    else:
        settings = stated_scale(str(frames.attrs.get("units", "K" if _is_kelvin(frames) else "")))
    dead = None
    if dataset.attrs.get("hotleg_kind") == STACK:
        dead = dataset["dead"].values if "dead" in dataset else np.zeros(frames.shape[1:], bool)
    return array_clip(
        path,
        partial(xr.Variable.copy, frames.variable, deep=False),
        time=_seconds(path, frames),
        settings=settings,
        losses=str(dataset.attrs.get("losses", "")).splitlines(),
        dead=dead,
        frozen=int(dataset.attrs.get("frozen_frames", 0)),
    )


def _frames(path: Path, dataset: xr.Dataset) -> xr.DataArray:
    """The variable that holds the frames, as (time, y, x). Raw values come first, as they can be calibrated anew."""
    pictures = [name for name, variable in dataset.data_vars.items() if variable.ndim == 3] or [
        name for name, variable in dataset.data_vars.items() if variable.ndim == 2 and "time" not in variable.dims
    ]
    preferred = [name for name in (*RAW_NAMES * _is_calibrated(dataset), "temperature") if name in pictures]
    if not pictures:
        raise no_temperatures(path, "it has no variable along (time, y, x)")
    if len(pictures) > 1 and not preferred:
        raise InputError(f"{path} holds {', '.join(map(str, pictures))}. Name the one to read `temperature`.")
    frames = dataset[(preferred or pictures)[0]]
    if frames.ndim == 2:
        frames = frames.drop_vars("time", errors="ignore").expand_dims("time")
    place = {"time": -1, "t": -1, "frame": -1, "x": 1}
    return frames.transpose(*sorted(frames.dims, key=lambda dim: place.get(str(dim).lower(), 0)))


def _is_calibrated(dataset: xr.Dataset) -> bool:
    return "planck_b" in dataset or "scale" in dataset


def _is_kelvin(frames: xr.DataArray) -> bool:
    """A stack's `temperature` is in kelvin by definition, unless whole numbers show it to be counts."""
    return frames.name == "temperature" and frames.dtype.kind == "f"


def _seconds(path: Path, frames: xr.DataArray) -> Array | None:
    name = next((name for name in ("time", "t", frames.dims[0]) if name in frames.coords), None)
    if name is None or (time := frames[name]).dims != frames.dims[:1]:
        return None
    if time.dtype.kind in "mM":
        return np.asarray((time.values - time.min().values) / np.timedelta64(1, "s"))
    # Without a unit, a coordinate of any other name counts frames.
    factor = seconds_per(str(time.attrs.get("units", "s" if name == "time" else "")))
    return time.values.astype(float) * factor if factor and time.dtype.kind in "uif" else None
