"""A plant historian's export: a column of times, and one for each instrument."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...physics.arrays import Array
from ...physics.steam.quantities import QUANTITIES
from ..tables import Column, Table, normal_name, read_table
from .columns import column_values
from .plant import Plant
from .typed import Typed, match_name, why_impossible

_TIME_NAMES = ("timestamp", "time_stamp", "datetime", "date_time", "date/time", "date", "time")


@dataclass
class PlantLog:
    """In order of time and in default units, with NaN where an instrument gave no number."""

    times: NDArray[np.datetime64]
    readings: dict[str, Array] = field(default_factory=dict)
    deviations: dict[str, Array] = field(default_factory=dict)
    untimed_lines: list[int] = field(default_factory=list)
    """Of rows that were left out, as their time could not be read."""


def read_plant_log(path: Path, plant: Plant, day_first: bool | None = None) -> PlantLog:
    def is_header(columns: list[Column]) -> bool:
        return any(_matches(column, name, plant) for column in columns for name in plant.instruments)

    wanted = ", ".join(f"'{instrument.column or name}'" for name, instrument in plant.instruments.items())
    table = read_table(path, is_header, needs=f"the plant file's columns, {wanted}")
    times = _times(table, plant, day_first)
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnat(times))]  # NaT sorts last
    log = PlantLog(times[order], untimed_lines=table.lines[np.isnat(times)].tolist())
    for name, instrument in plant.instruments.items():
        column = _column(table, name, plant)
        typed = _typed(table, column, name, instrument.unit)
        values = _in_range(table, column, typed)[order]
        log.readings[typed.name], log.deviations[typed.name] = values, instrument.deviation(typed, values)
    return log


def _matches(column: Column, name: str, plant: Plant) -> bool:
    if tag := plant.instruments[name].column:
        return normal_name(tag) in (column.name, normal_name(column.header))
    return match_name(column.label) == name


def _column(table: Table, name: str, plant: Plant) -> Column:
    found = [column for column in table.columns if _matches(column, name, plant)]
    if len(found) > 1:
        raise InputError(f"{table.path}: '{found[0].header}' and '{found[1].header}' could both be {name}. Keep one.")
    if not found:
        raise InputError(
            f"{table.path} has no column '{plant.instruments[name].column or name}' for {name}. "
            f"Set its column in the plant file to one of: {', '.join(each.header for each in table.columns[:30])}."
        )
    return found[0]


def _typed(table: Table, column: Column, name: str, declared: str | None) -> Typed:
    """A tag may end in brackets that hold no unit, so the plant file's unit stands unless the header has another."""
    try:
        in_header = Typed.of(name, column.unit)
    except InputError as error:
        if declared:
            return Typed.of(name, declared)
        raise InputError(f"{table.path}, column '{column.header}': {error}") from None
    if not declared:
        return in_header
    typed, probe = Typed.of(name, declared), np.array([0.0, 1.0])
    if column.unit and not np.allclose(typed.to_default(probe), in_header.to_default(probe), rtol=1e-6, atol=0):
        raise InputError(f"{table.path} has '{column.header}', but the plant file says {declared}. Correct one.")
    return typed


def _in_range(table: Table, column: Column, typed: Typed) -> Array:
    """Without markers such as -9999. Readings near zero stay, as they show an outage."""
    values = column_values(table, column, typed)
    low, high = QUANTITIES[typed.name].possible
    if np.isnan(values).all():
        return values
    if (running := float(np.nanquantile(values, 0.6))) > high:
        raise InputError(f"{table.path}, column '{column.header}': {why_impossible(typed, running)}")
    if not typed.typed_unit and running > 0 and typed.is_unusual(values[values > 0]).all() and typed.slip(running):
        raise InputError(f"{table.path}, column '{column.header}': {typed.slip(running)} State the unit.")
    shows_outage = typed.name in ("power", "steam_flow")
    lowest = -0.05 * QUANTITIES[typed.name].nominal if shows_outage else low
    return np.where((values >= lowest) & (values <= high), values, np.nan)


def _times(table: Table, plant: Plant, day_first: bool | None) -> NDArray[np.datetime64]:
    named = {column.name: column for column in table.columns}
    if plant.time_column and not table.find(plant.time_column):
        raise InputError(f"{table.path} has no column '{plant.time_column}'. Correct time_column in the plant file.")
    names = [normal_name(plant.time_column)] if plant.time_column else _TIME_NAMES
    column = next((named[name] for name in names if name in named), table.columns[0])
    if column.name == "date" and "time" in named:
        dates = table.text(column).str.removesuffix(" 00:00:00")  # as a workbook has them
        table.frame[column.position] = (dates + " " + table.text(named["time"])).str.strip().to_numpy()
    times = table.times(column, day_first=day_first)
    if np.count_nonzero(np.isnat(times)) > len(times) / 2:
        raise InputError(
            f"{table.path}: the column '{column.header}' holds no times that can be read, such as 2026-01-31 14:05. "
            "Name the right one as time_column in the plant file."
        )
    return times
