"""Which reader opens which file, and a folder of frames as one clip."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ...errors import InputError
from ..files import require
from .arrays import open_npy
from .clips import Clip, join, no_temperatures
from .flir import open_jpeg, open_sequence
from .labelled import open_netcdf, open_npz, open_zarr
from .text import open_text
from .tiff import open_tiff

MAX_FILE_BYTES = 500 * 10**9  # over seven hours of 640 × 480 at 30 Hz

READERS: dict[str, Callable[[Path], Clip]] = {
    **dict.fromkeys([".seq", ".csq", ".fff"], open_sequence),
    **dict.fromkeys([".jpg", ".jpeg"], open_jpeg),
    **dict.fromkeys([".csv", ".tsv", ".txt", ".asc", ".dat"], open_text),
    **dict.fromkeys([".tif", ".tiff"], open_tiff),
    **dict.fromkeys([".nc", ".nc4", ".cdf"], open_netcdf),
    ".npy": open_npy,
    ".npz": open_npz,
}


def open_clip(path: Path) -> Clip:
    require(path)
    if is_zarr(path):
        return open_zarr(path)
    if path.is_dir():
        return _open_folder(path)
    if path.suffix.lower() not in READERS:
        raise no_temperatures(path, f"{path.suffix or 'its name'} is not that of a radiometric format")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**9} GB for one file. Split it.")
    return READERS[path.suffix.lower()](path)


def is_zarr(path: Path) -> bool:
    return any((path / name).exists() for name in ("zarr.json", ".zgroup", ".zarray")) if path.is_dir() else False


def natural_order(name: str) -> list[str | int]:
    """A key that sorts numbers by value.

    >>> sorted(["1.csv", "10.csv", "2.csv"], key=natural_order)
    ['1.csv', '2.csv', '10.csv']
    """
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name.lower()))]


def _open_folder(folder: Path) -> Clip:
    """The files of the most common kind that holds frames. One that cannot be read is a loss, not the end."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in READERS and file.is_file()]
    files = sorted((file for file in files if file.name[0] not in ".~"), key=lambda file: natural_order(file.name))
    refusals: list[Clip | InputError] = []
    for reader, _ in Counter(READERS[file.suffix.lower()] for file in files).most_common():
        opened = {file.name: _try(reader, file) for file in files if READERS[file.suffix.lower()] is reader}
        if any(isinstance(clip, Clip) for clip in opened.values()):
            return join(opened)
        refusals += opened.values()
    if refusals:
        raise InputError(str(refusals[0]))
    stacks = [path.name for path in sorted(folder.iterdir()) if is_zarr(path)]
    raise no_temperatures(
        folder, f"it holds no frames, but {', '.join(stacks)} may" if stacks else "it holds no frames"
    )


def _try(reader: Callable[[Path], Clip], file: Path) -> Clip | InputError:
    try:
        return reader(file)
    except InputError as refusal:
        return InputError(str(refusal))  # without the traceback, which holds on to the file's contents
