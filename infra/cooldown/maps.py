"""Bodies drawn where they lie, coloured by a value: a plan of a bundle, or slices through a bed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ...learning.cooldown.graph import graph_laplacian, spectral_embedding
from ...learning.cooldown.svr import SIXTY_EIGHT_RODS
from ...physics.arrays import Array, Mask
from ...physics.cooldown.series import length_unit, positions
from ..plots import BLUE, GREY, MAGNITUDE_MAP, ORANGE, new_figure, plain

PLAN, FRONT, SIDE = (0, 1), (0, 2), (1, 2)
NO_VALUE = "#D1D5DB"
_FEWEST_IN_A_SLICE = 8


class Scale(NamedTuple):
    """What the colours of a map mean."""

    label: str
    colours: str
    low: float
    high: float

    @classmethod
    def spanning(cls, label: str, colours: str, *values: Array) -> "Scale":
        finite = np.concatenate([array[np.isfinite(array)] for array in values])
        return cls(label, colours, finite.min(), finite.max())

    def mapping(self) -> ScalarMappable:
        limits = Normalize(self.low, max(self.high, self.low + 0.01))
        return ScalarMappable(limits, colormaps[self.colours].with_extremes(bad=NO_VALUE))


def is_solid(series: xr.Dataset) -> bool:
    """Whether the bodies fill three dimensions, and so need more than a plan."""
    extents = np.ptp(positions(series), axis=0)
    return len(extents) == 3 and bool(extents[2] > 0.02 * extents.max())


def draw_bodies(
    axes: Axes,
    series: xr.Dataset,
    values: Array,
    scale: Scale | None = None,
    *,
    view: tuple[int, int] = PLAN,
    shown: Mask | None = None,
    marked: Mask | None = None,
) -> None:
    """Draw the `shown` bodies of a series that has radii: grey where the value is NaN, and with a dot if `marked`."""
    points = positions(series)[:, view]
    # A thermocouple in a room would be too small to see.
    visible_radius = np.ptp(points, axis=0).max() * min(0.015, 0.15 / np.sqrt(len(points)))
    radii = np.maximum(series["radius"].values, visible_radius)

    def add_discs(bodies: Mask, size: float, **style: Any) -> None:
        widths, place = 2 * size * radii[bodies], {"offsets": points[bodies], "offset_transform": axes.transData}
        axes.add_collection(EllipseCollection(widths, widths, 0, units="xy", **place, **style), autolim=False)

    shown = np.ones(len(points), dtype=bool) if shown is None else shown
    colours = (scale or Scale("", MAGNITUDE_MAP, 0, 1)).mapping().to_rgba(values[shown])
    add_discs(shown, 1, facecolor=colours, edgecolor=GREY, linewidth=0.4 if shown.sum() < 500 else 0)
    if marked is not None:
        add_discs(shown & marked, 0.25 if shown.sum() < 500 else 0.7, facecolor="black", edgecolor="white", lw=0.5)
    _frame(axes, series, points, radii, view)


def side_by_side(series: xr.Dataset, panels: Mapping[str, Array], scales: Scale | list[Scale], marked: Mask) -> Figure:
    """One map for each titled set of values, on one scale or each on its own. A solid is drawn in perspective."""
    solid, width = is_solid(series), min(4.6, 10 / len(panels))
    extents = np.ptp(positions(series), axis=0) + 2 * series["radius"].values.max()
    height = width * (0.95 if solid else np.clip(extents[1] / extents[0], 0.4, 1.2))
    options = {"subplot_kw": {"projection": "3d"}} if solid else {"sharey": True}
    figure, (row,) = new_figure(
        1, len(panels), size=(len(panels) * width + 1.5, height + 0.5), squeeze=False, **options
    )
    sharing: dict[Scale, list[Axes]] = {}
    scales = [scales] * len(panels) if isinstance(scales, Scale) else scales
    for axes, (title, values), scale in zip(row, panels.items(), scales, strict=True):
        (_draw_in_space if solid else draw_bodies)(axes, series, values, scale, marked=marked)
        axes.set_title(title)
        sharing.setdefault(scale, []).append(axes)
    for scale, group in sharing.items():
        if scale.label:
            figure.colorbar(scale.mapping(), ax=group, label=scale.label, shrink=0.8, pad=0.08 if solid else 0.02)
    return figure


def slices(series: xr.Dataset, values: Array, scale: Scale, through: int, marked: Mask) -> Figure:
    """The bodies that are cut by the three planes through the body `through`."""
    points, unit = positions(series), _unit(series)
    x, y, z = np.ptp(points, axis=0) + 2 * series["radius"].values.max()
    shapes = np.clip([x / y, x / z, y / z], 0.6, 2.5)
    figure, row = new_figure(1, 3, size=(11.5, 1.1 + min(4, 8.2 / shapes.sum())), width_ratios=shapes)
    for axes, view, normal in zip(row, (PLAN, FRONT, SIDE), (2, 1, 0), strict=True):
        distances = np.abs(points[:, normal] - points[through, normal])
        nearest = np.sort(distances)[:_FEWEST_IN_A_SLICE].max()
        cut = distances <= np.maximum(series["radius"].values, nearest)
        draw_bodies(axes, series, values, scale, view=view, shown=cut, marked=marked)
        axes.set_title(f"{'xyz'[normal]} = {points[through, normal]:.3g} {unit}")
    figure.colorbar(scale.mapping(), ax=row, label=scale.label, shrink=0.85)
    return figure


def contact_graph(series: xr.Dataset) -> Figure:
    """The contacts where they lie, and the same graph in its spectral embedding (the paper's Figure 2b and c)."""
    figure, (physical, spectral) = new_figure(1, 2, size=(9.5, 4.6))
    view = FRONT if is_solid(series) else PLAN
    draw_bodies(physical, series, np.full(series.sizes["rod"], np.nan), view=view)
    _draw_graph(physical, series, positions(series)[:, view])
    _draw_graph(spectral, series, spectral_embedding(graph_laplacian(series, SIXTY_EIGHT_RODS.l0))[:-1])
    physical.set_title("Contacts, from the front" if view == FRONT else "Contacts")
    spectral.set(title="Spectral embedding", xlabel="Eigenvector v₂ [-]", ylabel="Eigenvector v₃ [-]")
    figure.legend(*spectral.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _draw_graph(axes: Axes, series: xr.Dataset, points: Array) -> None:
    widths = np.sqrt(series["weight"].values).clip(0.3, 3)
    axes.add_collection(LineCollection(list(points[series["contacts"].values]), color=GREY, linewidths=widths))
    outer, size = series["on_wall"].values.astype(bool), min(24, 4000 / len(points))
    x, y = points.T
    axes.scatter(x[~outer], y[~outer], s=size, color=BLUE, zorder=3, label="Inner")
    axes.scatter(x[outer], y[outer], s=size, color=ORANGE, marker="s", zorder=3, label="Linked to the surroundings")


def _draw_in_space(axes: Any, series: xr.Dataset, values: Array, scale: Scale, *, marked: Mask) -> None:
    points, shown = positions(series), np.isfinite(values)
    size = np.clip(3000 / max(shown.sum(), 1), 4, 40)
    colours = scale.mapping().to_rgba(values[shown])
    rims = np.where(marked[shown], 1.2, 0.3)
    axes.scatter(*points[shown].T, c=colours, s=size, edgecolor="black", linewidth=rims, depthshade=False)
    axes.set(**{f"{axis}label": _axis_label(series, index) for index, axis in enumerate("xyz")})
    extents = np.ptp(points, axis=0)
    axes.set_box_aspect(np.maximum(extents / extents.max(), 0.6), zoom=0.8)
    axes.locator_params(nbins=3)
    axes.tick_params(pad=1, labelsize="small")


def _frame(axes: Axes, series: xr.Dataset, points: Array, radii: Array, view: tuple[int, int]) -> None:
    margin = 1.3 * radii.max()
    across, up = np.column_stack([points.min(axis=0) - margin, points.max(axis=0) + margin])
    up = up[::-1] if length_unit(series) == "pixel" else up  # a picture's rows count downward
    axes.set(xlim=across, ylim=up, aspect="equal")
    axes.set(xlabel=_axis_label(series, view[0]), ylabel=_axis_label(series, view[1]))
    axes.locator_params(nbins=4)


def _axis_label(series: xr.Dataset, axis: int) -> str:
    return f"{'xyz'[axis]} [{_unit(series) or 'as given'}]"


def _unit(series: xr.Dataset) -> str:
    unit = length_unit(series)
    return "" if unit == "1" else plain(unit)
