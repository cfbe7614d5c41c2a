"""The report of a placement: where the sensors go, and what error to expect from fewer or more."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...learning.cooldown.scoring import DEFAULT, SVR
from ...physics.arrays import Array
from ...physics.cooldown.series import labels, length_unit, positions
from ..plots import BLUE, GREEN, GREY, ORANGE, VERMILION, new_figure
from ..report import Grid, Plot, Report, Section
from .maps import FRONT, PLAN, draw_bodies, is_solid

MOST_NUMBERED = 40  # more numbers than this would hide the map


class Check(NamedTuple):
    """A method's mean error [K] on the example, with so many sensors."""

    method: str
    sensors: int
    error: float


def sensor_table(assembly: xr.Dataset, placement: xr.Dataset) -> pd.DataFrame:
    """The chosen bodies in order of worth, with the error to expect from each and those above it."""
    chosen, unit = placement.isel(sensors=slice(placement.attrs["count"])), length_unit(assembly)
    bodies = chosen["body"].values
    places = zip("xyz", positions(assembly)[bodies].T, strict=False)
    return pd.DataFrame(
        {
            "rank": chosen["sensors"].values,
            "body": np.array(labels(assembly))[bodies],
            **{axis if unit == "1" else f"{axis} [{unit}]": values for axis, values in places},
            f"expected error [{_unit(placement)}]": _shown(chosen, "expected_error").round(2),
        }
    )


def placement_report(assembly: xr.Dataset, placement: xr.Dataset, checks: list[Check]) -> Report:
    """`assembly` has radii. `checks` is empty where there was no fully measured example."""
    count, unit = placement.attrs["count"], _unit(placement)
    placed, random = (_shown(placement, name)[count - 1] for name in ("expected_error", "random_error"))
    tried = pd.DataFrame(checks, columns=list(Check._fields)).groupby(["method", "sensors"], as_index=False).mean()
    figures = {"Sensors": f"{count} of {assembly.sizes['rod']:,} bodies"}
    figures |= {"Expected mean error": f"{placed:.3g} {unit}", "The same, placed at random": f"{random:.3g} {unit}"}
    for method, sensors, error in tried.dropna().itertuples(index=False):
        if method == SVR or sensors == count:
            figures[f"On the example: {_label(method, sensors)}"] = f"{error:.3g} K"

    curve = (
        "The mean error on the bodies without a sensor, with no opening period. The lines are what kriging expects. "
        + ("The marks are errors made on the example, which the placement has seen." if checks else "")
    )
    blocks: list[str | Plot | Grid] = [
        Plot.of(_map(assembly, placement), "The chosen bodies. Any first few of them are a good smaller set."),
        Plot.of(_curve(placement, tried), curve),
        Grid.of(sensor_table(assembly, placement), "The sensors in order of worth, as in sensors.csv."),
    ]
    remark = "" if unit == "K" else " Here 100% is the error with one sensor; an example cooldown would give kelvin."
    return Report(
        title="Sensor placement",
        conclusion=(
            f"With {count} of the {assembly.sizes['rod']:,} bodies measured as listed, expect a mean error of "
            f"{placed:.3g} {unit} on the others, against {random:.3g} {unit} for as many placed at random.{remark}"
        ),
        figures=figures,
        sections=[Section(title="Where the sensors go", blocks=blocks)],
    )


def _unit(placement: xr.Dataset) -> str:
    return "K" if placement["expected_error"].attrs["units"] == "K" else "%"


def _shown(placement: xr.Dataset, name: str) -> Array:
    return np.asarray(placement[name].values * (1 if _unit(placement) == "K" else 100))


def _label(method: str, sensors: int) -> str:
    return f"SVR, {sensors} at random" if method == SVR else "default method, placed"


def _map(assembly: xr.Dataset, placement: xr.Dataset) -> Figure:
    bodies, views = placement["body"].values[: placement.attrs["count"]], [PLAN, FRONT][: 1 + is_solid(assembly)]
    figure, grid = new_figure(1, len(views), size=(5 * len(views), 4.8), squeeze=False)
    for axes, view in zip(grid[0], views, strict=True):
        draw_bodies(axes, assembly, np.full(assembly.sizes["rod"], np.nan), view=view)
        points = positions(assembly)[bodies][:, view]
        axes.scatter(*points.T, s=20, color=ORANGE, edgecolor="black", linewidth=0.5)
        if len(bodies) <= MOST_NUMBERED:
            badge = {"boxstyle": "circle,pad=0.2", "facecolor": ORANGE, "linewidth": 0.5}
            for rank, point in enumerate(points, start=1):  # where two line up, the worthier lies on top
                axes.text(*point, str(rank), ha="center", va="center", fontsize=9, bbox=badge, zorder=99 - rank)
    return figure


def _curve(placement: xr.Dataset, tried: pd.DataFrame) -> Figure:
    figure, axes = new_figure()
    sensors = placement["sensors"].values
    axes.plot(sensors, _shown(placement, "expected_error"), color=BLUE, label="Expected, placed")
    axes.plot(sensors, _shown(placement, "random_error"), color=GREY, linestyle="--", label="Expected, at random")
    ours = tried[tried["method"] == DEFAULT]
    if len(ours):
        axes.plot(ours["sensors"], ours["error"], "o", color=GREEN, label=f"Example: {_label(DEFAULT, 0)}")
    for method, count, error in tried[tried["method"] == SVR].itertuples(index=False):
        axes.axhline(error, color=VERMILION, linestyle="-.", label=f"Example: {_label(method, count)}")
    axes.axvline(placement.attrs["count"], color=GREY, linewidth=0.6)
    unit = _unit(placement).replace("%", "% of that with one sensor")
    axes.set(xlabel="Sensors", ylabel=f"Mean error [{unit}]", ylim=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure
