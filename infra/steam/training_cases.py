"""Whole cases to train on: from a scan's store, or from a table that another code produced."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from ...errors import InputError
from ...physics.arrays import Array, Mask
from ...physics.steam.answers import with_defaults
from ...physics.steam.quantities import EXTRAS, NAMES, OPTIONAL, QUANTITIES, Status
from ..stores import open_store
from ..units import convert
from .models import Origin
from .study import CHUNK

MOST_READ = 500_000  # of a store's rows; ten members cannot tell more apart

_WANTED = (*NAMES, *OPTIONAL, *EXTRAS)


@dataclass(frozen=True)
class TrainingCases:
    values: dict[str, Array]  # the eleven and every condition, in default units
    boiling: str
    origin: Origin

    def table(self, columns: Sequence[str]) -> Array:
        return np.column_stack([self.values[name] for name in columns])


def read_training_cases(path: Path) -> TrainingCases:
    """The cases that have a solution. The others are counted by reason."""
    source = _open(path)
    boiling = source.attrs.get("boiling", "paper")
    discarded: Counter[str] = Counter()
    parts = [_usable(part, boiling, discarded) for part in _sampled(source)]
    values = {name: np.concatenate([part[name] for part in parts]) for name in _WANTED}
    if not (kept := len(values["power"])):
        reasons = "".join(f" In {count:,} rows, {reason}." for reason, count in discarded.items())
        raise InputError(f"{path} has no whole, solved case to train on.{reasons}")
    origin = Origin(source=path.name, rows=source["power"].size, read=kept + discarded.total(), discarded=discarded)
    return TrainingCases(values, boiling, origin)


def _open(path: Path) -> xr.Dataset:
    source = open_store(path)
    if missing := [name for name in NAMES if name not in source.variables]:
        raise InputError(
            f"{path} lacks {', '.join(missing)}. Training needs all eleven quantities, as a scan has them."
        )
    return source


def _sampled(source: xr.Dataset) -> Iterator[dict[str, Array]]:
    """A chunk at a time, so that memory does not grow with the store."""
    names = [name for name in (*_WANTED, "status") if name in source.variables]
    rng = np.random.default_rng(0)
    rows = source["power"].size
    for start in range(0, rows, CHUNK):
        chunk = source.isel(case=slice(start, start + CHUNK))
        chosen = rng.random(chunk["power"].size) < MOST_READ / rows
        yield {name: _in_default_unit(name, chunk[name])[chosen] for name in names}


def _in_default_unit(name: str, variable: xr.DataArray) -> Array:
    if name not in QUANTITIES:
        return variable.values
    unit = QUANTITIES[name].unit
    return convert(variable.values.astype(float), variable.attrs.get("units", unit), unit)


def _usable(part: dict[str, Array], boiling: str, discarded: Counter[str]) -> dict[str, Array]:
    kept = np.ones(len(part["power"]), bool)

    def discard(faulty: Mask, reason: str) -> None:
        if count := int(np.count_nonzero(faulty & kept)):
            discarded[reason] += count
        kept[faulty] = False

    if "status" in part:
        for status in list(Status)[Status.BAD_INPUT :]:
            discard(part["status"] == status, status.reason)
    values = {name: np.broadcast_to(value, kept.shape) for name, value in with_defaults(part, boiling).items()}
    for name in _WANTED:
        low, high = QUANTITIES[name].possible
        discard(np.isnan(values[name]), f"{name} is missing or not a number")
        discard((values[name] < low) | (values[name] > high), f"{name} is not a possible value")
    return {name: values[name][kept] for name in _WANTED}
