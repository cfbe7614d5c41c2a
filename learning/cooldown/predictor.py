"""The default method: every unmeasured temperature, with its uncertainty."""

import numpy as np
import xarray as xr

from .covariance import describe_places
from .hottest import hottest_body
from .kriging import Kriging


def predict(series: xr.Dataset, *, causal: bool = False) -> xr.Dataset:
    """Fill every NaN of a series and keep its measured values."""
    time, readings = series.time.values.astype(float), series.temperature.transpose("time", "rod").values.astype(float)
    places = describe_places(np.column_stack([series[axis].values for axis in "xyz" if axis in series.variables]))
    filled, variance = Kriging.fit(time, readings, places).fill(time, readings, causal=causal)
    hottest, kelvin = hottest_body(filled, np.sqrt(variance)), {"units": "K"}
    flags = {"units": "1", "flag_values": [0, 1, 2], "flag_meanings": "healthy stuck drifting"}
    return series.assign(
        temperature=(("time", "rod"), filled, kelvin),
        corrected=(("time", "rod"), filled, kelvin),
        uncertainty=(("time", "rod"), np.sqrt(variance), kelvin),
        fault=("rod", np.zeros(len(places), np.int8), flags),
        fault_time=("rod", np.full(len(places), np.nan), {"units": "s"}),
        hottest=("time", hottest.temperature, kelvin),
        hottest_low=("time", hottest.low, kelvin),
        hottest_high=("time", hottest.high, kelvin),
        hottest_rod=("time", hottest.body, {"units": "1"}),
    ).assign_attrs(network_share=0.0)
