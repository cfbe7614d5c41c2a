"""The rows of a CSV or Excel file, in and out."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import pandas as pd

from ..errors import InputError
from .files import replacing

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
MAX_BYTES = 2 << 30  # of text, or of a workbook once unpacked; ten years of one-minute rows take a third of it
QUICK_BYTES = 5 << 20
MAX_EXCEL_ROWS = 1_048_575

Rows = Iterator[tuple[int, list[Any]]]  # each with its line number


def readings(path: Path) -> Iterator[tuple[str, Rows]]:
    """Each way to take the file as rows: a workbook's sheets by name, or a text's by separator."""
    if not path.is_file():
        raise InputError(f"{path} {'is a folder' if path.exists() else 'does not exist'}. Give a CSV or Excel file.")
    if _unpacked_size(path) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 30} GB for a table. Split it.")
    if path.suffix.lower() in WORKBOOKS:
        yield from _sheets(path)
        return
    content = read_text(path).replace("\0", "").encode()
    for separator in "\t;,|":
        yield separator, _lines(path, content, separator)


def is_quick_to_judge(path: Path) -> bool:
    """Whether reading would end, in a table or a refusal, sooner than the services start."""
    return not path.is_file() or not QUICK_BYTES < path.stat().st_size <= MAX_BYTES


def read_text(path: Path) -> str:
    """In any of the encodings that Excel and Windows programs save."""
    from bs4 import UnicodeDammit

    content = path.read_bytes()
    return (UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or "") if content else ""


def _unpacked_size(path: Path) -> int:
    if path.suffix.lower() in WORKBOOKS and is_zipfile(path):
        with ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    return path.stat().st_size


def _lines(path: Path, content: bytes, separator: str) -> Rows:
    stream = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and any(cell.count(separator) >= 4 and "\n" in cell for cell in row):
                raise csv.Error("a quotation mark opens here and swallows the rows below")
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check that it is a CSV table, and its quotes.") from None


def _sheets(path: Path) -> Iterator[tuple[str, Rows]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            for name in workbook.sheet_names:
                yield (
                    name,
                    enumerate(
                        workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False), 1
                    ),
                )
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} is not a workbook that can be read ({error}). Save it again as .xlsx.") from None


def check_table_path(path: Path, rows: int = 0) -> None:
    if path.suffix.lower() not in {".csv", ".xlsx"}:
        raise InputError(f"{path} must end in .csv or .xlsx.")
    if path.suffix.lower() == ".xlsx" and rows > MAX_EXCEL_ROWS:
        raise InputError(f"{rows:,} rows do not fit in an Excel sheet. Write a .csv file instead.")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write the frame's columns as .csv or .xlsx, replacing `path`. A label such as `=1+1` stays text."""
    check_table_path(path, len(frame))
    with replacing(path) as temporary:
        (_write_workbook if path.suffix.lower() == ".xlsx" else _write_csv)(frame, temporary)


def write_new_table(frame: pd.DataFrame, path: Path) -> None:
    """Like `write_table`, for an `--out`: a file that is there already is left alone, and refused if it differs."""
    check_table_path(path, len(frame))
    if not path.exists():
        write_table(frame, path)
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        write_table(frame, fresh := Path(folder) / path.name)
        if not path.is_file() or _contents(path) != _contents(fresh):
            raise InputError(f"{path} already holds something else. Choose another --out, or move it away.")


def _contents(path: Path) -> object:
    if path.suffix.lower() == ".csv":
        return path.read_bytes()
    return [list(rows) for _, rows in islice(_sheets(path), 2)]  # a workbook's bytes hold the time of writing


def as_csv(frame: pd.DataFrame) -> str:
    return _defused(frame).to_csv(index=False, float_format="%.12g", lineterminator="\n")


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    text = as_csv(frame)
    path.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig")  # without the mark, Excel garbles °C


def _defused(frame: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""

    def defuse(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    columns = [column.map(defuse) if column.dtype.kind == "O" else column for _, column in frame.items()]
    return pd.concat(columns, axis=1).set_axis([defuse(name) for name in frame.columns], axis=1)


_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d.,]*(?:[eE][-+]?\d+)?\s*$))")


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(path, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        sheet = writer.book.add_worksheet("Sheet1")
        # XlsxWriter takes {=...} for an array formula whatever its options say.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else None)
        frame.to_excel(writer, index=False, freeze_panes=(1, 0))
        sheet.set_column(0, frame.shape[1], 20)
