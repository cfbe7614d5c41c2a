"""From a stack of frames to each rod's temperature over time: survey a few frames, then measure them all."""

import math

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from ..arrays import Array
from .frames import row_medians
from .reduction import Averager, core_radii
from .stacks import checked_stack, each_frame
from .survey import PIXELS, survey
from .tracking import Landmarks

SECTORS = 12
_PROBES = 8  # small discs to a sector of the wall, and twice as many on the surroundings
_THINNEST_WALL = 4.0  # [blurs] a thinner wall would read mostly what lies beside it
_KELVIN = {"units": "K"}


def extract(stack: xr.Dataset, rods: xr.Dataset | None = None) -> xr.Dataset:
    """Find the rods in a stack of frames, follow them as the camera drifts, and return their series.

    The stack has `temperature(time, y, x)` in K, in memory or lazy. The series has `temperature(time, rod)`, the mean
    over the middle of each rod's face without faulty pixels; `x`, `y` and `radius` in the first frame's pixels;
    `contacts`; `on_wall`; and the camera's `drift_x` and `drift_y`. Where a tube is in view it also has
    `wall_temperature(time, sector)` and `surroundings`.

    To correct the finder, pass `rods`: x, y and radius by rod, such as an edited series.
    """
    with threadpool_limits(1):  # the finder's matrices are small, so further threads only spin
        plan = survey(stack, rods)
    return assemble(plan, measure(stack, plan))


def measure(stack: xr.Dataset, plan: xr.Dataset, start: int = 0, stop: int | None = None) -> xr.Dataset:
    """Everything that changes with time, for these frames of a surveyed stack."""
    frames = checked_stack(stack)[start:stop]
    rods = np.column_stack([plan["x"], plan["y"], core_radii(plan["radius"].values, float(plan["blur"]))])
    wall, outside = _wall_probes(plan), _outside_probes(plan)
    means, drift = _follow_and_average(frames, np.concatenate([rods, wall, outside]), plan, start)
    on_rods, on_wall, beyond = np.split(means, np.cumsum([len(rods), len(wall)]), axis=1)

    measured = xr.Dataset(
        {
            "temperature": (("time", "rod"), on_rods, _KELVIN),
            "drift_x": ("time", drift[:, 0], PIXELS),
            "drift_y": ("time", drift[:, 1], PIXELS),
        },
        {"time": frames["time"].variable} if "time" in frames.coords else {},
    )
    if len(wall):
        angles = (np.arange(SECTORS) + 0.5) * 360 / SECTORS
        measured.coords["sector"] = ("sector", angles, {"units": "degree", "comment": "anticlockwise from the right"})
        by_sector = row_medians(on_wall.reshape(-1, _PROBES)).reshape(-1, SECTORS)
        measured["wall_temperature"] = (("time", "sector"), by_sector, _KELVIN)
    if len(outside):
        measured["surroundings"] = ("time", row_medians(beyond), _KELVIN)
    return measured


def assemble(plan: xr.Dataset, measured: xr.Dataset) -> xr.Dataset:
    """The series: the measurements with the rods' geometry."""
    series = _without_obscured(measured, float(plan["noise"])).merge(plan[["radius", "contacts", "on_wall"]])
    if "surroundings" in series and series["surroundings"].isnull().all():
        series = series.drop_vars("surroundings")
    tube = dict(zip(("tube_x", "tube_y", "tube_bore", "tube_outer"), plan["tube"].values.tolist(), strict=True))
    series.attrs = {name: value for name, value in tube.items() if np.isfinite(value)}
    series.attrs["holes"] = plan.sizes["hole"]  # places that would take a rod: if one was missed, it is there
    return series


def _without_obscured(measured: xr.Dataset, noise: float) -> xr.Dataset:
    """With no readings from frames in which something hid the bundle, or it had left the view.

    A frame in which the tracker saw nothing may just lack contrast. It is kept if it carries on from those around it.
    """
    level = row_medians(measured["temperature"].values)
    seen = np.flatnonzero(np.isfinite(measured["drift_x"].values + level))
    if seen.size in (0, len(level)):
        return measured
    expected = np.interp(np.arange(len(level)), seen, level[seen])
    plausible = xr.DataArray(np.abs(level - expected) < 10 * noise + 0.02 * expected, dims="time")
    return measured.where(plausible | measured["drift_x"].notnull())


def _follow_and_average(frames: xr.DataArray, discs: Array, plan: xr.Dataset, start: int) -> tuple[Array, Array]:
    """The discs' means and the scene's drift in each frame."""
    numbers = start + np.arange(len(frames))
    likely = np.column_stack([np.interp(numbers, plan["view_frame"], shift) for shift in plan["view_shift"].values.T])
    landmarks = Landmarks(plan["landmarks"].values, float(plan["ceiling"]))
    averager = Averager(discs, plan["stuck"].values, float(plan["noise"]))
    means, drift = np.empty((len(frames), len(discs))), np.empty((len(frames), 2))
    for index, (frame, shift) in enumerate(landmarks.follow(map(averager.fetch, each_frame(frames)), likely[0])):
        drift[index] = shift
        means[index] = averager.means(frame, *(likely[index] if math.isnan(shift[0]) else shift))
    return means, drift


def _wall_probes(plan: xr.Dataset) -> Array:
    x, y, bore, outer = plan["tube"].values
    if not outer - bore >= _THINNEST_WALL * float(plan["blur"]):
        return np.empty((0, 3))
    size = np.clip((outer - bore) / 2 - 3 * float(plan["blur"]), 0.75, 3.0)
    return _ring(x, y, (bore + outer) / 2, SECTORS * _PROBES, size)


def _outside_probes(plan: xr.Dataset) -> Array:
    x, y, _, outer = plan["tube"].values
    if np.isnan(outer):
        return np.empty((0, 3))
    return _ring(x, y, 1.05 * outer + 4 * float(plan["blur"]) + 2, 2 * _PROBES, 2.0)


def _ring(x: float, y: float, radius: float, count: int, size: float) -> Array:
    """Discs round a circle, anticlockwise in the picture, whose rows run downwards."""
    angles = (np.arange(count) + 0.5) * 2 * np.pi / count
    return np.column_stack([x + radius * np.cos(angles), y - radius * np.sin(angles), np.full(count, size)])
