"""The monitor's report: the fouling now, where it is heading, what it costs, and which instruments to doubt."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import ConciseDateFormatter

from ...physics.steam.monitoring import BAND, Verdict, growth
from ..plots import BLUE, GREEN, GREY, VERMILION, new_figure
from ..report import Grid, Plot, Report, Section
from .history import PERIODS, History

_MICRO = "× 10⁻⁶ m²·K/W"


def monitor_report(history: History, gaps: Mapping[str, int], notes: list[str]) -> Report:
    latest, when = history.trend.iloc[-1], _date(history.trend.index[-1], history.period)
    fouling = f"{1e6 * latest['fouling']:.2f} ± {1e6 * BAND * latest['uncertainty']:.2f} {_MICRO}"
    pressure = f"{latest['pressure']:.3f} MPa ({latest['pressure_low']:.3f} to {latest['pressure_high']:.3f})"
    if np.isnan(latest["pressure"]):
        pressure = "outside the model's range"
    faults, used = _faults(history), int(history.trend["rows"].sum())
    conclusion = (
        f"{history.plant.name}: on {when} the fouling was {fouling}, and the steam pressure to expect at full power "
        f"was {pressure}. Bands hold 95%. {_fault_sentence(history, faults)}"
    )
    figures = {"Fouling": fouling, "Steam pressure at full power": pressure, "Growth": _growth(history)}
    figures["Rows used"] = f"{used:,} of {len(history.rows):,}"

    verdicts = pd.DataFrame(history.verdicts().items(), columns=["Verdict", "Rows"])
    missing = pd.DataFrame(gaps.items(), columns=["Instrument", "Rows with no usable number"])
    method = (
        f"Each row is reconciled against the three balances, with the {history.plant.boiling} boiling law, and the "
        f"rows of each {history.period} are averaged. The part of the instruments' uncertainty that shows as scatter "
        "averages out; the rest stays in the band. trend.csv and rows.csv have the numbers."
    )
    instruments: list[str | Plot | Grid] = [_instruments_plot(history)]
    instruments += [Grid.of(faults, "Instrument faults")] if len(faults) else []
    instruments += [Grid.of(verdicts, "What became of the rows"), Grid.of(missing, "Gaps and bad values"), *notes]
    return Report(
        title="Steam generator fouling",
        conclusion=conclusion,
        figures=figures,
        sections=[
            Section(title="Trend", blocks=[_trend_plot(history), method]),
            Section(title="Instruments", blocks=instruments),
        ],
    )


def _date(time: Any, period: str) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if period == "hour" else f"{time:%Y-%m-%d}"


def _growth(history: History) -> str:
    years = np.asarray((history.trend.index - history.trend.index[0]) / pd.Timedelta(days=365.25))
    slope, margin = growth(years, history.trend["fouling"].to_numpy())
    return "too short a log to tell" if np.isnan(slope) else f"{1e6 * slope:+.2f} ± {1e6 * margin:.2f} {_MICRO} a year"


def _faults(history: History) -> pd.DataFrame:
    rows = [
        (
            fault["suspect"],
            _date(fault["first"], history.period),
            _date(fault["last"], history.period),
            "the trend uses the other instruments"
            if fault["verdict"] == Verdict.USED_WITHOUT_THE_SUSPECT
            else "no trend",
        )
        for _, fault in history.faults().iterrows()
    ]
    return pd.DataFrame(rows, columns=["Suspect", "From", "To", "Meanwhile"])


def _fault_sentence(history: History, faults: pd.DataFrame) -> str:
    if faults.empty and not (history.rows["redundancy"] > 0).any():
        return "There are too few instruments to check each other."
    if faults.empty:
        return "No lasting instrument fault shows."
    last = faults.iloc[-1]
    others = f" The report lists {len(faults) - 1} more." if len(faults) > 1 else ""
    return f"The instruments disagree from {last['From']} to {last['To']}: check {last['Suspect']}.{others}"


def _with_gaps(history: History, values: pd.DataFrame) -> pd.DataFrame:
    """With a blank row in each break, so that no line is drawn across it, unless the log is all breaks."""
    steps = np.diff(values.index)
    usual = max(np.median(steps), PERIODS[history.period]) if len(steps) else PERIODS[history.period]
    return values.reindex(values.index.union(values.index[:-1][steps > 1.5 * usual] + usual))


def _trend_plot(history: History) -> Plot:
    figure, axes = new_figure(2, size=(8, 5.5), sharex=True)
    trend = _with_gaps(history, history.trend)
    panels = (
        ("fouling", 1e6, BLUE, "Fouling [10⁻⁶ m²·K/W]"),
        ("pressure", 1, GREEN, "Full-power steam pressure [MPa]"),
    )
    for axis, (name, scale, colour, label) in zip(axes, panels, strict=True):
        low, high = scale * trend[f"{name}_low"], scale * trend[f"{name}_high"]
        axis.fill_between(trend.index, low, high, color=colour, alpha=0.2, linewidth=0, label="95% band")
        axis.plot(trend.index, scale * trend[name], ".-", color=colour, markersize=3, linewidth=1, label="Mean")
        axis.set_ylabel(label)
    axes[0].legend(ncols=2)
    _show_dates(axes[1])
    return Plot.of(figure, f"Fouling, and the steam pressure that it would give at full power, by the {history.period}")


def _instruments_plot(history: History) -> Plot:
    figure, (above, below) = new_figure(2, size=(8, 4.5), sharex=True)
    rows = history.rows.assign(misfit=history.rows["chi_square"] / history.rows["redundancy"].replace(0, np.nan))
    means = _with_gaps(history, rows.groupby("period")[["power", "misfit"]].mean())
    above.plot(means.index, means["power"], ".-", color=GREY, markersize=3, linewidth=1)
    above.set_ylabel("Power [MW]")
    below.plot(means.index, means["misfit"].clip(lower=0.01), ".-", color=VERMILION, markersize=3, linewidth=1)
    below.axhline(1, color=GREY, linestyle="--", linewidth=1, label="Sound instruments, on average")
    below.set(ylabel="χ² per degree of freedom", yscale="log")
    below.legend()
    _show_dates(below)
    return Plot.of(figure, "Power, and how far the instruments disagree with the balances")


def _show_dates(axis: Any) -> None:
    axis.xaxis.set_major_formatter(ConciseDateFormatter(axis.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
