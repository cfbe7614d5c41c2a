"""A table as people save it: any separator and decimal mark, a title above the header, units in or below it."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from ..physics.arrays import Array, Integers, Mask
from .cells import ANY_NUMBER, EITHER_WAY, as_dates, as_numbers, decimal_marks, plain_figures
from .sheets import WORKBOOKS, Rows, readings

HEADER_WITHIN = 100  # lines
_BLANK = r"(?i)|nan|-+|–|—|\?"
_NAME_AND_UNIT = re.compile(r"(.*?)\s*(?:\[(.*)\]|\((.*)\))")


def normal_name(text: str) -> str:
    """
    >>> normal_name(" Steam  Pressure"), normal_name("T-hot"), normal_name("steamFlow")
    ('steam_pressure', 't_hot', 'steamflow')
    """
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().casefold())


@dataclass(frozen=True)
class Column:
    position: int
    header: str  # as typed: "Steam Pressure [psig]"
    label: str  # "Steam Pressure"
    name: str  # "steam_pressure"
    unit: str | None  # "psig"

    @classmethod
    def parse(cls, position: int, header: object) -> "Column":
        typed = " ".join(_as_text(header).split())
        match = _NAME_AND_UNIT.fullmatch(typed)
        label, unit = (match[1], (match[2] or match[3] or "").strip()) if match else (typed, "")
        return cls(position, typed, label, normal_name(label), unit or None)


@dataclass
class Table:
    """The rows below the header, without the empty ones."""

    path: Path
    columns: list[Column]
    frame: pd.DataFrame  # the cells by column position, indexed by line number
    overfull: Mask  # rows with more cells than the header: none of their numbers can be trusted
    decimal: str | None  # the mark that the file's format implies, for when no cell proves one

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def lines(self) -> Integers:
        """Each row's line in the file, for messages."""
        return self.frame.index.to_numpy()

    def find(self, *names: str) -> Column | None:
        """The one column that goes by any of these names."""
        found = [column for column in self.columns if column.name in map(normal_name, names)]
        if len(found) > 1:
            raise InputError(f"{self.path}: '{found[0].header}' and '{found[1].header}' mean the same. Keep one.")
        return found[0] if found else None

    def cells(self, column: Column) -> "pd.Series[Any]":
        """As stored, to pass through: a workbook's numbers and dates keep their types."""
        return self.frame[column.position].reset_index(drop=True)

    def text(self, column: Column) -> "pd.Series[str]":
        cells = self.cells(column)
        return (cells.map(_as_text).astype("str") if cells.dtype == object else cells).str.strip()

    def is_blank(self, column: Column) -> Mask:
        """Empty, NaN, a dash or a question mark."""
        return np.asarray(self.text(column).str.fullmatch(_BLANK) & ~self.overfull)

    def numbers(self, column: Column, *, strict: bool = False) -> Array:
        """NaN for a cell that is blank or, like "Bad", no number, which `strict` refuses. See `is_blank`."""
        text = plain_figures(self.text(column))
        if column.unit and any(map(str.isalpha, column.unit)):  # some loggers repeat it in every cell
            text = text.str.removesuffix(unicodedata.normalize("NFKC", column.unit)).str.rstrip()
        values = as_numbers(text, ".")
        if (cells := self.cells(column)).dtype == object:  # a workbook's own numbers are never ambiguous
            text = text.where(~cells.map(lambda cell: isinstance(cell, float)), "")
        if text.str.contains(",", regex=False).any() or self.decimal != "." or "," in self._marks:
            values = self._settle(column, text, values)
        values[self.overfull | ~np.isfinite(values)] = np.nan
        if strict and (faults := np.flatnonzero(np.isnan(values) & ~self.is_blank(column))).size:
            raise InputError(f"{self.fault(column, faults[0])}. Correct it, or leave the cell empty.")
        return values

    def fault(self, column: Column, row: int) -> str:
        """Why a cell that is not blank gave no number."""
        if self.overfull[row]:
            return f"{self.path}, line {self.lines[row]} has more cells than the header; is a comma unquoted?"
        return f"{self._place(column, row)} is not a number"

    def times(self, column: Column, *, day_first: bool | None = None) -> NDArray[np.datetime64]:
        """Dates in any spelling, or as spreadsheet or Unix numbers; NaT for a cell that is none.

        Those with an offset come back in UTC. Without `day_first`, the column must show which comes first.
        """
        text = self.text(column).str.replace(r"\s\s+|[^\S ]", " ", regex=True)
        if text.str.fullmatch(ANY_NUMBER).sum() > (text != "").sum() / 2:
            return self._numbered_dates(column)
        sample = text[text.str.contains(r"\d")].head(100)
        if day_first is None and sample.str.match(r"\d\d?\.\d\d?\.").any():
            day_first = True  # nobody writes month.day.year
        if day_first is not None or not sample.str.match(r"\d\d?[-/]\d\d?[-/]").any():
            return as_dates(text, day_first=bool(day_first)).to_numpy()
        by_day, by_month = (as_dates(text, day_first=order) for order in (True, False))
        if by_day.count() and by_month.count() and not by_day.equals(by_month):
            only_day, only_month = by_day.notna() & by_month.isna(), by_month.notna() & by_day.isna()
            if only_day.any() == only_month.any():
                row = int(np.argmax(by_day.ne(by_month) & (by_day.notna() | by_month.notna())))
                raise InputError(
                    f"{self._place(column, row)}: the dates do not show whether the day or the month comes first. "
                    "Write them as 2026-01-31, or give --day-first or --month-first."
                )
        return (by_day if by_day.count() >= by_month.count() else by_month).to_numpy()

    def _numbered_dates(self, column: Column) -> NDArray[np.datetime64]:
        values = self.numbers(column)
        for least, most, seconds, origin in (
            (2e4, 8e4, 86400, "1899-12-30"),
            (3e8, 5e9, 1, "1970"),
            (3e11, 5e12, 1e-3, "1970"),
        ):
            if (within := (least < values) & (values < most)).sum() > np.isfinite(values).sum() / 2:
                elapsed = np.where(within, np.round(values * seconds * 1e3), np.nan).astype("timedelta64[ms]")
                return np.asarray(np.datetime64(origin, "us") + elapsed)
        raise InputError(f"{self._place(column, 0)} is not a date. Write dates as 2026-01-31 14:05.")

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the table's cells prove, judged on rows from all over the table."""
        rows = slice(None, None, max(1, len(self) // 2000))
        cells = self.frame.iloc[rows, :500].to_numpy().ravel()
        typed = pd.Series([cell for cell in cells if isinstance(cell, str)], dtype="str")
        return decimal_marks(plain_figures(typed.str.strip()))

    def _settle(self, column: Column, text: "pd.Series[str]", by_point: Array) -> Array:
        """Take whichever mark makes a number of each cell; where both do, the one that the other cells use."""
        by_comma = as_numbers(text, ",")
        values = np.where(np.isnan(by_point), by_comma, by_point)
        if (doubtful := np.asarray(text.str.fullmatch(EITHER_WAY))).any():
            marks = decimal_marks(text) or self._marks
            if not marks and self.decimal and not text[doubtful].str.contains(",").any():
                marks = {self.decimal}
            if len(marks) != 1:
                raise InputError(
                    f"{self._place(column, int(doubtful.argmax()))} could hold a decimal mark or a thousands "
                    "separator. Save the table without thousands separators, or add a trailing zero to a decimal."
                )
            values[doubtful] = (by_comma if "," in marks else by_point)[doubtful]
        return values

    def _place(self, column: Column, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}, column '{column.header}': '{self.text(column).iloc[row][:40]}'"


def read_table(path: Path, is_header: Callable[[list[Column]], bool], needs: str) -> Table:
    """Read the table whose header satisfies `is_header`. `needs` describes that header, for the error."""
    found: list[tuple[int, str, list[Column], Rows]] = []
    first_line = ""
    for name, rows in readings(path):
        if found and found[-1][0] > 2:  # a later separator would only split its cells
            break
        head = list(islice(rows, HEADER_WITHIN))
        first_line = first_line or next((" ".join(map(str, row)) for _, row in head if any(row)), "")
        if best := _best_header(head, is_header):
            index, columns = best
            found.append((_width(columns), name, columns, chain(head[index + 1 :], rows)))
    if not found:
        begins = f"It begins {first_line[:80]!r}" if first_line.strip() else "It is empty, or not text"
        raise InputError(f"{path} has no header with {needs}. {begins}.")
    workbook = path.suffix.lower() in WORKBOOKS
    _, name, columns, body = max(found, key=lambda reading: reading[0])
    frame, overfull = _gather(body, len(columns), object if workbook else "str")
    table = _with_units_row(Table(path, columns, frame, overfull, "." if workbook or name != ";" else None))
    if not len(table):
        raise InputError(f"{path} has a header but no rows below it. Check the export.")
    table.columns = [column for column in table.columns if column.header or (table.text(column) != "").any()]
    return table


def _best_header(
    head: list[tuple[int, list[Any]]], is_header: Callable[[list[Column]], bool]
) -> tuple[int, list[Column]] | None:
    """The widest header above the data: a title or a line of export details may pass for one, but is narrower."""
    best = None
    for index, (_, row) in enumerate(head):
        columns = [Column.parse(*cell) for cell in enumerate(row)]
        if (not best or _width(columns) > _width(best[1])) and _width(columns) and is_header(columns):
            best = index, columns
        elif best and 2 * _width(columns) > _width(best[1]) > 2 and _width(columns) <= _width(best[1]):
            break
    return best


def _width(columns: Iterable[Column]) -> int:
    return sum(bool(column.header) for column in columns)


def _gather(rows: Rows, width: int, dtype: Any) -> tuple[pd.DataFrame, Mask]:
    """Pack the rows into columns a batch at a time, as Python's strings take ten times the file's size."""
    frames, overfull = [], []
    while batch := list(islice(rows, max(100, 500_000 // width))):
        filled = {line: row for line, row in batch if not _is_empty(row)}
        overfull += [len(row) > width and not _is_empty(row[width:]) for row in filled.values()]
        cells = [row if len(row) == width else (row + [""] * width)[:width] for row in filled.values()]
        frames.append(pd.DataFrame(cells, index=list(filled), columns=range(width), dtype=dtype))
    frame = pd.concat(frames) if frames else pd.DataFrame(columns=range(width), dtype=dtype)
    return frame, np.array(overfull, dtype=bool)


def _is_empty(cells: list[Any]) -> bool:
    return not cells or not (str(cells[0]).strip() or "".join(map(str, cells)).strip())


def _with_units_row(table: Table) -> Table:
    """Fold a row of units, which has words above columns of numbers, into the header."""
    top = [[_as_text(cell).strip() for cell in row] for row in table.frame.head(20).to_numpy()]
    if len(top) < 2 or any(re.search(rf"\d\d|^(?!1$)(?:{ANY_NUMBER})$", cell) for cell in top[0]):
        return table
    columns = list(table.columns)
    is_units = all(re.fullmatch(_BLANK, word) for word in top[0])  # only dashes
    for column, word, *below in zip(table.columns, *top, strict=True):
        unit = re.sub(r"^[\[(](.*)[\])]$", r"\1", word)
        if re.fullmatch(_BLANK, unit) or not any(re.fullmatch(ANY_NUMBER, cell) for cell in below):
            continue
        if column.unit and column.unit.casefold() != unit.casefold():
            raise InputError(f"{table._place(column, 0)} is neither a number nor the header's unit. Correct it.")
        columns[column.position] = replace(column, header=f"{column.label} [{unit}]", unit=unit)
        is_units = True
    if not is_units:
        return table
    return replace(table, columns=columns, frame=table.frame.iloc[1:], overfull=table.overfull[1:])


def _as_text(cell: object) -> str:
    """A workbook holds the whole number 12 as 12.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else str(cell)
