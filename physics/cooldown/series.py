"""The series: `temperature(time, rod)` in K, NaN where unmeasured, with each body's position."""

import numpy as np
import xarray as xr

from ...errors import InputError
from ..arrays import Array

MAX_BODIES = 300_000
MAX_VALUES = 400_000_000  # times × bodies: 3.2 GB for each filled array

_KELVIN = {"k", "kelvin", "degk", ""}
_SECONDS = {"s", "sec", "second", "seconds", ""}
_UNITS = {"temperature": "K", "surroundings": "K", "time": "s", "contacts": "1", "weight": "1", "on_wall": "1"}
_DIMENSIONS = {
    "time": ("time",),
    "x": ("rod",),
    "y": ("rod",),
    "z": ("rod",),
    "radius": ("rod",),
    "on_wall": ("rod",),
    "weight": ("contact",),
    "contacts": ("contact", "end"),
    "surroundings": ("time",),
    "temperature": ("time", "rod"),
}


def positions(series: xr.Dataset) -> Array:
    """The bodies' centres, as (rod, 2), or as (rod, 3) where the series has `z`."""
    return np.column_stack([series[axis].values for axis in "xyz" if axis in series.variables]).astype(float)


def labels(series: xr.Dataset) -> list[str]:
    """What the user calls each body: its `rod` coordinate, or else its zero-based position."""
    return [str(label) for label in series["rod"].values]


def length_unit(series: xr.Dataset) -> str:
    """The unit of the positions, or "1" where the series does not say."""
    return str(series["x"].attrs.get("units", "1"))


def check_size(times: int, bodies: int) -> None:
    """Refuse a job that is too large to hold, before anything is allocated for it."""
    if bodies > MAX_BODIES:
        raise InputError(f"There are {bodies:,} bodies, and the limit is {MAX_BODIES:,}. Group neighbours into one.")
    if times * bodies > MAX_VALUES:
        raise InputError(
            f"{times:,} times of {bodies:,} bodies make {times * bodies:,} values, and the limit is {MAX_VALUES:,}. "
            "Split the recording, or average it into longer steps."
        )


def checked_series(series: xr.Dataset) -> xr.Dataset:
    """A user's series, in memory, with its dimensions in order and `units` on every variable.

    Raises an `InputError` that names the first thing wrong with it.
    """
    _check_layout(series)
    check_size(series.sizes["time"], series.sizes["rod"])
    series = _with_units(series.transpose("time", "rod", "contact", ..., missing_dims="ignore").compute())
    _check_times(series["time"].values)
    _check_temperatures(series)
    _check_bodies(series)
    return _with_checked_contacts(series)


def _check_layout(series: object) -> None:
    if not isinstance(series, xr.Dataset):
        raise InputError(f"A series is an xarray.Dataset with temperature(time, rod), not a {type(series).__name__}.")
    if "temperature" in series and set(series["temperature"].dims) == {"time", "y", "x"}:
        raise InputError("This is a stack of frames, not a series of rods. Find its rods with `extract` first.")
    for name in ("temperature", "time", "x", "y"):
        if name not in series.variables:
            raise InputError(f"The series has no `{name}`. It needs temperature(time, rod), time, x(rod) and y(rod).")
    for name, expected in _DIMENSIONS.items():
        if name not in series.variables:
            continue
        variable = series[name]
        if set(variable.dims) != set(expected) and (name, variable.ndim) != ("surroundings", 0):
            found = ", ".join(map(str, variable.dims))
            raise InputError(f"`{name}` has the dimensions ({found}). Give it ({', '.join(expected)}).")
        if variable.dtype.kind not in "biuf":
            hint = " of seconds, such as (time - time[0]) / np.timedelta64(1, 's')" if name == "time" else ""
            raise InputError(f"`{name}` holds {variable.dtype} values. Give it plain numbers{hint}.")


def _with_units(series: xr.Dataset) -> xr.Dataset:
    for name, accepted in (("temperature", _KELVIN), ("surroundings", _KELVIN), ("time", _SECONDS)):
        unit = str(series[name].attrs.get("units", "")) if name in series.variables else ""
        if unit.strip().lower() not in accepted:
            raise InputError(f"`{name}` is in {unit}. Convert it to {_UNITS[name]}.")
    lengths = {name: series[name].attrs.get("units") for name in ("x", "y", "z", "radius") if name in series.variables}
    stated = {unit for unit in lengths.values() if unit}
    if len(stated) > 1:
        listing = ", ".join(f"{name} in {unit}" for name, unit in lengths.items() if unit)
        raise InputError(f"The series has {listing}. Convert them to one length unit.")

    series = series.copy()
    if "surroundings" in series.variables and series["surroundings"].ndim == 0:
        series["surroundings"] = ("time", np.full(series.sizes["time"], float(series["surroundings"])))
    units = _UNITS | dict.fromkeys(lengths, stated.pop() if stated else "1")
    for name in units.keys() & series.variables.keys():
        series[name].attrs["units"] = units[name]
    return series


def _check_times(time: Array) -> None:
    if not np.isfinite(time).all():
        raise InputError(f"The time of row {np.argmin(np.isfinite(time))} is not a number. Drop that row.")
    stalls = np.flatnonzero(time[1:] <= time[:-1])
    if stalls.size:
        before, after = time[stalls[0] : stalls[0] + 2]
        raise InputError(f"Time goes from {before:g} s to {after:g} s. Sort the rows by time and drop repeated ones.")


def _check_temperatures(series: xr.Dataset) -> None:
    temperature = series["temperature"].values
    if np.isnan(temperature).all():
        raise InputError("The series holds no measured temperature. At least one body needs a reading.")
    impossible = (temperature <= 0) | np.isinf(temperature)
    if impossible.any():
        row, rod = np.unravel_index(impossible.argmax(), impossible.shape)
        raise InputError(
            f"Rod {labels(series)[rod]} reads {temperature[row, rod]:g} K at {series['time'].values[row]:g} s. "
            "Give temperatures in kelvin, and NaN where there is no reading."
        )
    if "surroundings" in series.variables:
        surroundings = series["surroundings"].values
        if ((surroundings < 0) | np.isinf(surroundings)).any():
            raise InputError("`surroundings` is negative or infinite. Give it in kelvin, and NaN where it is unknown.")


def _check_bodies(series: xr.Dataset) -> None:
    placed = np.isfinite(positions(series)).all(axis=1)
    if not placed.all():
        raise InputError(f"Rod {labels(series)[placed.argmin()]} has no position. Give it one, or drop it.")
    if "radius" in series.variables:
        radius = series["radius"].values
        valid = np.isfinite(radius) & (radius > 0)
        if not valid.all():
            raise InputError(
                f"Rod {labels(series)[valid.argmin()]} has a radius of {radius[valid.argmin()]:g}. "
                "Give every body a positive radius, or leave the radii out."
            )
    if "on_wall" in series.variables and not np.isin(series["on_wall"].values, (0, 1)).all():
        raise InputError("`on_wall` holds values other than true and false. Give one of those for each rod.")


def _with_checked_contacts(series: xr.Dataset) -> xr.Dataset:
    if "contacts" not in series.variables:
        if "weight" in series.variables:
            raise InputError("The series has `weight` but no `contacts`. Give the contacts that the weights belong to.")
        return series
    contacts, last = series["contacts"].values, series.sizes["rod"] - 1
    if contacts.shape[1] != 2:
        raise InputError(f"`contacts` has {contacts.shape[1]} ends to a contact. Give two rods for each.")
    valid = np.isin(contacts, np.arange(last + 1)).all(axis=1) & (contacts[:, 0] != contacts[:, 1])
    if not valid.all():
        first, second = contacts[valid.argmin()]
        raise InputError(
            f"Contact {valid.argmin()} joins {first:g} and {second:g}. "
            f"Give two different zero-based positions along `rod`, from 0 to {last}."
        )
    if "weight" in series.variables and not (np.isfinite(series["weight"]) & (series["weight"] >= 0)).all():
        raise InputError("A contact's `weight` is negative or missing. Give each a weight of 0 or more; 1 is typical.")
    series["contacts"] = series["contacts"].astype(np.int64)
    # A contact that is listed from both of its ends is still one contact.
    _, firsts = np.unique(np.sort(contacts, axis=1), axis=0, return_index=True)
    return series.isel(contact=np.sort(firsts))
