"""The report of an extraction: the rods on a frame, their cooldown, the wall, and how far to trust them."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from ...physics.cooldown.spots import pixels_at, ring, spots_on
from ..plots import BLUE, GREY, ORANGE, SIGNED_MAP, SKY, VERMILION, new_figure
from ..report import Grid, Plot, Report, Section
from .rod_table import rod_table

_PLOTTED_TIMES = 600
_STILL = 0.5  # [pixels] less drift than this is the tracker's own scatter


def overlay(series: xr.Dataset, plan: xr.Dataset) -> Figure:
    """The rods, their numbers, their contacts and the tube, on the frame that shows them best."""
    picture = plan["picture"].values
    x, y, radius = (series[name].values for name in ("x", "y", "radius"))
    side = float(np.clip(0.5 * np.sqrt(len(x)), 7, 14))
    figure, axes = new_figure(size=(1.15 * side, side))

    # The scale spans the bundle alone: beside cold surroundings, rods and gaps would look the same.
    seen = pixels_at(picture, spots_on(np.column_stack([x, y, radius]), np.outer([0.5, 1.1], ring(24)).ravel()))
    low, high = np.nanquantile(seen, [0.04, 0.995])
    image = axes.imshow(picture, cmap="gray", vmin=low - 0.3 * (high - low), vmax=high + 0.1 * (high - low))
    figure.colorbar(image, label="Temperature [K]", extend="both", shrink=0.8)

    centres, contacts = np.column_stack([x, y]), series["contacts"].values
    towards = centres[contacts[:, ::-1]] - centres[contacts]
    links = centres[contacts] + 0.6 * radius[contacts, None] * towards / np.linalg.norm(towards, axis=-1, keepdims=True)
    axes.add_collection(LineCollection(list(links), colors=VERMILION, linewidths=2))
    rims = [Circle((column, row), size) for column, row, size in zip(x, y, radius, strict=True)]
    axes.add_collection(PatchCollection(rims, facecolors="none", edgecolors=np.where(series["on_wall"], ORANGE, BLUE)))
    for edge in {"tube_bore", "tube_outer"} & series.attrs.keys():
        axes.add_patch(
            Circle((series.tube_x, series.tube_y), series.attrs[edge], fill=False, color=SKY, linestyle="--")
        )

    for column, row, _ in plan["holes"].values:
        axes.text(column, row, "?", ha="center", va="center", color=SKY, size=14, weight="bold")

    size = np.clip(45 * side * np.median(radius) / max(np.ptp(x), np.ptp(y), radius.max()), 4, 11)
    for number, (column, row) in zip(series["rod"].values, centres, strict=True):
        halo = [withStroke(linewidth=2, foreground="white")]
        axes.text(column, row, number, ha="center", va="center", size=size, path_effects=halo, in_layout=False)
    axes.set(xlabel="x: column [pixel]", ylabel="y: row [pixel]", title=_legend(series, plan))
    _zoom(axes, series)
    return figure


def rod_report(series: xr.Dataset, plan: xr.Dataset, overlay_png: bytes, *, given: bool) -> Report:
    """The report. `given` says that the rods came from the user's table."""
    rods, frames = series.sizes["rod"], series.sizes["time"]
    found = Section(
        title="The rods on a frame",
        blocks=[
            Plot.of_png(overlay_png, "The rods, their contacts and the tube."),
            "Check this picture. To add, move or delete a rod or a contact, pass a corrected rods.csv to --rods.",
        ],
    )
    cooldown = Section(title="Temperatures", blocks=[Plot.of(_histories(series), "Each rod's mean temperature.")])
    if "wall_temperature" in series:
        cooldown.blocks.append(Plot.of(_wall(series), "How much each sector of the wall exceeds the wall's mean."))
    if _farthest_drift(series) > _STILL:
        cooldown.blocks.append(Plot.of(_drift(series), "The camera's drift, which the rods' means follow."))
    opening = f"{'Measured the table’s' if given else 'Found'} {rods} rods with {series.sizes['contact']} contacts"
    return Report(
        title="Rods and their temperatures",
        conclusion=" ".join([f"{opening}, in {frames:,} frame{'s' * (frames > 1)}.", *_cautions(series, plan)]),
        figures=_key_figures(series, plan),
        sections=[found, cooldown, Section(title="Rods", blocks=[Grid.of(rod_table(series), "rods.csv")])],
    )


def _legend(series: xr.Dataset, plan: xr.Dataset) -> str:
    time = series["time"].values[int(plan["picture_frame"])]
    return f"Frame at {time:g} s. Orange rods touch the wall; red bars are contacts."


def _zoom(axes: Axes, series: xr.Dataset) -> None:
    """Show the bundle with room round it, where a missed rod would lie."""
    for name, limits, limit in (("x", axes.get_xlim(), axes.set_xlim), ("y", axes.get_ylim(), axes.set_ylim)):
        centres, margin = series[name].values, 4 * series["radius"].values.max()
        tube = series.attrs.get(f"tube_{name}", centres[0]) + series.attrs.get("tube_bore", 0) * np.array([-1.2, 1.2])
        limit(*np.clip(limits, min(centres.min() - margin, tube[0]), max(centres.max() + margin, tube[1])))


def _farthest_drift(series: xr.Dataset) -> float:
    return float(np.nan_to_num(np.hypot(series["drift_x"].values, series["drift_y"].values)).max())


def _cautions(series: xr.Dataset, plan: xr.Dataset) -> list[str]:
    missing = series["temperature"].isnull()
    unseen = int(series["drift_x"].isnull().sum())
    cautions = []
    if holes := plan.sizes["hole"]:
        cautions.append(f"The overlay marks {holes} empty place{'s' * (holes > 1)} with room for a rod by a '?'.")
    if "tube_bore" not in series.attrs:
        cautions.append("No tube was seen, so the bundle's outline stands for the wall.")
    elif "wall_temperature" not in series:
        cautions.append("The tube's wall is too thin or too faint in these frames to measure.")
    if missing.any():
        cautions.append(
            f"{int(missing.sum()):,} readings, of {int(missing.any('time').sum())} rods, are left empty: "
            "those rods were masked, hidden or out of view."
        )
    if unseen:
        cautions.append(f"{unseen:,} frames showed too few edges to track; their drift_x is NaN.")
    return cautions


def _key_figures(series: xr.Dataset, plan: xr.Dataset) -> dict[str, str]:
    radius, mean = series["radius"].values, series["temperature"].mean("rod").dropna("time").values
    figures = {
        "Rods": f"{len(radius)}, of which {int(series['on_wall'].sum())} on the wall",
        "Radius": f"{radius.min():.1f} to {radius.max():.1f} pixels",
        "Camera's noise and blur": f"{float(plan['noise']):.2g} K, {float(plan['blur']):.1f} pixels",
        "Camera's drift": f"{_farthest_drift(series):.1f} pixels at most",
    }
    return figures | ({"Rods' mean": f"{mean[0]:.0f} K to {mean[-1]:.0f} K"} if mean.size else {})


def _thinned(series: xr.Dataset) -> xr.Dataset:
    return series.isel(time=slice(None, None, -(-series.sizes["time"] // _PLOTTED_TIMES)))


def _histories(series: xr.Dataset) -> Figure:
    series = _thinned(series)
    figure, axes = new_figure()
    curves = {
        "Inner rods": (series["temperature"][:, ~series["on_wall"]], BLUE),
        "Rods on the wall": (series["temperature"][:, series["on_wall"]], ORANGE),
        "Wall, by sector": (series.get("wall_temperature"), GREY),
        "Surroundings": (series.get("surroundings"), "black"),
    }
    marker = "o" if series.sizes["time"] == 1 else ""
    for label, (values, colour) in curves.items():
        if values is not None and values.size:
            axes.plot(series["time"], values, color=colour, linewidth=0.7, marker=marker)[0].set_label(label)
    axes.set(xlabel="Time [s]", ylabel="Temperature [K]")
    axes.legend()
    return figure


def _wall(series: xr.Dataset) -> Figure:
    wall = _thinned(series)["wall_temperature"]
    excess = wall - wall.mean("sector")
    limit = float(np.nan_to_num(abs(excess).max(), nan=1.0))
    figure, axes = new_figure(size=(8, 3.2))
    mesh = axes.pcolormesh(wall["time"], wall["sector"], excess.T, cmap=SIGNED_MAP, vmin=-limit, vmax=limit)
    figure.colorbar(mesh, label="Excess [K]")
    axes.set_yticks([0, 90, 180, 270, 360], ["0 right", "90 top", "180 left", "270 bottom", "360 right"])
    axes.set(xlabel="Time [s]", ylabel="Angle [°]")
    return figure


def _drift(series: xr.Dataset) -> Figure:
    figure, axes = new_figure(size=(8, 2.8))
    axes.plot(series["time"], series["drift_x"], label="x, to the right")
    axes.plot(series["time"], series["drift_y"], label="y, downwards", linestyle="--")
    axes.set(xlabel="Time [s]", ylabel="Drift [pixel]")
    axes.legend()
    return figure
