"""What anyone could do without a model. A method earns its place by beating these."""

import numpy as np
import xarray as xr
from scipy.spatial.distance import cdist

from ...physics.arrays import Array
from ...physics.cooldown.series import positions

_PAIRS_PER_BLOCK = 4_000_000


def mean_of_sensors(series: xr.Dataset) -> Array:
    """Temperature [K] as (time, rod): as measured, and elsewhere the mean of that time's readings, if it has any."""
    return inverse_distance(series, power=0)


def inverse_distance(series: xr.Dataset, power: float = 4) -> Array:
    """Like `mean_of_sensors`, with each reading weighted by its distance to the power of −`power` (Shepard, 1968)."""
    temperature, points = series["temperature"].values.astype(float), positions(series)
    measured = ~np.isnan(temperature)
    sensors, wanted = np.flatnonzero(measured.any(axis=0)), np.flatnonzero(~measured.all(axis=0))
    readings, present = np.nan_to_num(temperature[:, sensors]), measured[:, sensors].astype(float)
    extent = np.ptp(points, axis=0).max() or 1.0

    for block in np.array_split(wanted, 1 + len(wanted) * len(sensors) // _PAIRS_PER_BLOCK):
        weights = (cdist(points[sensors], points[block]) / extent + 1e-12) ** -power
        with np.errstate(invalid="ignore"):
            estimate = (readings @ weights) / (present @ weights)
        temperature[:, block] = np.where(measured[:, block], temperature[:, block], estimate)
    return temperature
