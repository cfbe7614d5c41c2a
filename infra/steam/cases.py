"""A table of cases, read from CSV, Excel or Zarr. Each row leaves its own quantities blank."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...physics.arrays import Array, Integers, Mask
from ...physics.steam.quantities import NAMES, place_of
from ..tables import Column, Table, read_table
from .columns import column_values
from .typed import Typed, match_name, similar_name

MAX_ROWS = 20_000_000

_UNCERTAINTY = re.compile(r"(.+?)[\s_]*(?:uncertainty|±)", re.IGNORECASE)


@dataclass
class Field:
    """One quantity's column."""

    header: str
    typed: Typed
    values: Array
    """In the default unit; NaN where blank or unreadable."""
    blank: Mask
    deviations: Array | None = None
    deviations_header: str = ""
    deviations_unit: str | None = None


@dataclass
class Cases:
    cells: pd.DataFrame
    """Every column as it was typed, under a header of its own."""
    lines: Integers
    """Where to find each row in the file."""
    fields: dict[str, Field] = field(default_factory=dict)
    faults: dict[int, str] = field(default_factory=dict)
    """Why some rows could not be read."""
    notes: list[str] = field(default_factory=list)
    boiling: "pd.Series[str] | None" = None
    """Each row's law, where the table names one."""
    usual_boiling: str | None = None
    """The law with which a store was made."""

    def __len__(self) -> int:
        return len(self.cells)

    def add(self, column: Field) -> None:
        if other := self.fields.get(column.typed.name):
            raise InputError(f"The columns '{other.header}' and '{column.header}' mean the same. Keep one.")
        self.fields[column.typed.name] = column


def read_cases(path: Path) -> Cases:
    """The cases in a table or a store."""
    cases = _from_store(path) if path.suffix.lower() == ".zarr" or path.is_dir() else _from_table(path)
    if len(found := {place_of(name) for name in cases.fields} & set(NAMES)) < 8:
        others = [name for name in cases.cells.columns if name not in {each.header for each in cases.fields.values()}]
        raise InputError(
            f"{path} has only {len(found)} of the eleven quantities, and a case needs eight. "
            f"It lacks {', '.join(name for name in NAMES if name not in found)}."
            + (f" These columns were not recognised: {', '.join(others[:12])}." if others else "")
        )
    return cases


def _from_table(path: Path) -> Cases:
    def is_header(columns: list[Column]) -> bool:
        return sum(match_name(_name_and_unit(column)[0]) is not None for column in columns) >= 3

    table = read_table(path, is_header, needs="the quantities' names, such as 'power [MW]' and 't_hot [°C]'")
    headers = _distinct([column.header for column in table.columns])
    cases = Cases(pd.DataFrame({headers[i]: table.cells(each) for i, each in enumerate(table.columns)}), table.lines)
    # A column such as N or A is a label where the table also has the quantity under its full name.
    in_full = {match_name(_name_and_unit(column)[0], symbols=False) for column in table.columns}
    uncertain = []
    for header, column in zip(headers, table.columns, strict=True):
        text, unit = _name_and_unit(column)
        if (name := match_name(text)) and (match_name(text, symbols=False) or name not in in_full):
            cases.add(_field(table, column, header, _typed(path, header, name, unit), cases.faults))
        elif (match := _UNCERTAINTY.fullmatch(column.label)) and (name := match_name(match[1])):
            uncertain.append((name, header, column))
        elif column.name in ("boiling", "boiling_law"):
            cases.boiling = table.text(column).where(~table.is_blank(column), "")
        elif (like := similar_name(text)) and like not in in_full:
            cases.notes.append(f"The column '{header}' is only passed through. If it is {like}, rename it.")
    for name, header, column in uncertain:
        _add_deviations(cases, table, column, header, name)
    return cases


def _name_and_unit(column: Column) -> tuple[str, str | None]:
    """Also where the unit has no brackets, as in `power_MW` or `t_hot, °C`."""
    if column.unit is None and not match_name(column.label):
        for gap in re.finditer(r"[\s_,/]+", column.label[:80]):
            name, unit = column.label[: gap.start()], column.label[gap.end() :]
            with suppress(InputError):
                if match_name(name, symbols=False) and unit and Typed.of(name, unit):
                    return name, unit
    return column.label, None if column.unit == "-" else column.unit


def _typed(path: Path, header: str, name: str, unit: str | None) -> Typed:
    try:
        return Typed.of(name, unit)
    except InputError as error:
        raise InputError(f"{path}, column '{header}': {error}") from None


def _field(table: Table, column: Column, header: str, typed: Typed, faults: dict[int, str]) -> Field:
    values, blank = column_values(table, column, typed), table.is_blank(column)
    unread = np.flatnonzero(np.isnan(values) & ~blank)
    for row, text in zip(unread.tolist(), table.text(column).iloc[unread], strict=True):
        if table.overfull[row]:
            faults[row] = "the row has more cells than the header; is a comma unquoted?"
        faults.setdefault(row, f"{header} holds '{text:.40}', which is not a number")
    return Field(header, typed, values, blank)


def _add_deviations(cases: Cases, table: Table, column: Column, header: str, name: str) -> None:
    owner = next((each for each in cases.fields.values() if place_of(each.typed.name) == place_of(name)), None)
    if not owner:
        raise InputError(f"{table.path} has '{header}', but no column for {name} itself. Add one, even if blank.")
    numbers, blank = table.numbers(column), table.is_blank(column)
    for row in np.flatnonzero(~(numbers >= 0) & ~blank).tolist():
        cases.faults.setdefault(row, f"{header} is not a positive number")
    owner.deviations = np.nan_to_num(owner.typed.deviation(abs(numbers), column.unit, owner.values))
    owner.deviations_header, owner.deviations_unit = header, column.unit


def _distinct(headers: list[str]) -> list[str]:
    return [
        f"{header} {count + 1}" if (count := headers[:i].count(header)) else header for i, header in enumerate(headers)
    ]


def _from_store(path: Path) -> Cases:
    from ..stores import open_store

    store = open_store(path)
    names = {str(key): name for key in store.variables if (name := match_name(str(key), symbols=False))}
    dims: dict[Any, int] = {dim: size for key in names for dim, size in store[key].sizes.items()}
    if (rows := np.prod(list(dims.values()), dtype=float)) > MAX_ROWS:
        raise InputError(f"{path} holds {rows:,.0f} cases, and the limit is {MAX_ROWS:,}. Split it, or run a scan.")
    columns = {
        str(key): variable.set_dims(dims).values.ravel()  # type: ignore[no-untyped-call]
        for key, variable in store.variables.items()
        if set(variable.dims) <= set(dims)
    }
    fields = {}
    for key, name in names.items():
        typed = _typed(path, key, name, store[key].attrs.get("units"))
        if columns[key].dtype.kind not in "fiu":
            raise InputError(
                f"{path}: {key} holds {columns[key].dtype}, not numbers. Store it as floats, NaN for blank."
            )
        values = typed.to_default(columns[key].astype(float))
        fields[key] = Field(f"{key} [{typed.unit}]", typed, values, np.isnan(values))
    cells = pd.DataFrame({fields[key].header if key in fields else key: data for key, data in columns.items()})
    cases = Cases(cells, np.arange(len(cells)), usual_boiling=store.attrs.get("boiling"))
    for each in fields.values():
        cases.add(each)
    return cases
