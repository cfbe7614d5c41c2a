"""Trials, in which sensors are hidden from a method so that their readings can score it.

A trial is a series with two more variables. `fold(rod)` says in which round a sensor is hidden, or is −1.
`opening` [s] is the time up to which even the hidden sensors are known.
"""

import numpy as np
import xarray as xr

from ...physics.arrays import Integers, Mask

OPENING = 30.0  # s, the paper's T₀ for its 68 rods
FOLDS = 4
MIN_SENSORS = 3
MIN_TIMES, MAX_TIMES = 60, 600
MAX_VALUES = 3_000_000
MAX_SENSOR_PAIRS = 4_000_000  # times × sensors², which is about what the SVR costs


def plan_trial(series: xr.Dataset, seed: int = 0) -> xr.Dataset:
    """The paper's trial where every body is measured, and otherwise one that hides each sensor in turn."""
    return halves(thinned(series), seed) if is_fully_measured(series) else in_turn(thinned(series), seed)


def is_fully_measured(series: xr.Dataset) -> bool:
    """Whether nine bodies in ten are read at most times, as by a camera."""
    return bool((series["temperature"].notnull().mean("time") > 0.5).mean() >= 0.9)


def halves(series: xr.Dataset, seed: int) -> xr.Dataset:
    """The paper's trial (Section 4): every body known for 30 s, and then a random half of them hidden."""
    time = series["time"].values
    sensors = _shuffled(np.flatnonzero(series["temperature"].notnull().any("time").values), seed)
    return hiding(series, sensors[: len(sensors) // 2], opening=time[0] + min(OPENING, np.ptp(time) / 3))


def hiding(series: xr.Dataset, rods: Integers, opening: float) -> xr.Dataset:
    """The trial that hides `rods` from the time `opening` [s] on."""
    return _trial(series, rods, np.zeros_like(rods), opening)


def in_turn(series: xr.Dataset, seed: int) -> xr.Dataset:
    """The trial that hides a quarter of the sensors at a time.

    It mirrors the real job: where most of the bodies to predict were measured at first, so are the hidden sensors.
    """
    time, measured = series["time"].values, series["temperature"].notnull().values
    ends = np.where(measured.any(axis=0), len(time) - measured[::-1].argmax(axis=0), 0)
    lasting = ends > ends.max() / 2
    opening_rows = 0 if lasting.all() else int(np.median(ends[~lasting]))
    sensors = _shuffled(np.flatnonzero(lasting), seed)
    return _trial(series, sensors, np.arange(len(sensors)) % FOLDS, opening=time[opening_rows])


def thinned(series: xr.Dataset, times: int = MAX_TIMES) -> xr.Dataset:
    """Every so many of the times that have readings: scores hardly change, and a long recording costs no more."""
    measured = series["temperature"].notnull().values
    rows, sensors = np.flatnonzero(measured.any(axis=1)), np.median(measured.sum(axis=1)[measured.any(axis=1)])
    affordable = min(MAX_VALUES // series.sizes["rod"], int(MAX_SENSOR_PAIRS / sensors**2))
    stride = -(-len(rows) // min(times, max(MIN_TIMES, affordable)))
    return series.isel(time=rows[::stride])


def fold_count(trial: xr.Dataset) -> int:
    return int(trial["fold"].max()) + 1


def hidden(trial: xr.Dataset, fold: int) -> Mask:
    """The (time, rod) cells that this round withholds. A time's readings are never all withheld."""
    measured = trial["temperature"].notnull().values
    withheld = measured & np.outer(trial["time"].values >= float(trial["opening"]), trial["fold"].values == fold)
    return np.asarray(withheld & (measured & ~withheld).any(axis=1, keepdims=True))


def visible(trial: xr.Dataset, fold: int) -> xr.Dataset:
    """The series that a method is given in this round."""
    temperature = trial["temperature"].where(~hidden(trial, fold))
    return trial.drop_vars(["fold", "opening"]).assign(temperature=temperature)


def _shuffled(sensors: Integers, seed: int) -> Integers:
    return np.random.default_rng(seed).permutation(sensors) if len(sensors) >= MIN_SENSORS else sensors[:0]


def _trial(series: xr.Dataset, rods: Integers, folds: Integers, opening: float) -> xr.Dataset:
    fold = np.full(series.sizes["rod"], -1)
    fold[rods] = folds
    return series.assign(fold=("rod", fold, {"units": "1"}), opening=((), float(opening), {"units": "s"}))
