"""Where sensors should go: one by one, each where it takes most off the variance that is left in the whole field."""

import numpy as np
import xarray as xr

from ...errors import InputError
from ...physics.arrays import Array, Integers
from ...physics.cooldown.series import positions
from .covariance import Covariance, describe_places
from .kriging import MOST_INFORMANTS, Kriging
from .trials import hiding

CANDIDATES = 2000  # a larger core is stood in for by a random sample of its bodies
RANDOM_DRAWS = 8


def check_sensor_count(count: int, bodies: int) -> None:
    most = min(bodies - 1, MOST_INFORMANTS)
    if not 1 <= count <= most:
        raise InputError(
            f"Cannot place {count} sensors among {bodies:,} bodies. "
            + (f"Ask for 1 to {most}." if most > 0 else "Give at least two bodies.")
        )


def place_sensors(series: xr.Dataset, count: int) -> xr.Dataset:
    """The best bodies for `count` sensors, in order of worth, and a few beyond that to show what more would give.

    Along `sensors`, the number in use, `body` is the one added, as a position along `rod`. `expected_error` is the
    mean error that kriging then leaves on the other bodies, and `random_error` the same for sensors put at random.
    Only the geometry is needed. An example's temperatures tune the covariance and put the errors in kelvin; without
    them, errors are relative to that with one sensor.
    """
    check_sensor_count(count, series.sizes["rod"])
    covariance, rng = _covariance(series), np.random.default_rng(0)
    candidates = np.sort(rng.permutation(series.sizes["rod"])[:CANDIDATES])
    matrix = covariance.between(candidates, candidates)
    most = min(len(candidates) - 1, MOST_INFORMANTS, max(2 * count, count + 10))

    order = _greedy_order(matrix, most)
    expected = _mean_deviations(matrix, order)
    random = np.mean([_mean_deviations(matrix, rng.permutation(len(matrix))[:most]) for _ in range(RANDOM_DRAWS)], 0)
    in_kelvin = covariance.typical_deviation > 0
    scale = np.sqrt(2 / np.pi) * covariance.typical_deviation if in_kelvin else 1 / expected[0]
    units = {"units": "K" if in_kelvin else "1"}
    return xr.Dataset(
        {
            "body": ("sensors", candidates[order], {"units": "1"}),
            "expected_error": ("sensors", scale * expected, units),
            "random_error": ("sensors", scale * random, units),
        },
        coords={"sensors": ("sensors", np.arange(1, most + 1), {"units": "1"})},
        attrs={"count": count},
    )


def trial_of(series: xr.Dataset, sensors: Integers, opening: float = 0.0) -> xr.Dataset:
    """The trial in which, after the first `opening` seconds, only these bodies are measured."""
    others = np.setdiff1d(np.arange(series.sizes["rod"]), sensors)
    return hiding(series, others, float(series["time"][0]) + opening)


def _covariance(series: xr.Dataset) -> Covariance:
    places = describe_places(positions(series))
    if "temperature" not in series:
        return Covariance.typical(places)
    return Kriging.fit(series["time"].values, series["temperature"].values.astype(float), places).covariance


def _greedy_order(matrix: Array, count: int) -> Integers:
    left, order = matrix.copy(), np.empty(count, dtype=np.int64)
    free = np.ones(len(matrix), bool)
    for rank in range(count):
        gains = np.einsum("ij,ij->i", left, left) / np.where(free, np.diag(left), np.inf)
        order[rank] = best = gains.argmax()
        left -= np.outer(left[best], left[best] / left[best, best])
        free[best] = False
    return order


def _mean_deviations(matrix: Array, order: Integers) -> Array:
    """The mean deviation of the unmeasured bodies as each sensor is added."""
    loadings = np.linalg.solve(np.linalg.cholesky(matrix[np.ix_(order, order)]), matrix[order])
    deviations = np.sqrt((np.diag(matrix) - np.cumsum(loadings**2, axis=0)).clip(min=0))
    return np.asarray(deviations.sum(axis=1) / (len(matrix) - np.arange(1, len(order) + 1)))
