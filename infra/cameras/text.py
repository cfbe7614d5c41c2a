"""Text exports of FLIR, Optris and InfraTec software: one matrix of temperatures a file, under any header."""

import csv
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np

from ...errors import InputError
from ...physics.arrays import Array, Integers
from ...physics.cooldown.stacks import MAX_PIXELS
from ..sheets import read_text
from .clips import Clip, DamagedFrame, Readings, check_size, no_temperatures
from .units import stated_scale

MAX_BYTES = 16 * MAX_PIXELS

_LABEL = re.compile(r'"?frame \d+"?', re.IGNORECASE)  # FLIR Tools puts one before the first row
_NUMBER = r'[\s,;"<>]*(?:[-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?|nan)(?![^\s,;"])'
_ROW = re.compile(f"(?:{_LABEL.pattern})?(?:{_NUMBER}){{2}}", re.IGNORECASE)
_OPTRIS_SIZE = re.compile(r'[\s,;"]*(\d+)[\s,;"]+(\d+)[\s,;"]*')
_SETTING = re.compile(r"\W*(\w[\w ]{0,30}?) *[=:](.*)")
_UNIT_KEY = re.compile(r"(?:temp(?:erature)? ?)?units?")
_UNIT_IN_TITLE = re.compile(r"[\[(](?:°|deg ?)?[KCF][\])]|(?:°|\bdeg ?)[CF]\b|(?i:kelvin|celsius|fahrenheit)")
_NO_VALUE = re.compile(r"(?<![^;]) *(?:[<>#][^;]*|N/?A|-+)?(?![^;])")  # empty, out of range, or an error
_THOUSANDS = re.compile(r"(?<=\d)[.\s'](?=\d{3}\.)")
_DIGITS = re.compile(r"(?<![\w.])\d+")  # that start a number, and do not end a name such as TC12
_CLOCK = re.compile(r"(?:\d+:){2,3}\d+(?:\.\d+)?")
_FILLER = ' \t,;"'


def open_text(path: Path) -> Clip:
    """Looks at the layout only: the numbers are parsed when the frame is read."""
    header, rows = _split(path)
    height, width = len(rows), rows[0].count(";") + 1
    check_size(path, 1, height, width)
    if ragged := next((number for number, row in enumerate(rows, 1) if row.count(";") + 1 != width), None):
        raise InputError(
            f"{path} is cut short, or is not one matrix: its row {ragged} does not have {width} values as the first "
            "does. Export one frame a file."
        )
    declared = header.get("imagewidth", str(width)), header.get("imageheight", str(height))
    if declared != (str(width), str(height)):
        raise InputError(
            f"{path} declares {' × '.join(declared)} pixels but holds {width} × {height}. Copy or export it again."
        )
    return Clip(
        frames=1,
        shape=(height, width),
        dtype=np.dtype(np.float32),
        read=partial(_read, path),
        glimpses=partial(list, [crc32(rows[height // 2].encode())]),
        time=_time(header),
        settings=_scale(header),
    )


def _read(path: Path, numbers: Integers) -> Readings:
    rows = _split(path)[1]
    with suppress(ValueError):  # tidying takes longer than parsing, and few files need it
        return _parse(rows)
    try:
        return _parse([_NO_VALUE.sub("nan", _THOUSANDS.sub("", row)) for row in rows])
    except ValueError as error:
        raise DamagedFrame(str(error)) from None


def _parse(rows: list[str]) -> Readings:
    return np.loadtxt(rows, np.float32, delimiter=";", comments=None, ndmin=2)[None]


def _split(path: Path) -> tuple[dict[str, str], list[str]]:
    """The header by lower-case key (and whole under ""), and the rows with semicolons and decimal points."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, too large for one frame. Export one frame a file.")
    text = read_text(path).replace("−", "-")
    lines = [line for line in text.splitlines() if line.strip(_FILLER)]
    numeric = [number for number, line in enumerate(lines) if _ROW.match(line)]
    if len(numeric) < 2:
        raise no_temperatures(path, "it has no matrix of numbers")
    header = {"": "\n".join(lines[: numeric[0]])}
    header |= {match[1].lower(): match[2].strip(_FILLER) for match in map(_SETTING.match, lines[: numeric[0]]) if match}
    if size := _OPTRIS_SIZE.fullmatch(lines[numeric[0]]):
        header |= {"imagewidth": size[1], "imageheight": size[2]}
        del numeric[0]
    start, stop, model = numeric[0], numeric[-1] + 1, lines[numeric[-1]]
    start -= start > 0 and _is_faulty_row(path, lines[start - 1], model)
    stop += stop < len(lines) and _is_faulty_row(path, lines[stop], model)
    rows = lines[start:stop]
    if any(map(_LABEL.match, rows[1:])):
        raise InputError(f"{path} holds several frames. Export one frame a file, and give their folder.")
    rows[0] = _LABEL.sub("", rows[0])
    return header, _without_margins(_with_semicolons(path, rows))


def _is_faulty_row(path: Path, line: str, model: str) -> bool:
    """Whether a line beside the matrix is a row that opens with a faulty cell, and not a title or a footer."""
    cells, model_cells = (sum(map(bool, text.split(_separator(model)))) for text in (line, model))
    if cells != model_cells or cells < 5:
        return False
    if len(_DIGITS.findall(line)) < len(_DIGITS.findall(model)) / 2:
        raise InputError(f"{path} has named columns: it is a table and not a frame. Is it a file for `predict`?")
    return True


def _separator(row: str) -> str:
    return next((mark for mark in "\t;" if mark in row), " " if re.search(r"\d +-?\d", row) else ",")


def _with_semicolons(path: Path, rows: list[str]) -> list[str]:
    sample = rows[len(rows) // 2]
    separator = _separator(sample)
    if separator == " ":
        return [";".join(row.replace(",", ".").split()) for row in rows]
    if any('"' in row for row in rows):
        try:
            return [";".join(cells).replace(",", ".") for cells in csv.reader(rows, delimiter=separator)]
        except csv.Error:
            raise no_temperatures(path, "its quotation marks do not pair up") from None
    if separator == "," and _alternates(sample):
        raise InputError(f"{path} has commas both between and within its numbers. Export it again with semicolons.")
    return [row.replace(separator, ";").replace(",", ".") for row in rows]


def _alternates(row: str) -> bool:
    """Whether whole numbers zigzag as 28,8,28,9 does, when degrees and tenths pass for separate pixels."""
    if not re.fullmatch(r"(?:-?\d{1,5},){7,}\d{1,5},?", row):
        return False
    values = np.array(row.rstrip(",").split(","), float)
    return bool(np.abs(np.diff(values)).mean() > 3 * np.abs(np.diff(values[::2])).mean() + 1)


def _without_margins(rows: list[str]) -> list[str]:
    """Drop the empty columns at either side, and the pixels' numbers that a spreadsheet or pandas may add."""
    lead = min(len(row) - len(row.lstrip("; ")) for row in rows)
    trail = min(len(row) - len(row.rstrip("; ")) for row in rows)
    rows = [row[lead : len(row) - trail] for row in rows]
    first = rows[0].removeprefix(";").split(";")
    numbered = any(first == [str(start + column) for column in range(len(first))] for start in (0, 1))
    if not numbered or "." not in rows[-1]:
        return rows
    return [row.partition(";")[2] for row in rows[1:]] if rows[0].startswith(";") else rows[1:]


def _scale(header: dict[str, str]) -> dict[str, float]:
    """Celsius, unless the header says otherwise. Empty, so that the user is asked, for counts or several units."""
    if unit := next((value for key, value in header.items() if _UNIT_KEY.fullmatch(key)), None):
        return stated_scale(unit.lower().removeprefix("temperature"))
    scales = [stated_scale(unit) for unit in _UNIT_IN_TITLE.findall(header[""]) or ["°C"]]
    return scales[0] if all(scale == scales[0] for scale in scales) else {}


def _time(header: dict[str, str]) -> Array | None:
    """InfraTec's milliseconds, or FLIR's day:hour:minute:second."""
    if re.fullmatch(r"\d+(?:[.,]\d*)?", milliseconds := header.get("ms", "")):
        return np.array([float(milliseconds.replace(",", ".")) / 1000])
    if _CLOCK.fullmatch(clock := header.get("time", "").replace(",", ".")):
        parts = np.array(clock.split(":"), float)
        return np.array([parts @ [86400, 3600, 60, 1][-len(parts) :]])
    return None
