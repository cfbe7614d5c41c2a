"""`hotleg.reconstruct`: fill in the temperatures that were not measured."""

from dataclasses import asdict, fields
from typing import Any

import xarray as xr

from ...errors import InputError
from ...physics.cooldown.series import checked_series


def reconstruct(series: xr.Dataset, method: str | None = None, **options: Any) -> xr.Dataset:
    """The series with every NaN in `temperature` [K] filled in, and measured values kept.

    The default method is the most accurate. It adds `uncertainty(time, rod)`, one deviation in K, flags faulty
    sensors and follows the hottest body. With `causal=True` it uses only the past.

    `method="svr"` is the cooldown paper's, by default with its parameters for 68 rods. It takes `sigma`, `tau`, `C`,
    `epsilon`, `l0`, `theta0` and `step`. With `tune=True` it chooses `sigma`, `l0` and `C`, unless they are given,
    by holding sensors out. The result's attributes hold the values used.
    """
    if method in (None, "default"):
        return _by_default(checked_series(series), options)
    if str(method).lower() == "svr":
        return _by_svr(checked_series(series), options)
    raise InputError(f"There is no method {method!r}. Choose 'default' or 'svr'.")


# Each method imports its own libraries, so that neither waits for the other's.
def _by_default(series: xr.Dataset, options: dict[str, Any]) -> xr.Dataset:
    from .predictor import predict

    _check_options(options, ["causal"], "default method")
    return predict(series, **options)


def _by_svr(series: xr.Dataset, options: dict[str, Any]) -> xr.Dataset:
    from .svr import SVRParameters, predict_svr
    from .svr_tuning import tuned_parameters

    _check_options(options, [*(field.name for field in fields(SVRParameters)), "tune"], "SVR")
    parameters = tuned_parameters(series, **options) if options.pop("tune", False) else SVRParameters(**options)
    filled = series["temperature"].copy(data=predict_svr(series, parameters))
    return series.assign(temperature=filled).assign_attrs(method="svr", **asdict(parameters))


def _check_options(options: dict[str, Any], known: list[str], method: str) -> None:
    if unknown := sorted(options.keys() - set(known)):
        raise InputError(f"The {method} has no option `{unknown[0]}`. Its options are: {', '.join(known)}.")
