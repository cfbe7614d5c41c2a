"""Tables for a spreadsheet, as CSV or Excel. A label such as `=1+1` stays text."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ..errors import InputError
from ..physics.arrays import Array
from .files import replacing
from .sheets import readings

MAX_EXCEL_ROWS = 1_048_575
DIGITS = 12  # beyond these, a number shows only the rounding of its unit's conversion


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write the frame's columns as .csv or .xlsx, replacing `path`."""
    with replacing(path) as temporary:
        (_write_workbook if path.suffix.lower() == ".xlsx" else _write_csv)(frame, temporary)


def write_new_table(frame: pd.DataFrame, path: Path) -> None:
    """Like `write_table`, for an `--out`: a file that is there already is left alone, and refused if it differs."""
    if not path.exists():
        write_table(frame, path)
        return
    with TemporaryDirectory() as folder:
        write_table(frame, fresh := Path(folder) / path.name)
        if not path.is_file() or _contents(path) != _contents(fresh):
            raise InputError(f"{path} already holds something else. Choose another --out, or move it away.")


def as_csv(frame: pd.DataFrame) -> str:
    """By Arrow's writer, which is ten times as quick as pandas's."""
    header = _as_text(frame.columns.to_series())
    columns = [_for_csv(column) for _, column in frame.items()]
    options = pyarrow.csv.WriteOptions(quoting_header=_quoting([header]), quoting_style=_quoting(columns))
    arrays = [pa.array(column, from_pandas=True) for column in columns]
    pyarrow.csv.write_csv(pa.table(arrays, names=header.fillna("").tolist()), content := io.BytesIO(), options)
    return content.getvalue().decode()


def rounded(values: Array) -> Array:
    """To `DIGITS` significant digits.

    >>> rounded(np.array([0.1 + 0.2, 2 / 3 * 1e-5, 0.0])).tolist()
    [0.3, 6.66666666667e-06, 0.0]
    """
    with np.errstate(all="ignore"):
        scale = 10.0 ** (DIGITS - 1 - np.floor(np.log10(np.abs(values), dtype=float)))
        return np.where(np.isfinite(scale * values) & (scale >= 1), np.round(scale * values) / scale, values)


def _for_csv(column: "pd.Series[Any]") -> "pd.Series[Any]":
    if column.dtype.kind == "f":
        return pd.Series(rounded(column.to_numpy()))
    return column if column.dtype.kind in "iu" else _as_text(column)


def _as_text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    text = cells.astype("str")
    is_formula = text.str.match(r"[\s\pZ]*[-+=@]") & ~text.str.fullmatch(r"\s*[-+][\d.,]*([eE][-+]?\d+)?\s*")
    return text.mask(is_formula, "'" + text).where(text != "")


def _quoting(columns: "list[pd.Series[Any]]") -> str:
    """Arrow quotes all text or none."""
    texts = (column for column in columns if column.dtype == "str")
    return "needed" if any(text.str.contains('[",\r\n]').any() for text in texts) else "none"


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    text = as_csv(frame)
    path.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig")  # without the mark, Excel garbles °C


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) > MAX_EXCEL_ROWS:
        raise InputError(f"{len(frame):,} rows do not fit in an Excel sheet. Write a .csv file instead.")
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(path, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        sheet = writer.book.add_worksheet("Sheet1")
        # XlsxWriter takes {=...} for an array formula whatever its options say.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else None)
        frame.to_excel(writer, index=False, freeze_panes=(1, 0))
        sheet.set_column(0, frame.shape[1], 20)


def _contents(path: Path) -> object:
    if path.suffix.lower() == ".csv":
        return path.read_bytes()
    return [list(rows) for _, rows in readings(path)]  # a workbook's bytes hold the time of writing
