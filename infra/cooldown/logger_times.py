"""When each row of a logger's file was taken: from elapsed time, timestamps, a clock, or a date beside a clock."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...physics.arrays import Array
from ..tables import Column, Table
from .position_tables import in_unit

_DAY = 86_400
_UNITS = "m?s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?"
_KIND = "(?:elapsed|rel|relative|run|test|log|sample|scan|local|utc|unix|start)"
_TIME_WORDS = rf"(?:{_KIND}_?)?(?:(?:time|date|elapsed|clock|stamp)[_/&]*)+?(?:_{_KIND})?"
_TIME_NAME = re.compile(rf"(?:{_TIME_WORDS}|t)(?:[_/,]+(?:in_)?({_UNITS}))?|(secs?|seconds|minutes|hours)")
_CLOCK = r"(?i)^(?:(\d+) days?,? )?(\d+):(\d\d(?:[.,]\d+)?)(?::(\d\d(?:[.,]\d+)?))?\s*([ap]m)?$"


def is_time(column: Column) -> bool:
    if column.name == "t":  # as likely a temperature
        return column.position == 0 or bool(re.fullmatch(_UNITS, column.unit or ""))
    return bool(_TIME_NAME.fullmatch(column.name))


def read_times(table: Table, columns: list[Column], day_first: bool | None) -> Array:
    """Each row's time [s], NaN where it has none. Dates and clocks count from the earliest row."""
    clocks = [column for column in columns if _mostly(table.text(column).str.fullmatch(_CLOCK), table, column)]
    others = [_with_unit(column) for column in columns if column not in clocks]
    counters = [column for column in others if _is_elapsed(table, column)]
    if counters:
        counter = min(counters, key=lambda column: column.unit is None)
        return in_unit(table.numbers(counter), counter.unit or "s", "s", table, counter)

    seconds = _dates(table, others[0], day_first) if others else np.full(len(table), np.nan)
    if clocks and np.isnan(seconds).all():
        seconds = _past_midnight(_clock(table, clocks[0]))
    elif clocks:
        seconds = seconds // _DAY * _DAY + _clock(table, clocks[0])
    if np.isnan(seconds).all():
        raise InputError(
            f"{table.path}: column '{columns[0].header}' holds no times. "
            "Give seconds, a clock such as 14:05:30, or dates such as 2026-01-31 14:05:30."
        )
    return np.asarray((seconds - np.nanmin(seconds)).round(6))


def _with_unit(column: Column) -> Column:
    match = _TIME_NAME.fullmatch(column.name)
    return replace(column, unit=column.unit or match[1] or match[2]) if match else column


def _mostly(holds: "pd.Series[bool] | Array", table: Table, column: Column) -> bool:
    return bool(holds.sum() > (~table.is_blank(column)).sum() / 2)


def _is_elapsed(table: Table, column: Column) -> bool:
    """Whether it holds plain numbers that are not a spreadsheet's days or Unix's seconds."""
    values = table.numbers(column)
    values = values[np.isfinite(values)]
    if not _mostly(np.ones(len(values)), table, column):
        return False
    if column.unit and re.fullmatch(_UNITS, column.unit.casefold()):
        return bool(np.median(values) < 3e8)
    small_steps = len(values) > 1 and np.median(np.abs(np.diff(values))) < 0.01
    spreadsheet_days = 3e4 < np.median(values) < 8e4 and (small_steps or re.search("date|stamp", column.name))
    return not spreadsheet_days and bool(np.median(values) < 3e8)


def _dates(table: Table, column: Column, day_first: bool | None) -> Array:
    """Seconds since a midnight. Whether the day comes first matters only if it changes the time between rows."""

    def seconds(order: bool | None) -> Array:
        dates = pd.Series(table.times(column, day_first=order))
        return np.asarray((dates - dates.dt.floor("D").min()).dt.total_seconds())

    try:
        return seconds(day_first)
    except InputError:
        if not np.array_equal(by_day := seconds(True), seconds(False), equal_nan=True):
            raise
        return by_day


def _clock(table: Table, column: Column) -> Array:
    parts = table.text(column).str.extract(_CLOCK)
    days, first, second, third = (parts[index].str.replace(",", ".").astype(float).to_numpy() for index in range(4))
    half_day = parts[4].str.casefold()
    if np.isnan(third).all() and half_day.isna().all() and _counts_minutes(table, column, second):
        return np.asarray(60 * first + second)
    hours = np.where(half_day.isna(), first, first % 12 + 12 * (half_day == "pm"))
    return np.asarray(_DAY * np.nan_to_num(days) + 3600 * hours + 60 * second + np.nan_to_num(third))


def _counts_minutes(table: Table, column: Column, after_colon: Array) -> bool:
    """Whether a clock such as 14:05 gives minutes and seconds."""
    unit = (column.unit or "").casefold()
    if unit.startswith("m") or np.nanmax(after_colon % 1) > 0:
        return True
    if unit.startswith("h") or any("date" in other.name for other in table.columns):
        return False
    raise InputError(
        f"{table.path}: '{table.text(column).iloc[0]}' could be hours and minutes, or minutes and seconds. "
        f"Name the column '{column.label} [hh:mm]' or '{column.label} [mm:ss]'."
    )


def _past_midnight(seconds: Array) -> Array:
    known = np.isfinite(seconds)
    if seconds[known].max() < _DAY:
        seconds[known] = np.unwrap(seconds[known], period=_DAY)
    return seconds
