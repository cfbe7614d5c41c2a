"""Recordings that are plain arrays of frames: NumPy files, and anything that slices like one."""

import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any, Literal

import numpy as np
from numpy.lib import format as npy

from ...errors import InputError
from ...physics.arrays import Integers
from .clips import Clip, DamagedFrame, Readings, check_readings, check_size, no_temperatures

MAX_ARCHIVE_BYTES = 2 << 30  # an .npz cannot be read in part

_UNREADABLE = (ValueError, EOFError, SyntaxError, TokenError, TypeError, RecursionError)


def array_clip(path: Path, opener: Callable[[], Any], **known: Any) -> Clip:
    """Frames of a (time, y, x) array. It is opened anew for each read, so that a memory map never stays resident."""
    array = opener()
    if array.ndim != 3:
        raise _not_frames(path, array.shape)
    frames, height, width = array.shape
    check_size(path, frames, height, width)
    check_readings(path, array.dtype)
    dtype = array.dtype.newbyteorder("=")
    return Clip(frames, (height, width), dtype, partial(_read, opener, dtype), partial(_glimpses, opener), **known)


def raw_clip(
    path: Path, start: int, dtype: np.dtype[Any], shape: tuple[int, ...], order: Literal["C", "F"] = "C"
) -> Clip:
    """Uncompressed frames that lie end to end in a file from `start`, or as many of them as are there."""
    if len(shape) not in {2, 3}:
        raise _not_frames(path, shape)
    declared, height, width = (1, *shape)[-3:]
    check_size(path, declared, height, width)
    check_readings(path, dtype)
    frames = min(declared, (path.stat().st_size - start) // (height * width * dtype.itemsize))
    if order == "F" and frames < declared:
        frames = 0  # each frame is spread over the whole file
    check_size(path, frames, height, width)
    losses = [f"The file is cut short: {frames:,} of its {declared:,} frames are whole."] if frames < declared else []
    return array_clip(path, partial(np.memmap, path, dtype, "r", start, (frames, height, width), order), losses=losses)


def open_npy(path: Path) -> Clip:
    with path.open("rb") as stream:
        try:
            read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
            shape, fortran, dtype = read_header(stream)
        except _UNREADABLE:
            raise no_temperatures(path, "it is not a NumPy array") from None
        return raw_clip(path, stream.tell(), dtype, shape, "F" if fortran else "C")


def read_npz(path: Path) -> dict[str, Readings]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_ARCHIVE_BYTES:
            with np.load(path, allow_pickle=False) as arrays:
                return {name: np.asarray(array) for name, array in arrays.items()}
    except (*_UNREADABLE, zipfile.BadZipFile, zlib.error, RuntimeError, OSError, MemoryError):
        raise no_temperatures(path, "it is not an intact NumPy archive of numbers") from None
    raise InputError(f"{path} unpacks to over {MAX_ARCHIVE_BYTES >> 30} GiB. Save the frames as .npy instead.")


def _not_frames(path: Path, shape: tuple[int, ...]) -> InputError:
    return no_temperatures(path, f"its array has the shape {shape}, not (time, y, x)")


def _read(opener: Callable[[], Any], dtype: np.dtype[Any], numbers: Integers) -> Readings:
    consecutive = numbers[-1] - numbers[0] == len(numbers) - 1
    try:
        return np.array(opener()[slice(numbers[0], numbers[-1] + 1) if consecutive else numbers], dtype)
    except (ValueError, RuntimeError, OSError) as error:  # as codecs and HDF5 report a bad chunk
        raise DamagedFrame(str(error)) from error


def _glimpses(opener: Callable[[], Any]) -> list[int]:
    frames, height, _ = opener().shape
    glimpses = []
    for start in range(0, frames, 64):
        try:
            glimpses += [zlib.crc32(row.tobytes()) for row in np.array(opener()[start : start + 64, height // 2])]
        except (ValueError, RuntimeError, OSError):
            glimpses += [0] * min(64, frames - start)  # equal glimpses only make the frames be compared in full
    return glimpses
