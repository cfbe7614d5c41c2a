"""A scored trial in pictures, after the cooldown paper's Figures 4 to 10."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ...learning.cooldown.scoring import BAND, DEFAULT, SVR, percent_errors, signed_errors
from ...physics.arrays import Array, Mask
from ...physics.cooldown.series import labels
from ..plots import BLUE, GREY, SIGNED_MAP, TEMPERATURE_MAP, VERMILION, new_figure, plain
from .maps import Scale, side_by_side

PAPERS_MOMENT = 264 / 450  # how far through its recording the paper draws its maps
_COLOURS = {SVR: VERMILION, DEFAULT: BLUE}
_MOST_CURVES = 100


def time_axis(series: xr.Dataset) -> tuple[Array, str]:
    """The times, in seconds or for a long recording in hours, and their label."""
    time = series["time"].values
    return (time / 3600, "Time [h]") if np.ptp(time) > 3 * 3600 else (time, "Time [s]")


def pictured_methods(scored: xr.Dataset) -> list[str]:
    return [method for method in _COLOURS if method in scored["method"].values]


def sensor_map(scored: xr.Dataset) -> Figure:
    """Which bodies stay known, and which are hidden."""
    held_out = scored["fold"].values >= 0
    panel = {"Known (dotted) and hidden (grey) rods": np.where(held_out, np.nan, 1.0)}
    return side_by_side(scored, panel, Scale("", "Blues", 0, 2), marked=~held_out)


def map_row(scored: xr.Dataset) -> int:
    """The row that the maps show: the one with estimates that is nearest to the paper's moment."""
    rows = np.flatnonzero(scored["estimate"].notnull().any(["method", "rod"]).values)
    return int(rows[np.abs(rows - PAPERS_MOMENT * scored.sizes["time"]).argmin()])


def measured_and_predicted(scored: xr.Dataset, row: int) -> Figure:
    """Temperature maps at one time, with each method's estimates in place of the hidden readings."""
    moment = scored.isel(time=row)
    panels = {"Measured": moment["temperature"].values}
    for method in pictured_methods(scored):
        panels[method] = moment["estimate"].sel({"method": method}).fillna(moment["temperature"]).values
    scale = Scale.spanning("Temperature [K]", TEMPERATURE_MAP, *panels.values())
    return side_by_side(scored, panels, scale, marked=_always_known(scored))


def worst_rods(scored: xr.Dataset) -> Figure:
    """For each method, the history of the body on which it makes its greatest relative error."""
    methods = pictured_methods(scored)
    time, time_label = time_axis(scored)
    figure, (row,) = new_figure(1, len(methods), size=(4.8 * len(methods), 3.7), squeeze=False, sharey=True)
    for axes, method in zip(row, methods, strict=True):
        errors = abs(percent_errors(scored).sel({"method": method})).max("time").values
        rod = int(np.nanargmax(errors))
        history = scored.sel({"method": method}).isel(rod=rod)
        estimate, reach = history["estimate"].values, BAND * history["deviation"].values
        axes.plot(time, history["temperature"], color="black", label="Measured")
        axes.plot(time, estimate, color=_COLOURS[method], linestyle="--", label="Predicted")
        if np.isfinite(reach).any():
            axes.fill_between(time, estimate - reach, estimate + reach, color=BLUE, alpha=0.2, lw=0, label="95% band")
        title = f"{method}: body {plain(labels(scored)[rod][:20])}, out by up to {errors[rod]:.1f}%"
        axes.set(title=title, xlabel=time_label)
        axes.legend()
    row[0].set_ylabel("Temperature [K]")
    return figure


def errors_over_time(scored: xr.Dataset) -> Figure:
    """Each hidden body's error and their mean, in percent (Eq. 23) and in kelvin."""
    methods = pictured_methods(scored)
    time, time_label = time_axis(scored)
    held_out = scored.isel(rod=scored["fold"].values >= 0)
    size = (4.8 * len(methods), 5.4)
    figure, grid = new_figure(2, len(methods), size=size, squeeze=False, sharex=True, sharey="row")
    for row, errors, unit in zip(grid, (percent_errors(held_out), signed_errors(held_out)), "%K", strict=True):
        for axes, method in zip(row, methods, strict=True):
            sizes = abs(errors.sel({"method": method}))
            worst_first = np.argsort(-sizes.max("time").values)
            some = sizes.values[:, worst_first[:: -(-len(worst_first) // _MOST_CURVES)]]
            axes.plot(time, some, color=GREY, linewidth=0.5, alpha=0.45)[0].set_label("Each body")
            axes.plot(time, sizes.mean("rod"), color=_COLOURS[method], linewidth=2, label="Mean")
            axes.set(**({"title": method} if unit == "%" else {"xlabel": time_label}))
        row[0].set(ylabel=f"Error [{unit}]", ylim=(0, None))
    grid[0, -1].legend(loc="upper left")
    return figure


def error_map(scored: xr.Dataset, errors: xr.DataArray, unit: str) -> Figure:
    """Each hidden body's error, with its sign, averaged over time. Each method has its own scale."""
    panels = {method: errors.sel({"method": method}).mean("time").values for method in pictured_methods(scored)}
    limits = [float(np.nanmax(np.abs(means))) or 1.0 for means in panels.values()]
    scales = [Scale(f"Predicted − measured [{unit}]", SIGNED_MAP, -limit, limit) for limit in limits]
    return side_by_side(scored, panels, scales, marked=_always_known(scored))


def _always_known(scored: xr.Dataset) -> Mask:
    return np.asarray((scored["fold"] < 0) & (scored["temperature"].notnull().mean("time") > 0.5))
