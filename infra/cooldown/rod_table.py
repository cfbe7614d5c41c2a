"""The table of rods and contacts that a user corrects and passes back."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ...errors import InputError
from ...physics.arrays import Array
from ...physics.cooldown.contacts import touching
from ..tables import Column, Table, read_table

MAX_RODS = 20_000
_NAMES = {"x": ("x", "column"), "y": ("y", "row"), "radius": ("radius", "r")}
_PIXELS = {"pixel", "pixels", "px"}
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), 1.0) | dict.fromkeys(("no", "n", "false", "0"), 0.0)
_NOTHING = "none"


def rod_table(series: xr.Dataset) -> pd.DataFrame:
    """One row for each rod, with the numbers of those that it touches."""
    numbers = series["rod"].values
    neighbours: list[list[str]] = [[] for _ in numbers]
    for first, second in series["contacts"].values:
        neighbours[first].append(str(numbers[second]))
        neighbours[second].append(str(numbers[first]))
    return pd.DataFrame(
        {
            "rod": numbers,
            **{f"{name} [pixel]": series[name].values.round(2) for name in _NAMES},
            "on_wall": np.where(series["on_wall"], "yes", "no"),
            # Spreadsheets would take "3 5" or "3, 5" for a number, and "3-5" for a date.
            "touches": [" & ".join(sorted(names, key=int)) or _NOTHING for names in neighbours],
        }
    )


def read_rods(path: Path) -> xr.Dataset:
    """The rods of a table, for `extract`. Only x, y and radius are needed: what is left blank is worked out."""
    table = read_table(path, _names_all, "the columns x, y and radius")
    if len(table) > MAX_RODS:
        raise InputError(f"{path} lists {len(table):,} rods, and the limit is {MAX_RODS:,}. Is it a table of rods?")
    x, y, radius = (_pixels(table, name) for name in _NAMES)
    numbers = _numbers(table)
    contacts = _contacts(table, numbers, touching(np.column_stack([x, y]), radius).tolist())
    return xr.Dataset(
        {
            "radius": ("rod", radius),
            "contacts": (("contact", "end"), np.array(contacts, dtype=np.int64).reshape(-1, 2)),
            "on_wall": ("rod", _on_wall(table)),
        },
        {"rod": numbers, "x": ("rod", x), "y": ("rod", y)},
    )


def _names_all(columns: list[Column]) -> bool:
    return all(any(column.name in names for column in columns) for names in _NAMES.values())


def _pixels(table: Table, name: str) -> Array:
    column = table.find(*_NAMES[name])
    assert column
    if column.unit and column.unit.casefold() not in _PIXELS:
        raise InputError(f"{table.path}: '{column.header}' is in {column.unit}. Give it in the first frame's pixels.")
    values = table.numbers(column, strict=True)
    if (faults := np.flatnonzero(~(values > 0) if name == "radius" else np.isnan(values))).size:
        raise InputError(
            f"{table.path}, line {table.lines[faults[0]]} has no usable {name}. Give it, or delete the row."
        )
    return values


def _numbers(table: Table) -> list[int]:
    """Each rod's number. Rows without one follow on from the highest."""
    column = table.find("rod")
    values = table.numbers(column, strict=True) if column else np.full(len(table), np.nan)
    blank = np.isnan(values)
    values[blank] = values[~blank].max(initial=-1) + 1 + np.arange(blank.sum())
    if (faults := np.flatnonzero((values % 1 != 0) | (np.abs(values) > 1e9) | pd.Index(values).duplicated())).size:
        raise InputError(
            f"{table.path}, line {table.lines[faults[0]]}: {values[faults[0]]:g} can't be this rod's number. "
            "Give each rod a whole number of its own, or leave the cell empty."
        )
    return [int(value) for value in values]


def _words(table: Table, *names: str) -> list[str]:
    """A column in lower case, with "" where it is blank or absent."""
    column = table.find(*names)
    return list(table.text(column).str.casefold().where(~table.is_blank(column), "")) if column else [""] * len(table)


def _on_wall(table: Table) -> list[float]:
    """1, 0, or NaN where it is to be worked out."""
    words = _words(table, "on_wall")
    for line, word in zip(table.lines, words, strict=True):
        if word and word not in _ANSWERS:
            raise InputError(f"{table.path}, line {line}: on_wall is '{word}'. Write yes or no, or leave it empty.")
    return [_ANSWERS.get(word, np.nan) for word in words]


def _contacts(table: Table, numbers: list[int], close: list[list[int]]) -> list[tuple[int, int]]:
    """The pairs of rows that name each other, and the close pairs that have a blank cell."""
    row_of = {number: row for row, number in enumerate(numbers)}
    listed = {
        row: {row_of[number] for number in _listed(table, row, cell) if number in row_of} - {row}  # others were deleted
        for row, cell in enumerate(_words(table, "touches", "contacts"))
        if cell
    }
    pairs = {(first, second) for first, second in close if first not in listed or second not in listed}
    for row, others in listed.items():
        for other in others:
            if row not in listed.get(other, {row}):
                raise InputError(
                    f"{table.path}, line {table.lines[row]}: rod {numbers[row]} touches rod {numbers[other]}, but line "
                    f"{table.lines[other]} doesn't say so. Add the contact to both rows, or take it from both."
                )
            pairs.add((min(row, other), max(row, other)))
    return sorted(pairs)


def _listed(table: Table, row: int, cell: str) -> list[int]:
    if cell != _NOTHING and not re.fullmatch(r"[\d\s&,;]+", cell):
        raise InputError(
            f"{table.path}, line {table.lines[row]}: touches is '{cell}'. Write rods' numbers as 3 & 5, "
            f"or {_NOTHING}, or leave the cell empty to have them worked out."
        )
    return [int(number) for number in re.findall(r"\d+", cell)]
