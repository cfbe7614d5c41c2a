"""Small cooldowns and sensor layouts that the predictor's tests share."""

from functools import cache

import numpy as np
import xarray as xr

from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate


def series_of(time, temperature, points):
    places = {axis: ("rod", column) for axis, column in zip("xyz", np.asarray(points, float).T, strict=False)}
    return xr.Dataset({"temperature": (("time", "rod"), temperature)}, coords={"time": time, **places})


@cache
def _simulated(rig, changes):
    series = simulate(RIGS[rig].but(**dict(changes)), seed=1)[["temperature", "radius"]]
    return series.assign(
        temperature=series.temperature + np.random.default_rng(1).normal(0, 0.3, series.temperature.shape)
    )


def recorded(rig="68-rods", **changes):
    """A simulated cooldown with 0.3 K of noise, free to be changed."""
    return _simulated(rig, tuple(changes.items())).copy(deep=True)


def keeping(series, sensors, opening=30.0, seed=0):
    """The series with only so many random sensors after the opening period."""
    kept = np.random.default_rng(seed).permutation(series.sizes["rod"]) < sensors
    visible = (series.time.values < series.time.values[0] + opening)[:, None] | kept
    return series.assign(temperature=series.temperature.where(visible))


def errors(result, truth, given):
    """Errors [K] on the hidden cells, and the share of them within the 95% band."""
    hidden = (given.temperature.isnull() & truth.temperature.notnull()).values
    error = np.abs(result.temperature.values - truth.temperature.values)[hidden]
    return error, np.mean(error <= 1.96 * result.uncertainty.values[hidden])
