"""Numbers and dates as people spell them. An ambiguous spelling is settled by its neighbours, or refused."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..physics.arrays import Array


def _number_pattern(mark: str, grouping: str) -> str:
    thousands = "|".join(rf"(?:[{separator}]\d{{3}})+" for separator in (grouping, "'", " "))
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{thousands})"
    return rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
ANY_NUMBER = "|".join(_NUMBER.values())
EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 and 1.234


def as_numbers(text: "pd.Series[str]", mark: str) -> Array:
    """The cells read with `mark` as the decimal mark; NaN for any that is not a number that way."""
    digits = text.where(text.str.fullmatch(_NUMBER[mark]))
    if digits.str.contains("[,' ]").any() or mark == ",":
        digits = digits.str.replace("[,' ]" if mark == "." else "[.' ]", "", regex=True).str.replace(",", ".")
    return np.array(digits.astype("double[pyarrow]").to_numpy(dtype=float, na_value=np.nan))


def decimal_marks(text: "pd.Series[str]") -> set[str]:
    """The decimal marks that some cell proves, as 12,5 or 1,234.5 does."""
    by_point, by_comma = (text.str.fullmatch(_NUMBER[mark]) for mark in ".,")
    return {mark for mark, proofs in {".": by_point & ~by_comma, ",": by_comma & ~by_point}.items() if proofs.any()}


def plain_figures(text: "pd.Series[str]") -> "pd.Series[str]":
    """In place of full-width digits, no-break spaces and the typographic minus."""
    if text.str.isascii().all():
        return text
    return text.str.normalize("NFKC").str.replace("−", "-").str.replace("’", "'")


def as_dates(text: "pd.Series[str]", *, day_first: bool) -> "pd.Series[pd.Timestamp]":
    """The cells read as dates, in UTC where they give an offset; NaT for any that is not a date that way."""
    dates = pd.Series(pd.NaT, index=text.index, dtype="datetime64[us]")
    left = text[text.str.contains(r"\d[-/. ]|\d{8}T")]
    # A log holds few spellings (say, midnight without its time), so read it one spelling at a time.
    for _ in range(6):
        if left.empty or not (spelling := _spelling(left, day_first)):
            break
        read = pd.to_datetime(left, format=spelling, errors="coerce", utc=True).dropna()
        dates[read.index] = read.dt.tz_localize(None).dt.as_unit("us")
        left = left.drop(read.index)
    return dates


def _spelling(text: "pd.Series[str]", day_first: bool) -> str | None:
    for cell in text.iloc[:: max(1, len(text) // 50)]:
        year_first = cell[:4].isdigit()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pandas warns when a cell allows only the other order
            spelling = guess_datetime_format(cell, dayfirst=day_first and not year_first)
        for candidate in [spelling] if spelling else [] if year_first else _short_year_spellings(day_first):
            numeric_order = "%m" in candidate and not year_first
            if "%d" not in candidate or (numeric_order and (candidate.find("%d") < candidate.find("%m")) != day_first):
                continue
            if pd.notna(pd.to_datetime(cell, format=candidate, errors="coerce")):
                return "ISO8601" if candidate.startswith("%Y-%m-%d") else candidate
    return None


def _short_year_spellings(day_first: bool) -> list[str]:
    """Those that pandas does not guess, such as a historian's 01-Mar-26 and Excel's 3/1/26 1:05 PM."""
    numeric = [gap.join(("%d", "%m") if day_first else ("%m", "%d")) + gap for gap in "/.-"]
    clocks = [" %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p", ""]
    return [day + year + clock for day in [*numeric, "%d-%b-", "%d %b "] for year in ("%y", "%Y") for clock in clocks]
