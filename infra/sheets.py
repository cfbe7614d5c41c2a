"""The rows of a CSV or Excel file."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from ..errors import InputError
from .files import require

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
MAX_BYTES = 2 << 30  # of text, or of a workbook once unpacked; ten years of one-minute rows take a third of it
QUICK_BYTES = 5 << 20

Rows = Iterator[tuple[int, list[Any]]]  # each with its line number


def readings(path: Path) -> Iterator[tuple[str, Rows]]:
    """Each way to take the file as rows: a workbook's sheets by name, or a text's by separator."""
    require(path, "a CSV or Excel file")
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
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                yield name, enumerate(sheet.to_python(skip_empty_area=False), 1)
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} is not a workbook that can be read ({error}). Save it again as .xlsx.") from None
