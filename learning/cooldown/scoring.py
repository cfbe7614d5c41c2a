"""How well each method predicts the sensors that a trial hides from it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from ...physics.arrays import Array
from .baselines import inverse_distance, mean_of_sensors
from .predictor import predict
from .svr import SVRParameters, predict_svr
from .trials import hidden, visible

DEFAULT, SVR, TUNED_SVR = "Default", "SVR", "SVR, tuned"
INVERSE_DISTANCE, MEAN = "Inverse distance", "Mean of the sensors"
MEAN_KELVIN, WORST_KELVIN = "Mean error [K]", "Worst error [K]"
MEAN_PERCENT, WORST_PERCENT = "Mean error [%]", "Worst error [%]"
COVERAGE = "Within the 95% band [%]"
BAND = 1.96  # deviations to either side

_BASELINES = {INVERSE_DISTANCE: inverse_distance, MEAN: mean_of_sensors}


def attempt(
    trial: xr.Dataset, fold: int, method: str, svrs: Mapping[str, SVRParameters], *, causal: bool = False
) -> Array:
    """One method's estimates and deviations [K] for one round's hidden cells, as (2, cell); NaN if it gives none."""
    series, cells = visible(trial, fold), hidden(trial, fold)
    if method == DEFAULT:
        prediction = predict(series, causal=causal)
        return np.stack([prediction["temperature"].values[cells], prediction["uncertainty"].values[cells]])
    estimate = predict_svr(series, svrs[method]) if method in svrs else _BASELINES[method](series)
    return np.stack([estimate[cells], np.full(cells.sum(), np.nan)])


def methods(svrs: Mapping[str, SVRParameters]) -> list[str]:
    return [DEFAULT, *svrs, *_BASELINES]


def with_attempts(trial: xr.Dataset, attempts: Mapping[str, list[Array]]) -> xr.Dataset:
    """The trial with `estimate` and `deviation` as (method, time, rod), from each method's attempts at every round."""
    tables = np.full((2, len(attempts), *trial["temperature"].shape), np.nan)
    for index, rounds in enumerate(attempts.values()):
        for fold, answers in enumerate(rounds):
            tables[:, index][:, hidden(trial, fold)] = answers
    dimensions, kelvin = ("method", "time", "rod"), {"units": "K"}
    scored = trial.assign(estimate=(dimensions, tables[0], kelvin), deviation=(dimensions, tables[1], kelvin))
    return scored.assign_coords(method=list(attempts))


def signed_errors(scored: xr.Dataset) -> xr.DataArray:
    """Predicted less measured [K], as (method, time, rod); NaN where nothing was hidden."""
    return scored["estimate"] - scored["temperature"]


def percent_errors(scored: xr.Dataset) -> xr.DataArray:
    """The paper's Eq. 23 [%], with its sign."""
    return 100 * signed_errors(scored) / scored["temperature"]


def scores(scored: xr.Dataset) -> pd.DataFrame:
    """One row for each method. Percent of kelvin flatters small differences, so kelvin stands beside it."""
    kelvin, percent, cells = abs(signed_errors(scored)), abs(percent_errors(scored)), ("time", "rod")
    within_band = (kelvin <= BAND * scored["deviation"]).where(scored["deviation"].notnull())
    columns = {
        MEAN_KELVIN: kelvin.mean(cells),
        WORST_KELVIN: kelvin.max(cells),
        MEAN_PERCENT: percent.mean(cells),
        WORST_PERCENT: percent.max(cells),
        COVERAGE: 100 * within_band.mean(cells),
    }
    return pd.DataFrame({name: column.values for name, column in columns.items()}, index=scored["method"].values)
