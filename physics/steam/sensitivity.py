"""How strongly each input moves the unknowns: at one point, and over whole ranges."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from SALib.analyze import sobol as sobol_analysis
from SALib.sample import sobol as sobol_sampling
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from ...errors import InputError
from ..arrays import Array

Response = Callable[[dict[str, Array]], Mapping[str, Array]]
"""From flat inputs to outputs, which are NaN where there is no solution."""

_STEP = 1e-5  # relative; the solver converges far tighter
_LEAST_SOLVED = 0.6
_CASES_AT_ONCE = 20_000


def local_sensitivities(response: Response, point: Mapping[str, float]) -> xr.DataArray:
    """(output, input): percent of change in each output for one percent of each input (the paper's Eq. 9).

    Their sum over the outputs is its Eq. 10. As in the paper, a percent of a temperature is one of its value in °C.

    >>> local_sensitivities(lambda x: {"y": x["a"] ** 2 / x["b"]}, {"a": 3.0, "b": 5.0}).values.round(6)
    array([[ 2., -1.]])
    """
    factors = 1 + _STEP * np.concatenate([np.eye(len(point)), -np.eye(len(point))], axis=1)
    outputs = response({name: value * factor for (name, value), factor in zip(point.items(), factors, strict=True)})
    above, below = np.split(np.array(list(outputs.values())), 2, axis=1)
    slopes = (above - below) / (above + below) / _STEP
    return xr.DataArray(slopes, {"output": list(outputs), "input": list(point)}, attrs={"units": "1"})


def sobol_indices(response: Response, ranges: Mapping[str, tuple[float, float]], samples: int, seed: int) -> xr.Dataset:
    """First-order and total shares of each output's variance, with the half-widths of their 95% intervals.

    The inputs are uniform and independent. Leaving out cases with no solution would tie them together, so such cases
    take the values of a cubic that is fitted to the others. The attribute `solved` is the share that needed none.
    """
    problem = {"num_vars": len(ranges), "names": list(ranges), "bounds": list(ranges.values())}
    points = sobol_sampling.sample(problem, samples, calc_second_order=False, seed=seed)
    outputs = response(dict(zip(ranges, np.ascontiguousarray(points.T), strict=True)))
    values = np.column_stack(list(outputs.values()))
    solved = np.isfinite(values).all(axis=1)
    if solved.mean() < _LEAST_SOLVED:
        raise InputError(
            f"Only {solved.mean():.0%} of the cases in these ranges have a solution, too few for Sobol indices. "
            "Narrow the study's ranges; the report of `hotleg sg scan` shows where cases are rejected."
        )
    if not solved.all():
        values[~solved] = _continued(points[solved], values[solved], points[~solved])
    analyses = [_analyse(problem, column, seed) for column in values.T]
    keys = {"first_order": "S1", "first_order_interval": "S1_conf", "total": "ST", "total_interval": "ST_conf"}
    return xr.Dataset(
        {name: (("output", "input"), [each[key] for each in analyses], {"units": "1"}) for name, key in keys.items()},
        {"output": list(outputs), "input": list(ranges)},
        {"samples": samples, "solved": float(solved.mean())},
    )


def _continued(points: Array, values: Array, elsewhere: Array) -> Array:
    cubic = make_pipeline(StandardScaler(), PolynomialFeatures(3), Ridge(alpha=1e-3))
    some = np.random.default_rng(0).permutation(len(points))[:_CASES_AT_ONCE]
    cubic.fit(points[some], values[some])
    parts = np.array_split(elsewhere, 1 + len(elsewhere) // _CASES_AT_ONCE)
    return np.concatenate([cubic.predict(part).reshape(len(part), -1) for part in parts])


def _analyse(problem: Mapping[str, Any], values: Array, seed: int) -> Mapping[str, Array]:
    if np.ptp(values) <= 1e-7 * np.abs(values).max():  # SALib would share out the solver's rounding
        return dict.fromkeys(("S1", "S1_conf", "ST", "ST_conf"), np.zeros(problem["num_vars"]))
    # SALib takes a seed of zero for none.
    indices: Mapping[str, Array] = sobol_analysis.analyze(problem, values, calc_second_order=False, seed=seed + 1)
    return indices
