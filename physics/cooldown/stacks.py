"""The stack: `temperature(time, y, x)` in K, in memory or lazy, and how to read through it in bounded memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import xarray as xr

from ...errors import InputError
from ..arrays import Array

MAX_PIXELS = 4096 * 4096
SMALLEST_SIDE = 16
BATCH_PIXELS = 8_000_000


def checked_stack(stack: xr.Dataset) -> xr.DataArray:
    """A user's frames with their dimensions in order, still unread, or an `InputError` that names what is wrong."""
    if not isinstance(stack, xr.Dataset):
        raise InputError(
            f"A stack is an xarray.Dataset with temperature(time, y, x), not a {type(stack).__name__}. "
            "`read_video` makes one from a recording."
        )
    if "temperature" not in stack or set(stack["temperature"].dims) != {"time", "y", "x"}:
        held = ", ".join(f"{name}({', '.join(map(str, item.dims))})" for name, item in stack.data_vars.items())
        raise InputError(f"A stack of frames needs temperature(time, y, x), but this holds {held or 'nothing'}.")
    frames = stack["temperature"].transpose("time", "y", "x")
    count, height, width = frames.shape
    if count == 0 or frames.dtype.kind not in "fiu":
        raise InputError("The stack holds no temperatures. It needs at least one frame of numbers, in K.")
    if min(height, width) < SMALLEST_SIDE or height * width > MAX_PIXELS:
        raise InputError(
            f"The frames are {width} × {height} pixels. They must be at least {SMALLEST_SIDE} a side, "
            f"and at most {MAX_PIXELS:,} in all: crop larger ones to the bundle."
        )
    if (unit := frames.attrs.get("units", "K")) not in {"K", "kelvin"}:
        raise InputError(f"The stack's temperatures are in {unit}. Convert them to K.")
    return (
        frames.assign_coords(time=("time", _seconds(frames["time"]), {"units": "s"}))
        if "time" in frames.coords
        else frames
    )


def _seconds(time: xr.DataArray) -> Array:
    if time.dtype.kind in "mM":
        elapsed = time.values - time.values[0] if time.dtype.kind == "M" else time.values
        return np.asarray(elapsed / np.timedelta64(1, "s"))
    if time.dtype.kind not in "fiu" or time.attrs.get("units", "s") not in {"s", "seconds"}:
        raise InputError(f"The stack's `time` holds {time.attrs.get('units', time.dtype)}. Give it in seconds.")
    return time.values.astype(float)


def spans(frames: xr.DataArray, pixels: int) -> list[tuple[int, int]]:
    """Runs of frames (start, stop) of about this many pixels that end where chunks do, so that none is read twice."""
    count, height, width = frames.shape
    stored = frames.encoding.get("preferred_chunks", {}).get("time", 1)
    ends = np.cumsum(frames.chunks[0]) if frames.chunks else np.arange(stored, count, stored)
    _, firsts = np.unique(ends * height * width // pixels, return_index=True)
    cuts = ends[firsts][ends[firsts] * height * width >= pixels]
    return list(pairwise(sorted({0, *cuts.tolist(), count})))


def each_frame(frames: xr.DataArray) -> Iterator[Array]:
    """The frames in turn, as contiguous floats."""
    kind = np.float64 if frames.dtype == np.float64 else np.float32
    for start, stop in spans(frames, BATCH_PIXELS):
        for frame in frames.variable[start:stop].values:
            yield np.ascontiguousarray(frame, dtype=kind)
