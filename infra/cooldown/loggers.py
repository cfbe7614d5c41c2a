"""A series from a store, or from a logger's CSV or Excel file and a table of positions.

Whatever is assumed or left out on the way is put in words in the series' `notes` attribute, for the report.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ...errors import InputError
from ...physics.arrays import Array
from ...physics.cooldown.series import check_size, checked_series
from ..files import require
from ..sheets import WORKBOOKS
from ..stores import open_store
from ..tables import Column, Table, read_table
from .logger_times import is_time, read_times
from .position_tables import NAMING, PositionTable, in_unit, read_position_table, without_rows
from .sensor_names import key, listing, match_names

HOTTEST_READING = 4_000.0  # K; loggers write 9999 or 9.9e37 for an open circuit
COLDEST_PLAIN_NUMBER = 200.0  # readings with no unit are kelvin, unless they fall below this

_UNIT_SUFFIX = re.compile(r"(.+?)[\s_/,]+(?:in[\s_])?((?:°|º|deg_?)?\s?[CFK])", re.IGNORECASE)
_SURROUNDINGS = re.compile(r"(?:t_?)?(?:surroundings|ambient|amb|room)(?:_temp(?:erature)?)?")
_VALUE = re.compile(r"(?:temp|value|reading).*|t")
_AMBIENT = -1  # stands for the surroundings among the bodies' indices


def load_series(
    path: Path, positions: Path | None = None, *, unit: str | None = None, day_first: bool | None = None
) -> xr.Dataset:
    """A checked series. `unit` is that of a logger's temperatures where their headers give none."""
    require(path)
    if path.is_dir():
        if positions:
            raise InputError(f"{path} is a store, which holds its own positions. Leave out --positions.")
        series = open_store(path / "series.zarr" if (path / "series.zarr").is_dir() else path)
    elif positions or path.suffix.lower() in WORKBOOKS:
        series = _Log.open(path, _read_places(path, positions), unit).series(day_first)
    else:
        raise InputError(f"{path} is not a series store. For a logger's file, give its positions with --positions.")
    try:
        return checked_series(series)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_places(path: Path, positions: Path | None) -> PositionTable:
    try:
        return read_position_table(positions or path)  # a workbook may hold both, on two sheets
    except InputError as error:
        hint = "Is it the logger's file?" if positions else "Give a table of positions with --positions."
        raise InputError(f"{error} {hint}" if "has no header" in str(error) else error) from None


@dataclass
class _Log:
    table: Table
    places: PositionTable
    known: set[str]  # the keys of all the names that the positions give
    unit: str | None
    notes: list[str]

    @classmethod
    def open(cls, path: Path, places: PositionTable, unit: str | None) -> "_Log":
        known = {key(name) for names in places.namings for name in names} - {""}

        def is_header(columns: list[Column]) -> bool:
            named = sum(key(_as_sensor(column, known).label) in known for column in columns)
            return len(columns) > 1 and (any(map(is_time, columns)) or 2 * named > len(columns))

        needs = "a time and the sensors' names, such as: time [s], TC1 [K], TC2 [K]"
        return cls(read_table(path, is_header, needs), places, known, unit, list(places.notes))

    def series(self, day_first: bool | None) -> xr.Dataset:
        columns = [_as_sensor(column, self.known) for column in self.table.columns]
        clocks = [column for column in columns if is_time(column) and key(column.label) not in self.known]
        clocks = clocks or [self._as_clock(columns[0])]
        time = read_times(self.table, clocks, day_first)
        self.table, notes = without_rows(self.table, np.isnan(time), "have no time")
        self.notes += notes
        time = time[~np.isnan(time)]

        columns = [column for column in columns if column not in clocks]
        naming = next((column for column in columns if self._names_sensors(column)), None)
        geometry, readings = self._stacked(time, naming, columns) if naming else self._side_by_side(time, columns)
        readings = readings.groupby(level=0).mean()
        if not naming and (count := len(time) - len(readings)):
            self.notes.append(f"Rows that repeat a time were averaged: {count:,}.")

        check_size(len(readings), geometry.sizes["rod"])
        temperature = readings.reindex(columns=range(geometry.sizes["rod"])).to_numpy(dtype=float)
        series = geometry.assign(temperature=(("time", "rod"), temperature)).assign_coords(time=readings.index.values)
        if _AMBIENT in readings:
            series["surroundings"] = ("time", readings[_AMBIENT].to_numpy())
        return series.assign_attrs(notes=self.notes)

    def _as_clock(self, first: Column) -> Column:
        """With no column called time, the first one has to serve."""
        if key(first.label) in self.known:
            raise InputError(f"{self.table.path} has no column of times. Add one, named 'time [s]'.")
        if not first.unit:
            self.notes.append(f"The first column, '{first.header}', was taken as the time, and any numbers as seconds.")
        return first

    def _side_by_side(self, time: Array, columns: list[Column]) -> tuple[xr.Dataset, pd.DataFrame]:
        """The usual layout, with a column for each sensor."""
        columns = [column for column in columns if column.header]
        geometry, bodies = self._bodies([column.label for column in columns])
        kelvin = self._kelvin([columns[index] for index in bodies])
        return geometry, pd.DataFrame(kelvin, index=time, columns=list(bodies.values()))

    def _stacked(self, time: Array, naming: Column, columns: list[Column]) -> tuple[xr.Dataset, pd.DataFrame]:
        """A database's layout, with a row for each reading."""
        values = [column for column in columns if _VALUE.fullmatch(column.name)]
        if len(values) != 1:
            raise InputError(f"{self.table.path} has a row for each reading. Name one column 'temperature [K]'.")
        codes, names = pd.factorize(self.table.text(naming))
        geometry, bodies = self._bodies(list(names))
        check_size(len(np.unique(time)), geometry.sizes["rod"])
        rows = pd.DataFrame({"time": time, "body": pd.Series(codes).map(bodies), "K": self._kelvin(values)[:, 0]})
        return geometry, rows.pivot_table(index="time", columns="body", values="K")

    def _names_sensors(self, column: Column) -> bool:
        if key(column.label) in self.known or not NAMING.fullmatch(column.name):
            return False
        return bool(self.table.text(column).head(1000).map(key).isin(self.known).mean() > 0.5)

    def _bodies(self, names: list[str]) -> tuple[xr.Dataset, dict[int, int]]:
        """The geometry, and the body that each name stands for, by the name's index."""
        ambient = [i for i, name in enumerate(names) if _SURROUNDINGS.fullmatch(key(name))]
        ambient = [i for i in ambient if key(names[i]) not in self.known][:1]
        sensors = {index: name for index, name in enumerate(names) if index not in ambient}
        geometry, bodies, note = match_names(sensors, self.table.path, self.places)
        self.notes += [note] if note else []
        if strays := [name for index, name in sensors.items() if index not in bodies]:
            self.notes.append(f"Left out, as {self.places.path.name} gives them no position: {listing(strays)}.")
        return geometry, bodies | dict.fromkeys(ambient, _AMBIENT)

    def _kelvin(self, columns: list[Column]) -> Array:
        """The readings [K], as (row, column); NaN for those that no thermometer gives."""
        values = np.column_stack([self.table.numbers(column) for column in columns])
        stated = {column.unit for column in columns if column.unit}
        fallback = self.unit or (stated.pop() if len(stated) == 1 else None)
        if not fallback and (plain := [index for index, column in enumerate(columns) if not column.unit]):
            self._check_kelvin(values[:, plain], columns[plain[0]])
        for index, column in enumerate(columns):
            values[:, index] = in_unit(values[:, index], column.unit or fallback or "K", "K", self.table, column)

        values[(values <= 0) | (values > HOTTEST_READING)] = np.nan
        unreadable = np.isnan(values)
        for index in np.flatnonzero(unreadable.any(axis=0)).tolist():
            unreadable[:, index] &= ~self.table.is_blank(columns[index])
        if unreadable.any():
            row, index = np.argwhere(unreadable)[0]
            cell = f"'{self.table.text(columns[index]).iloc[row][:20]}' in line {self.table.lines[row]}"
            if np.isnan(values).all():
                raise InputError(f"{self.table.path} holds no temperatures, only cells like {cell}. Give numbers.")
            self.notes.append(f"Cells that are no temperature count as gaps: {unreadable.sum():,}, such as {cell}.")
        return values

    def _check_kelvin(self, values: Array, example: Column) -> None:
        cold = values[(np.abs(values) < COLDEST_PLAIN_NUMBER) & (values != 0)]
        if len(cold) > 0.01 * np.isfinite(values).sum():
            raise InputError(
                f"{self.table.path} gives no unit for its temperatures, and {np.median(cold):g} is too cold for "
                f"kelvin. Give --unit degC or --unit degF, or write the headers as '{example.label} [°C]'."
            )
        self.notes.append("The temperatures have no unit, and were taken as kelvin; if they are not, give --unit.")


def _as_sensor(column: Column, known: set[str]) -> Column:
    """The column with its unit told from its name, as TC(3) is a name, and TC3_degC is not."""
    if key(column.header) in known:
        return replace(column, label=column.header, unit=None)
    if not column.unit and (match := _UNIT_SUFFIX.fullmatch(column.label)):
        return replace(column, label=match[1], unit=match[2])
    return column
