"""The safety figure: the temperature of the hottest body, measured or not, with its band."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri

from ...physics.arrays import Array, Integers

CONTENDERS = 256  # bodies that are given a chance of being the hottest


class Hottest(NamedTuple):
    """For each time: which body, its temperature [K], and the 95% band of the highest temperature [K]."""

    body: Integers
    temperature: Array
    low: Array
    high: Array


def hottest_body(temperature: Array, deviation: Array) -> Hottest:
    """The hottest of the bodies in each row.

    Each end of the band takes its own worst case: the low end holds however the errors are correlated, and the high
    end treats them as independent, which gives many warm bodies the best chance that one is hotter than it seems.

    >>> hottest_body(np.array([[900.0, 700.0]]), np.array([[10.0, 10.0]])).high.round(1)
    array([919.6])
    """
    reach = ndtri(0.975) * deviation
    count = min(CONTENDERS, temperature.shape[1])
    contenders = np.argpartition(temperature + reach, -count, axis=1)[:, -count:]
    mean, spread = (np.take_along_axis(values, contenders, axis=1) for values in (temperature, deviation))
    below, above = mean.max(axis=1), (mean + 5 * spread).max(axis=1)
    for _ in range(20):
        middle = (below + above) / 2
        enough = log_ndtr((middle[:, None] - mean) / spread).sum(axis=1) >= np.log(0.975)
        below, above = np.where(enough, below, middle), np.where(enough, middle, above)
    return Hottest(temperature.argmax(axis=1), temperature.max(axis=1), (temperature - reach).max(axis=1), above)
