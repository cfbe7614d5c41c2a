"""From a plant's readings to its fouling trend: reconcile each row, set faulty instruments aside, and average."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from ..arrays import Array, Integers, Mask
from .answers import answer
from .quantities import Status
from .reconciliation import CONFIDENCE, reconcile
from .state import pick

Labels = NDArray[Any]
"""One for each row, the same for the rows of one period."""

BAND = float(ndtri((1 + CONFIDENCE) / 2))
"""Half the width of the 95% band, in deviations."""

SEPARABLE = ("power", "steam_flow", "t_feed")
"""Faults that the balances can pin down well enough to go on. The primary side's three instruments mimic each other."""

_UNLIKELY = 5e-4
"""Sound instruments fail the usual test in one row of twenty, so it takes this p-value to set anything aside."""


class Verdict(IntEnum):
    """What became of one row."""

    USED = 0
    USED_WITHOUT_THE_SUSPECT = 1
    OUTAGE_OR_LOW_POWER = 2
    TOO_FEW_READINGS = 3
    OUTSIDE_THE_MODEL = 4
    INSTRUMENTS_DISAGREE = 5

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Instruments:
    """Readings in default units, with NaN for a gap, and their standard deviations. A scalar holds for every row."""

    readings: Mapping[str, Array]
    deviations: Mapping[str, Array]
    boiling: str

    def reconciled(self, rows: Integers, without: str | None = None) -> pd.DataFrame:
        readings = {name: pick(value, rows) for name, value in self.readings.items()}
        deviations = {name: pick(value, rows) for name, value in self.deviations.items()}
        result = reconcile(
            readings | ({without: np.array(np.nan)} if without else {}), deviations, boiling=self.boiling
        )
        kept = ["power", "fouling", "fouling_uncertainty", "chi_square", "redundancy", "p_value", "suspect", "status"]
        return pd.DataFrame({name: np.broadcast_to(result[name], len(rows)) for name in kept}, index=rows)


def assess(instruments: Instruments, periods: Labels, lowest_power: float) -> pd.DataFrame:
    """Each row's fouling, with its uncertainty and its `verdict`. A fault is judged over a whole period's rows."""
    rows = instruments.reconciled(np.arange(len(periods)))
    rows["power"] = rows["power"].fillna(pd.Series(_rough_power(instruments.readings, len(periods))))
    at_power, rows["verdict"] = ~(rows["power"] < lowest_power).to_numpy(), np.int8(Verdict.USED)

    suspects = _suspects(rows, periods, at_power)
    rows["suspect"] = suspects
    for name in set(SEPARABLE).intersection(suspects):
        again = instruments.reconciled(np.flatnonzero((suspects == name) & (rows["redundancy"] > 1)), without=name)
        again = again[~_is_faulty(again, periods[again.index], again["status"].to_numpy() == Status.SOLVED)]
        for column in ("power", "fouling", "fouling_uncertainty", "p_value"):
            rows.loc[again.index, column] = again[column]
        rows.loc[again.index, "verdict"] = np.int8(Verdict.USED_WITHOUT_THE_SUSPECT)

    unresolved = (suspects != "") & (rows["verdict"] == Verdict.USED)
    rejections = {
        Verdict.OUTAGE_OR_LOW_POWER: ~at_power,
        Verdict.TOO_FEW_READINGS: rows["status"] == Status.UNDETERMINED,
        Verdict.OUTSIDE_THE_MODEL: rows["status"] != Status.SOLVED,
        Verdict.INSTRUMENTS_DISAGREE: unresolved | (rows["p_value"] < _UNLIKELY),
    }
    rows["verdict"] = np.select(list(rejections.values()), list(rejections), rows["verdict"]).astype(np.int8)
    rows.loc[rows["verdict"] > Verdict.USED_WITHOUT_THE_SUSPECT, ["fouling", "fouling_uncertainty"]] = np.nan
    rows.loc[~at_power, ["chi_square", "suspect"]] = np.nan, ""
    return rows.drop(columns=["p_value", "status"])


def _rough_power(readings: Mapping[str, Array], rows: int) -> Array:
    """For rows that can't be reconciled, as in an outage: raising steam takes about 2 MJ/kg."""
    power = np.broadcast_to(readings.get("power", np.nan), rows)
    return np.where(np.isnan(power), 2.0 * readings.get("steam_flow", np.array(np.nan)), power)


def _suspects(rows: pd.DataFrame, periods: Labels, at_power: Mask) -> NDArray[np.str_]:
    """For each row of a faulty period, the instrument that its rows blame most often."""
    tested = at_power & (rows["redundancy"] > 0).to_numpy()
    faulty = _is_faulty(rows, periods, tested)
    blaming = faulty & tested & (rows["suspect"] != "").to_numpy()
    votes = pd.DataFrame({"period": periods, "suspect": rows["suspect"]})[blaming].value_counts().reset_index()
    favourites = votes.drop_duplicates("period").set_index("period")["suspect"]
    return favourites.reindex(periods, fill_value="").to_numpy(str)


def _is_faulty(rows: pd.DataFrame, periods: Labels, tested: Mask) -> Mask:
    """Whether most rows of each row's period fail the test badly.

    Many rows that fail it narrowly prove no more than one does, as they share their errors of calibration.
    """
    fails = tested & (rows["p_value"].to_numpy() < _UNLIKELY)
    _, period = np.unique(periods, return_inverse=True)
    return np.asarray((2 * np.bincount(period, fails) > np.bincount(period, tested))[period])


def trend(rows: pd.DataFrame, periods: Labels) -> pd.DataFrame:
    """Each period's mean `fouling`, its `uncertainty` and its number of `rows`.

    Only the error that shows as scatter from one row to the next averages out. The rest is calibration, and stays.
    """
    used = rows["fouling"].notna().to_numpy()
    fouling, deviation = rows["fouling"].to_numpy()[used], rows["fouling_uncertainty"].to_numpy()[used]
    jumps = np.diff(fouling) ** 2 / (deviation[1:] ** 2 + deviation[:-1] ** 2)
    jumps = jumps[periods[used][1:] == periods[used][:-1]]
    random_share = jumps.mean() if len(jumps) > 30 else 0.0
    # Weights of each row's own would favour rows whose errors happen to make them look precise.
    by_period = pd.DataFrame({"fouling": fouling, "deviation": deviation, "variance": deviation**2}).groupby(
        periods[used]
    )
    means, count = by_period.mean(), by_period.size()
    scatter = np.sqrt(random_share * means["variance"] / count)
    calibration = np.sqrt(max(1 - random_share, 0)) * means["deviation"]
    return pd.DataFrame({"fouling": means["fouling"], "uncertainty": np.hypot(scatter, calibration), "rows": count})


def growth(years: Array, fouling: Array) -> tuple[float, float]:
    """The slope of a straight line through the trend, per year, and half its 95% interval. NaN for under 4 points."""
    if len(years) < 4:
        return np.nan, np.nan
    (slope, _), covariance = np.polyfit(years - years.mean(), fouling, 1, cov=True)
    return float(slope), float(stdtrit(len(years) - 2, (1 + CONFIDENCE) / 2) * np.sqrt(covariance[0, 0]))


def full_power_pressure(full_power: Mapping[str, Array], fouling: Array, boiling: str) -> Array:
    """The steam pressure [MPa] with each fouling. `full_power` leaves it, steam_flow and one temperature unknown."""
    return answer({**full_power, "fouling": np.array(fouling, float)}, boiling=boiling)[0]["steam_pressure"]
