"""A plant's assessed rows and their trend, and the tables in which they are handed over."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ...physics.steam.monitoring import BAND, SEPARABLE, Verdict, full_power_pressure, trend
from .plant import Plant

PERIODS = {"hour": np.timedelta64(1, "h"), "day": np.timedelta64(1, "D"), "week": np.timedelta64(7, "D")}


@dataclass(frozen=True)
class History:
    plant: Plant
    period: str
    rows: pd.DataFrame
    trend: pd.DataFrame
    """By the start of each period that has a fouling. `_low` and `_high` are the ends of the 95% band."""

    @classmethod
    def of(cls, plant: Plant, rows: pd.DataFrame, period: str) -> Self:
        means = trend(rows, rows["period"].to_numpy())
        for end, side in (("", 0), ("_low", -1), ("_high", 1)):
            shift = side * BAND * means["uncertainty"].to_numpy()
            fouling = means["fouling"].to_numpy()
            means[f"fouling{end}"] = fouling + shift
            means[f"pressure{end}"] = full_power_pressure(plant.full_power, fouling - shift, plant.boiling)
        return cls(plant, period, rows, means)

    def verdicts(self) -> dict[str, int]:
        counts = np.bincount(self.rows["verdict"], minlength=len(Verdict))
        return {verdict.words: int(counts[verdict]) for verdict in Verdict if counts[verdict]}

    def faults(self) -> pd.DataFrame:
        """Each unbroken run of periods in which one instrument, or one group of look-alikes, was suspect."""
        tested = self.rows[self.rows["chi_square"].notna()]
        periods = tested.groupby("period").agg(suspect=("suspect", "first"), verdict=("verdict", "min"))
        is_primary = (periods["suspect"] != "") & ~periods["suspect"].isin(SEPARABLE)
        suspect = periods["suspect"].mask(is_primary, "primary_flow, t_hot or t_cold")
        periods = periods.assign(suspect=suspect, run=(suspect != suspect.shift()).cumsum()).reset_index()
        runs = periods[periods["suspect"] != ""].groupby("run")
        return runs.agg(
            suspect=("suspect", "first"), first=("period", "min"), last=("period", "max"), verdict=("verdict", "min")
        )

    def why_nothing(self) -> str:
        counts = "; ".join(f"{words}: {count:,} rows" for words, count in self.verdicts().items())
        suspects = "".join(f" Suspect: {name}." for name in self.faults()["suspect"].unique()[:3])
        return f"{counts.capitalize()}.{suspects} Check the plant file's units, uncertainties and [full_power]."

    def trend_table(self) -> pd.DataFrame:
        headers = {
            "fouling": "fouling [m²·K/W]",
            "uncertainty": "fouling_uncertainty [m²·K/W]",
            "fouling_low": "fouling_low [m²·K/W]",
            "fouling_high": "fouling_high [m²·K/W]",
            "pressure": "full_power_steam_pressure [MPa]",
            "pressure_low": "full_power_steam_pressure_low [MPa]",
            "pressure_high": "full_power_steam_pressure_high [MPa]",
            "rows": "rows",
        }
        return self.trend[list(headers)].rename(columns=headers).rename_axis("time").reset_index()

    def rows_table(self) -> pd.DataFrame:
        rows = self.rows
        return pd.DataFrame(
            {
                "time": rows["time"],
                "power [MW]": rows["power"].round(2),
                "fouling [m²·K/W]": rows["fouling"].round(10),
                "fouling_uncertainty [m²·K/W]": rows["fouling_uncertainty"].round(10),
                "chi_square": rows["chi_square"].round(2),
                "verdict": pd.Categorical.from_codes(rows["verdict"], pd.Index([each.words for each in Verdict])),
                "suspect": rows["suspect"].astype("category"),
            }
        )
