"""A plant file: one steam generator's design, its rated conditions, and which columns of a log hold its instruments."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ...errors import InputError
from ...physics.arrays import Array
from ...physics.steam.answers import answer
from ...physics.steam.boiling import boiling_law
from ...physics.steam.closure import GEOMETRY
from ...physics.steam.quantities import EXTRAS, OPTIONAL, Status, place_of
from ...physics.steam.reconciliation import check_measured
from ..files import load_toml
from ..units import split_quantity
from .typed import Reading, Typed, possible_reading, quantity_named


class Instrument(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    uncertainty: str  # one standard deviation of one reading
    column: str | None = None  # by default, the quantity's name
    unit: str | None = None  # by default, the one in the column's header

    def deviation(self, typed: Typed, values: Array) -> Array:
        size, unit = split_quantity(self.uncertainty)
        if size < 0:
            raise InputError(f"The uncertainty of {typed.name} is negative. Give one standard deviation.")
        return typed.deviation(np.array(size), unit, values)


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str = "The steam generator"
    boiling: str = "paper"
    time_column: str | None = None
    period: Literal["hour", "day", "week"] | None = None
    lowest_load: float = Field(0.5, ge=0, le=1)
    design: dict[str, str]
    full_power: dict[str, str]
    instruments: dict[str, Instrument]


@dataclass(frozen=True)
class Plant:
    name: str
    boiling: str
    time_column: str | None
    period: str | None
    lowest_power: float
    """[MW]. Below it, a row counts as an outage."""
    design: dict[str, Reading]
    full_power: dict[str, Array]
    """Eight quantities, in default units, that fix the steam pressure for any fouling."""
    instruments: dict[str, Instrument]


def load_plant(path: Path) -> Plant:
    file = load_toml(path, _File)
    try:
        return _checked(file)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _checked(file: _File) -> Plant:
    boiling_law(file.boiling)
    design, rated = _readings(file.design), _readings(file.full_power)
    instruments = {quantity_named(name): instrument for name, instrument in file.instruments.items()}
    if len(instruments) < len(file.instruments):
        raise InputError("[instruments] has one quantity under two names. Keep one.")
    if "fouling" in {*design, *rated, *instruments}:
        raise InputError("fouling is what the monitor finds. Leave it out.")
    if absent := [name for name in GEOMETRY if name not in design]:
        raise InputError(f"[design] lacks {', '.join(absent)}. Add each with its unit.")
    if both := set(map(place_of, design)) & set(map(place_of, instruments)):
        raise InputError(f"{min(both)} is under both [design] and [instruments]. Keep one.")
    check_measured([*design, *instruments])
    for name, instrument in instruments.items():
        if instrument.unit:
            instrument.deviation(Typed.of(name, instrument.unit), np.array(1.0))

    full_power = _full_power(design, rated, instruments, file.boiling)
    lowest_power = file.lowest_load * float(full_power["power"])
    return Plant(file.name, file.boiling, file.time_column, file.period, lowest_power, design, full_power, instruments)


def _readings(table: Mapping[str, str]) -> dict[str, Reading]:
    readings = [possible_reading(name, text) for name, text in table.items()]
    if len({place_of(reading.typed.name) for reading in readings}) < len(readings):
        raise InputError(f"One of {', '.join(table)} is given under two names. Keep one.")
    return {reading.typed.name: reading for reading in readings}


def _full_power(
    design: Mapping[str, Reading], rated: Mapping[str, Reading], instruments: Mapping[str, Instrument], boiling: str
) -> dict[str, Array]:
    replaced = set(map(place_of, rated))
    readings = {name: reading for name, reading in design.items() if place_of(name) not in replaced} | dict(rated)
    operating = set(map(place_of, readings)) - {*GEOMETRY, *OPTIONAL, *EXTRAS}
    if operating not in ({"power", "primary_flow", "t_feed", held} for held in ("t_hot", "t_cold")):
        raise InputError(
            "[full_power] takes power, primary_flow, t_feed, and t_hot or t_cold, whichever the plant holds."
        )
    if absent := [name for name in instruments if name in OPTIONAL + EXTRAS and name not in readings]:
        raise InputError(f"{absent[0]} is measured, so [full_power] needs its usual value. Add it.")
    values = {name: np.array(reading.value) for name, reading in readings.items()}
    if (status := Status(answer(values, boiling=boiling)[1][0])) != Status.SOLVED:
        slips = [slip for reading in readings.values() if (slip := reading.typed.slip(reading.value))]
        raise InputError(" ".join([f"At full power, {status.reason}. Check [design] and [full_power].", *slips]))
    return values
