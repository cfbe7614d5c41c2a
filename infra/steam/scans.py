"""A scan's store, and the tally from which its report is made."""

import shutil
from pathlib import Path
from typing import Self

import dask.array
import numpy as np
import xarray as xr
from dask.utils import format_bytes
from pydantic import BaseModel
from zarr.codecs import Crc32cCodec

from ...errors import InputError
from ...physics.arrays import Array, Integers
from ...physics.steam.quantities import Status
from ..stores import create_store
from .study import CHUNK, Study

KIND = "steam generator scan"
_BINS = 20


def create_scan_store(path: Path, study: Study, sample: xr.Dataset) -> None:
    """Lay out a store with the variables of `sample`, a solved case."""
    template = xr.Dataset(attrs={"study": study.model_dump_json(), "boiling": study.boiling})
    size = 0
    for name, variable in sample.data_vars.items():
        template[name] = xr.Variable("case", dask.array.empty(study.size, dtype=variable.dtype), variable.attrs)
        if not study.grid and (name in study.varied or name in study.unknown):
            template[name].encoding["compressors"] = [Crc32cCodec()]  # random digits do not compress
            size += template[name].nbytes
    if not (path / "zarr.json").exists() and size > (free := shutil.disk_usage(path.parent).free):
        raise InputError(
            f"{study.size:,} cases need {format_bytes(size)}, and the disk of --out has {format_bytes(free)} free. "
            "Free some space, ask for fewer cases, or choose another disk."
        )
    create_store(path, template, kind=KIND, chunks={"case": CHUNK})


class Tally(BaseModel):
    """Cases counted by status, and by where they lie along each range. Tallies of chunks add up."""

    by_status: list[int]
    tried: list[list[int]]  # (varied quantity, bin)
    rejected: list[list[int]]

    @classmethod
    def of(cls, study: Study, unit_points: Array, status: Integers) -> Self:
        failed = np.flatnonzero(status > Status.TWO_SOLUTIONS)
        tried, rejected = [], []
        for name, shares in zip(study.varied, unit_points, strict=True):
            count = bins_of(study, name)
            bins = (shares * (count - 1e-9)).astype(np.intp)
            tried.append(np.bincount(bins, minlength=count).tolist())
            rejected.append(np.bincount(bins[failed], minlength=count).tolist())
        return cls(by_status=np.bincount(status, minlength=len(Status)).tolist(), tried=tried, rejected=rejected)

    def __add__(self, other: Self) -> Self:
        def added(ours: list[int], theirs: list[int]) -> list[int]:
            return [a + b for a, b in zip(ours, theirs, strict=True)]

        return type(self)(
            by_status=added(self.by_status, other.by_status),
            tried=list(map(added, self.tried, other.tried)),
            rejected=list(map(added, self.rejected, other.rejected)),
        )


def bins_of(study: Study, name: str) -> int:
    """A coarse grid has a bin for each level."""
    return min(_BINS, study.grid.get(name, _BINS))
