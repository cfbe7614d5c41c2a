"""A stack on disk: a Zarr store in chunks of whole frames, which many workers fill at once."""

from pathlib import Path

import dask.array
import xarray as xr

from ..cameras.labelled import STACK
from ..stores import create_store

CHUNK_FRAMES = 16
CHUNK_PIXELS = 1 << 24
CHUNKS_PER_TASK = 8


def create_stack(path: Path, template: xr.Dataset) -> list[tuple[int, int]]:
    """Lay out a store like the template, whose frames are not read, and return the runs of frames to fill it in."""
    count, step = template.sizes["time"], chunk_frames(template.sizes["y"], template.sizes["x"])
    declared = {
        name: (frames.dims, dask.array.empty(frames.shape, dtype=frames.dtype, chunks=-1), frames.attrs)
        for name, frames in template.items()
        if frames.ndim == 3
    }
    template = template.assign(declared).copy()
    for variable in template.variables.values():
        variable.encoding = {"one_chunk": variable.ndim < 3}
    create_store(path, template, kind=STACK, chunks={"time": step})
    run = step * CHUNKS_PER_TASK
    return [(start, min(start + run, count)) for start in range(0, count, run)]


def chunk_frames(height: int, width: int) -> int:
    """A power of two, so that a multiple of 16 frames is always made of whole chunks.

    >>> chunk_frames(480, 640), chunk_frames(2048, 2048)
    (16, 4)
    """
    return min(CHUNK_FRAMES, 1 << max(0, (CHUNK_PIXELS // (height * width)).bit_length() - 1))
