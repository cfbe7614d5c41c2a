"""Whole cases to train on: from a scan's store, or from a table that another code produced."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from ...errors import InputError
from ...physics.arrays import Array, Mask
from ...physics.steam.answers import state_of
from ...physics.steam.quantities import EXTRAS, MASS_FLOW, NAMES, OPTIONAL, QUANTITIES, Status, place_of
from ..stores import open_store
from .cases import Cases, Field, read_cases
from .models import Origin
from .scans import KIND
from .study import CHUNK
from .typed import why_impossible

MOST_READ = 500_000  # rows; the members cannot learn from more

_WANTED = (*NAMES, *OPTIONAL, *EXTRAS)
_FINE_ENOUGH = 6  # different values
_COARSE = (
    "The cases have only a few values of {}: between those, the error is larger than the score and the spread say."
)


@dataclass(frozen=True)
class TrainingCases:
    values: dict[str, Array]  # the eleven and every condition, in default units
    boiling: str
    origin: Origin

    def table(self, columns: Sequence[str]) -> Array:
        return np.column_stack([self.values[name] for name in columns])


@dataclass(frozen=True)
class _Source:
    rows: int
    boiling: str
    parts: Iterator[dict[str, Array]]  # a part at a time, so that memory does not grow with a scan
    notes: Sequence[str] = ()


def check_training_cases(path: Path) -> None:
    """Refuse what can be refused without reading a scan's cases."""
    _open(path)


def read_training_cases(path: Path) -> TrainingCases:
    """The cases that have a solution, or a random sample of them. The others are counted by reason."""
    source, rng = _open(path), np.random.default_rng(0)
    discarded: Counter[str] = Counter()
    parts = []
    for part in source.parts:
        chosen = rng.random(len(part["power"])) < MOST_READ / source.rows
        parts.append(_usable({name: values[chosen] for name, values in part.items()}, source.boiling, discarded))
    if not (kept := sum(len(part["power"]) for part in parts)):
        reasons = "".join(f" In {count:,} rows, {reason}." for reason, count in discarded.items())
        raise InputError(f"{path} has no whole, solved case to train on.{reasons}")
    values = {name: np.concatenate([part[name] for part in parts]) for name in _WANTED}
    notes = list(source.notes)
    if coarse := [name for name, column in values.items() if 1 < len(np.unique(column)) < _FINE_ENOUGH]:
        notes.append(_COARSE.format(", ".join(coarse)))
    read = kept + discarded.total()
    origin = Origin(source=path.name, rows=source.rows, read=read, discarded=discarded, notes=notes)
    return TrainingCases(values, source.boiling, origin)


def _open(path: Path) -> _Source:
    if path.is_dir() and (store := open_store(path)).attrs.get("hotleg_kind") == KIND and list(store.dims) == ["case"]:
        _require_the_eleven(path, list(map(str, store.variables)))
        return _Source(store.sizes["case"], store.attrs["boiling"], _chunks(store))
    cases = read_cases(path)
    _require_the_eleven(path, list(cases.fields))
    for column in cases.fields.values():
        _refuse_a_slip(path, column)
    laws = set() if cases.boiling is None else set(cases.boiling) - {""}
    if len(laws) > 1:
        raise InputError(f"{path} mixes the boiling laws {', '.join(sorted(laws))}. Train on one at a time.")
    boiling = laws.pop() if laws else "paper"
    return _Source(len(cases), boiling, iter([_columns(cases, boiling)]), cases.notes)


def _require_the_eleven(path: Path, names: list[str]) -> None:
    if missing := [name for name in NAMES if name not in map(place_of, names)]:
        raise InputError(f"{path} lacks {', '.join(missing)}. Training needs all eleven quantities, even fixed ones.")


def _refuse_a_slip(path: Path, column: Field) -> None:
    """The networks would learn a column in the wrong unit without complaint."""
    if np.isnan(column.values).all():
        return
    typed, usual = column.typed, float(np.nanmedian(column.values))
    if QUANTITIES[typed.name].is_impossible(np.array(usual)) or (not typed.typed_unit and typed.slip(usual)):
        raise InputError(f"{path}: {why_impossible(typed, usual)} Put the right unit in the header, in brackets.")


def _chunks(store: xr.Dataset) -> Iterator[dict[str, Array]]:
    for start in range(0, store.sizes["case"], CHUNK):
        yield {name: store[name][start : start + CHUNK].values for name in (*_WANTED, "status") if name in store}


def _columns(cases: Cases, boiling: str) -> dict[str, Array]:
    """A blank condition takes its default, as it does in `hotleg sg solve`."""
    columns = {name: column.values for name, column in cases.fields.items()}
    for name in columns.keys() & {*OPTIONAL, *EXTRAS}:
        columns[name] = np.where(cases.fields[name].blank, state_of({}, boiling)[name], columns[name])
    if MASS_FLOW.name in columns:
        by_volume = columns.pop("primary_flow", np.array(np.nan))
        columns["primary_flow"] = np.where(np.isnan(by_volume), state_of(columns, boiling)["primary_flow"], by_volume)
    return columns


def _usable(part: dict[str, Array], boiling: str, discarded: Counter[str]) -> dict[str, Array]:
    kept = np.ones(len(part["power"]), bool)

    def discard(faulty: Mask, reason: str) -> None:
        if count := int(np.count_nonzero(faulty & kept)):
            discarded[reason] += count
        kept[faulty] = False

    if "status" in part:
        for status in list(Status)[Status.BAD_INPUT :]:
            discard(part["status"] == status, status.reason)
    state = state_of(part, boiling)
    values = {name: np.broadcast_to(state[name], kept.shape) for name in _WANTED}
    for name, column in values.items():
        discard(np.isnan(column), f"{name} is missing or not a number")
        discard(QUANTITIES[name].is_impossible(column) | ((column == 0) & (name in NAMES)), f"{name} is impossible")
    return {name: column[kept] for name, column in values.items()}
