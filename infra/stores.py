"""Zarr stores with a kind, a format version and a checksum on every chunk. Plain `xarray.open_zarr` opens them."""

import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import xarray as xr
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec

from ..errors import InputError
from .files import UNFINISHED, check_format_version, require

FORMAT_VERSION = 1

_COMPRESSED = (BloscCodec(cname="lz4", clevel=5, shuffle="bitshuffle"), Crc32cCodec())


def write_dataset(path: Path, dataset: xr.Dataset, *, kind: str, chunks: Mapping[str, int] | None = None) -> None:
    """Write a whole store. Safe to run twice: a store that is there stays."""
    _write(path, dataset, kind, chunks or {}, compute=True)


def create_store(path: Path, template: xr.Dataset, *, kind: str, chunks: Mapping[str, int]) -> None:
    """Lay out a store for `write_region` to fill; on a resumed run, keep what is there.

    The template's Dask-backed variables, such as `dask.array.empty(...)`, are only declared; the others are written.
    A variable's own `encoding` wins, say `{"compressors": [Crc32cCodec()]}` for data that do not compress,
    or `{"one_chunk": True}` for a small variable that is read whole.
    """
    _write(path, template, kind, chunks, compute=False)


def write_region(path: Path, dataset: xr.Dataset, dim: str, start: int) -> None:
    """Write the data variables that lie along `dim`, from position `start`."""
    for name, variable in dataset.data_vars.items():
        if dim not in variable.dims:
            continue
        array = zarr.open_array(path / str(name), mode="r+", zarr_format=3)
        axis, stop = variable.get_axis_num(dim), start + variable.sizes[dim]
        step = array.chunks[axis]
        if start % step or (stop % step and stop != array.shape[axis]):
            # Two tasks that share a chunk would silently undo each other's writes.
            raise ValueError(f"{name}[{start}:{stop}] is not made of whole chunks of {step}")
        # Zarr otherwise compares each chunk with the fill value, which takes as long as writing it.
        array.with_config({"write_empty_chunks": True})[(slice(None),) * axis + (slice(start, stop),)] = variable.values


def open_store(path: Path, kind: str | None = None) -> xr.Dataset:
    """Open a store lazily, without Dask. One that another program wrote has no kind, and is accepted."""
    require(path)
    try:
        dataset: xr.Dataset = xr.open_zarr(path, chunks=None, consolidated=False, decode_timedelta=False)
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not a Zarr store that xarray can open. Give the store's own folder.") from None
    found = dataset.attrs.get("hotleg_kind")
    if kind and found and found != kind:
        raise InputError(f"{path} holds a {found}, but a {kind} is needed here.")
    if found:
        check_format_version(path, dataset.attrs.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    return dataset


def _write(path: Path, dataset: xr.Dataset, kind: str, chunks: Mapping[str, int], *, compute: bool) -> None:
    if (path / "zarr.json").exists():
        return
    dataset = dataset.copy().assign_attrs(hotleg_kind=kind, format_version=FORMAT_VERSION)
    for name, variable in list(dataset.variables.items()):
        if variable.dtype.kind == "U":  # fixed-width text is not in the Zarr specification
            dataset[name] = variable.astype(object)
    for variable in dataset.variables.values():
        variable.encoding = _encoding(variable, chunks)
    with _new_folder(path) as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")  # without it, plain open_zarr warns instead
        options: dict[str, Any] = {"compute": compute, "safe_chunks": compute, "align_chunks": compute}
        dataset.to_zarr(folder, mode="w-", consolidated=True, zarr_format=3, **options)


def _encoding(variable: xr.Variable, chunks: Mapping[str, int]) -> dict[str, Any]:
    chunks = {} if variable.encoding.get("one_chunk") else chunks
    shape = tuple(max(1, min(size, chunks.get(str(dim), size))) for dim, size in variable.sizes.items())
    kept = {key: value for key, value in variable.encoding.items() if key in {"compressors", "_FillValue"}}
    return {"compressors": _COMPRESSED, **kept, "chunks": shape}


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    """Yield a temporary folder that then takes the place of `path`, which is absent or empty."""
    temporary = path.with_name(f".{uuid4().hex}{UNFINISHED}")
    try:
        yield temporary
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()
        temporary.rename(path)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
