"""The monitor's units of work. They hand rows on as Parquet files."""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ...errors import InputError
from ...infra.exports import write_table
from ...infra.files import replacing
from ...infra.report import Report
from ...infra.steam.history import PERIODS, History
from ...infra.steam.monitor_report import monitor_report
from ...infra.steam.plant import load_plant
from ...infra.steam.plant_log import read_plant_log
from ...physics.steam.monitoring import Instruments, assess
from ...physics.steam.quantities import EXTRAS, OPTIONAL

CHUNK = 2**17  # rows, and then on to the end of a period

_DEVIATION = "deviation of "


class SplitLog(BaseModel):
    chunks: int
    period: str
    notes: list[str]  # on what was left out in reading
    gaps: dict[str, int]  # rows with no number, by instrument


def split_log(log: Path, plant: Path, day_first: bool | None, folder: Path) -> SplitLog:
    """Read the log into chunks of whole periods."""
    settings = load_plant(plant)
    read = read_plant_log(log, settings, day_first)
    period = settings.period or _suitable_period(read.times)
    rows = pd.DataFrame(
        {"time": read.times, "period": _period_starts(read.times, period)}
        | read.readings
        | {_DEVIATION + name: np.broadcast_to(values, len(read.times)) for name, values in read.deviations.items()}
    )
    unique = rows.drop_duplicates()  # where two exports overlap
    starts = np.unique(np.searchsorted(unique["period"], unique["period"].iloc[::CHUNK]))
    for index, (start, stop) in enumerate(zip(starts, [*starts[1:], len(unique)], strict=True)):
        _write(unique.iloc[start:stop], folder / f"log-{index}.parquet")

    notes = []
    if lines := read.untimed_lines:
        notes.append(f"{len(lines):,} rows were left out as their time can't be read, the first at line {lines[0]}.")
    if repeated := len(rows) - len(unique):
        notes.append(f"{repeated:,} rows were left out as exact repeats.")
    gaps = {name: int(unique[name].isna().sum()) for name in read.readings}
    return SplitLog(chunks=len(starts), period=period, notes=notes, gaps=gaps)


def _suitable_period(times: np.ndarray) -> str:
    return "day" if times[-1] - times[0] > np.timedelta64(4, "D") else "hour"


def _period_starts(times: np.ndarray, period: str) -> np.ndarray:
    monday = np.datetime64("1970-01-05", "us")
    return np.asarray(monday + (times - monday) // PERIODS[period] * PERIODS[period])


def reconcile_chunk(index: int, plant: Path, folder: Path) -> None:
    settings, rows = load_plant(plant), pd.read_parquet(folder / f"log-{index}.parquet")
    names = [column.removeprefix(_DEVIATION) for column in rows.columns if column.startswith(_DEVIATION)]
    readings = {name: rows[name].to_numpy(copy=True) for name in names}
    for name in readings.keys() & settings.full_power.keys() & {*OPTIONAL, *EXTRAS}:
        readings[name][np.isnan(readings[name])] = settings.full_power[name]  # these matter too little to lose a row
    deviations = {name: rows[_DEVIATION + name].fillna(0).to_numpy() for name in names}
    for name, fixed in settings.design.items():
        readings[name] = np.array(fixed.value)
        deviations |= {name: np.array(fixed.deviation)} if fixed.deviation else {}
    periods = rows["period"].to_numpy()
    assessed = assess(Instruments(readings, deviations, settings.boiling), periods, settings.lowest_power)
    _write(assessed.assign(time=rows["time"], period=rows["period"]), folder / f"rows-{index}.parquet")


def summarise(split: SplitLog, plant: Path, folder: Path, out: Path) -> Report:
    """Write the trend and the rows. The answer is the report."""
    chunks = [pd.read_parquet(folder / f"rows-{index}.parquet") for index in range(split.chunks)]
    history = History.of(load_plant(plant), pd.concat(chunks, ignore_index=True), split.period)
    if history.trend.empty:
        raise InputError(f"No row of the log gives a fouling. {history.why_nothing()}")
    write_table(history.trend_table(), out / "trend.csv")
    write_table(history.rows_table(), out / "rows.csv")
    return monitor_report(history, split.gaps, split.notes)


def _write(rows: pd.DataFrame, path: Path) -> None:
    with replacing(path) as temporary:
        rows.to_parquet(temporary, index=False)
