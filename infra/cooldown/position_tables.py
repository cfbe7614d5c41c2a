"""A table of where the bodies or sensors are, in two or three dimensions, as people save it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import xarray as xr

from ...errors import InputError
from ...physics.arrays import Array, Mask
from ...physics.cooldown.series import check_size
from ..tables import Column, Table, read_table
from ..units import convert

_PLACE = "(?:pos|position|coord|coordinate|centre|center)"
_SPELLINGS = {
    "x": f"(?:{_PLACE}_?)?x(?:_?{_PLACE})?",
    "y": f"(?:{_PLACE}_?)?y(?:_?{_PLACE})?",
    "z": f"(?:{_PLACE}_?)?z(?:_?{_PLACE})?",
    "height": "height|elevation|altitude",
    "r": "r|radial_position",
    "angle": "angle|azimuth|theta|phi|θ|φ",
    "radius": r"(?:\w+_)?radius",
    "diameter": r"(?:\w+_)?diameter|d",
    "on_wall": "on_wall",
}
_LENGTH_OR_ANGLE = "[mc]?m|km|in|inch|ft|px|pixels?|deg|degrees?|rad"
NAMING = re.compile(r"(?:rod|sensor|body|pebble|block|channel|thermocouple|tc)(?:_.*)?|name|id|label|tag")
_SUMMARY = r"(?i)(?:grand )?(?:totals?|sum|mean|average):?"
_TRUTHS = dict.fromkeys(["1", "true", "yes", "y", "x"], True) | dict.fromkeys(["0", "false", "no", "n", ""], False)


@dataclass(frozen=True)
class PositionTable:
    path: Path
    geometry: xr.Dataset  # x, y and, where given, z, radius and on_wall, along `rod`
    namings: list[list[str]]  # each column that could hold the bodies' names, the likeliest first
    notes: list[str]  # what was left out

    def named(self, names: list[str]) -> xr.Dataset:
        distinct, counts = np.unique(names, return_counts=True)
        if counts.max() > 1:
            raise InputError(f"{self.path} lists '{distinct[counts.argmax()]}' more than once. Keep one row for it.")
        return self.geometry.assign_coords(rod=("rod", names, {"units": "1"}))


def read_positions(path: Path) -> xr.Dataset:
    """The bodies' geometry, with their names as `rod`: a series that lacks only its readings."""
    table = read_position_table(path)
    return table.named(table.namings[0]) if table.namings else table.geometry


def read_position_table(path: Path) -> PositionTable:
    table = read_table(path, _is_header, needs="the positions' columns, such as: sensor, x [mm], y [mm]")
    columns = _geometry_columns(table.columns, path)
    planar = [columns[name] for name in (("x", "y") if "x" in columns else ("r", "angle"))]
    remarks = table.is_blank(planar[0]) & table.is_blank(planar[1])
    for column in table.columns:
        remarks |= table.text(column).str.fullmatch(_SUMMARY).to_numpy(dtype=bool)
    table, notes = without_rows(table, remarks, "place no body")
    if not len(table):
        raise InputError(f"{path} gives no position below its header. Fill in '{planar[0].header}'.")
    check_size(1, len(table))

    used = {column.position for column in columns.values()}
    others = [column for column in table.columns if column.position not in used]
    others.sort(key=lambda column: (not NAMING.fullmatch(column.name), not column.header))
    filled = {name: column for name, column in columns.items() if not table.is_blank(column).all() or column in planar}
    return PositionTable(path, _geometry(table, filled), [table.text(column).tolist() for column in others], notes)


def without_rows(table: Table, dropped: Mask, reason: str) -> tuple[Table, list[str]]:
    """The other rows, and a note for the user if any are dropped."""
    if not dropped.any():
        return table, []
    lines = table.lines[dropped]
    note = f"Rows of {table.path.name} that {reason} were left out: {len(lines):,}, from line {lines[0]}."
    return replace(table, frame=table.frame[~dropped], overfull=table.overfull[~dropped]), [note]


def _is_header(columns: list[Column]) -> bool:
    names = {name for column in columns if (name := _meaning(column)[0])}
    return {"x", "y"} <= names or {"r", "angle"} <= names


def _meaning(column: Column) -> tuple[str | None, Column]:
    """What a column holds, and the column with its unit even where that is a suffix, as in x_mm."""
    for name, spelling in _SPELLINGS.items():
        if match := re.fullmatch(rf"(?:{spelling})(?:[_/,]+(?:in_)?({_LENGTH_OR_ANGLE}))?", column.name):
            return name, replace(column, unit=column.unit or match[1])
    return None, column


def _geometry_columns(columns: list[Column], path: Path) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for name, column in map(_meaning, columns):
        if name in found:
            raise InputError(f"{path}: '{found[name].header}' and '{column.header}' mean the same. Keep one.")
        if name:
            found[name] = column
    if not {"x", "y"} <= found.keys():
        found.pop("x", None)
    return found


def _geometry(table: Table, columns: dict[str, Column]) -> xr.Dataset:
    unit = columns["x" if "x" in columns else "r"].unit

    def lengths(*names: str) -> Array | None:
        column = next((columns[name] for name in names if name in columns), None)
        return None if column is None else _required(table, column, unit)

    if "x" in columns:
        variables = {"x": lengths("x"), "y": lengths("y"), "radius": lengths("radius", "r")}
    else:
        distance = _required(table, columns["r"], unit)
        angle = np.radians(_required(table, columns["angle"], "degree"))
        variables = {"x": distance * np.cos(angle), "y": distance * np.sin(angle), "radius": lengths("radius")}
    if variables["radius"] is None and "diameter" in columns:
        variables["radius"] = _required(table, columns["diameter"], unit) / 2
    variables["z"] = lengths("z", "height")

    attributes = {"units": unit or "1"}
    geometry = xr.Dataset({name: ("rod", given, attributes) for name, given in variables.items() if given is not None})
    if "on_wall" in columns:
        geometry["on_wall"] = ("rod", _truths(table, columns["on_wall"]), {"units": "1"})
    return geometry.set_coords([axis for axis in "xyz" if axis in geometry])


def _required(table: Table, column: Column, unit: str | None) -> Array:
    """The column in `unit`. One that states no unit is taken to be in it already."""
    values = table.numbers(column, strict=True)
    if np.isnan(values).any():
        line = table.lines[np.isnan(values).argmax()]
        raise InputError(f"{table.path}, line {line} has no '{column.header}'. Fill it in, or remove the row.")
    if column.unit is None or column.unit == unit:
        return values
    if unit is None:
        raise InputError(f"{table.path}: '{column.header}' has a unit, but x has none. Write it as x [{column.unit}].")
    return in_unit(values, column.unit, unit, table, column)


def in_unit(values: Array, unit: str, target: str, table: Table, column: Column) -> Array:
    """A column's values, converted. A unit that does not fit is refused with the file and the column."""
    try:
        return convert(values, unit, target)
    except InputError as error:
        raise InputError(f"{table.path}, column '{column.header}': {error}") from None


def _truths(table: Table, column: Column) -> Mask:
    truths = table.text(column).str.casefold().map(_TRUTHS)
    if truths.isna().any():
        line = table.lines[truths.isna().to_numpy().argmax()]
        raise InputError(f"{table.path}, line {line}: '{column.header}' is neither yes nor no. Write 1 or 0.")
    return truths.to_numpy(dtype=bool)
