"""A simulated infrared camera that looks along a bundle of rods."""

import numpy as np
import xarray as xr
from pydantic import Field
from scipy import sparse
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from ...errors import InputError
from ..arrays import Array
from .adjustable import Adjustable
from .rigs import Rig

MAX_FILM = 2e10  # pixels: five full recordings
WALL_WIDTH = 0.09  # the tube's thickness over its inner radius


class Camera(Adjustable):
    """How a bundle is filmed. Lengths are in pixels and temperatures in K."""

    width: int = Field(default=320, ge=16, le=4096)
    height: int = Field(default=240, ge=16, le=4096)
    fill: float = Field(default=0.85, gt=0, le=1, description="the tube's inner diameter over the frame's shorter side")
    blur: float = Field(default=1.0, ge=0, le=20, description="deviation of the lens's point spread")
    noise: float = Field(default=1.5, ge=0, le=100, description="deviation of one pixel")
    gap_contrast: float = Field(
        default=-60.0, ge=-200, le=200, description="how much hotter than the rods the gaps look"
    )
    drift_x: float = Field(
        default=0.0, ge=-500, le=500, description="how far right the scene has moved by the last frame"
    )
    drift_y: float = Field(default=0.0, ge=-500, le=500, description="how far down")
    dead_pixels: int = Field(default=20, ge=0, le=100_000)
    dead_reading: float | None = Field(default=None, description="what a dead pixel reads; by default it is masked")


def camera_for(rig: Rig) -> Camera:
    """The default camera, with more pixels for a bundle whose rods would otherwise be under 8 pixels in radius."""
    zoom = int(np.ceil(np.sqrt(rig.count / 120))) if rig.bodies == "rods" else 1
    return Camera(width=320 * zoom, height=240 * zoom)


def check_film(rig: Rig, camera: Camera) -> None:
    if rig.bodies == "rods" and rig.readings * camera.width * camera.height > MAX_FILM:
        raise InputError(
            f"{rig.readings:,} frames of {camera.width} × {camera.height} exceed the limit of {MAX_FILM:.0e} pixels. "
            "Lengthen the interval, or make the frames smaller."
        )


def in_pixels(truth: xr.Dataset, camera: Camera) -> xr.Dataset:
    """A simulated series as the first frame shows it: x is the column and y the row."""
    scale = _tube_radius(camera) / truth.attrs["wall_radius"]
    column, row = _centre(camera)
    pixels = {"units": "pixel"}
    return (
        truth.assign_coords(
            x=("rod", column + scale * truth.x.values, pixels), y=("rod", row - scale * truth.y.values, pixels)
        )
        .assign(radius=("rod", scale * truth.radius.values, pixels))
        .assign_attrs(wall_radius=_tube_radius(camera))
    )


def film(truth: xr.Dataset, camera: Camera, frames: slice = slice(None), seed: int = 0) -> xr.Dataset:
    """A stack with one frame for each time of a simulated series. A frame is the same in whatever range it is made."""
    drift = np.array([camera.drift_y, camera.drift_x])
    margin = int(np.abs(drift).max()) + 1
    scene = _scene(in_pixels(truth, camera), camera, margin)
    time, shown = truth.time.values, truth.isel(time=frames)
    sources = np.column_stack(
        [shown.temperature, shown.wall_temperature, shown.surroundings, np.full(len(shown.time), camera.gap_contrast)]
    ).astype(np.float32)
    numbers = range(len(time))[frames]
    stack = np.empty((len(numbers), camera.height, camera.width), np.float32)
    for frame, number, levels in zip(stack, numbers, sources, strict=True):
        canvas = (scene @ levels).reshape(camera.height + 2 * margin, -1)
        corner = margin - drift * (time[number] - time[0]) / (time[-1] - time[0])
        gaussian_filter(_crop(canvas, corner, camera), camera.blur, output=frame)
        frame += camera.noise * np.random.default_rng([seed, 1, number]).standard_normal(frame.shape, np.float32)
    rng = np.random.default_rng([seed, 2])
    rows, columns = rng.integers((camera.height, camera.width), size=(camera.dead_pixels, 2)).T
    stack[:, rows, columns] = np.nan if camera.dead_reading is None else camera.dead_reading
    return xr.Dataset(
        {"temperature": (("time", "y", "x"), stack, {"units": "K"})},
        coords={"time": ("time", time[frames], {"units": "s"})},
        attrs={"source": truth.attrs["source"]},
    )


def _tube_radius(camera: Camera) -> float:
    return camera.fill * min(camera.width, camera.height) / 2


def _centre(camera: Camera) -> Array:
    return np.array([(camera.width - 1) / 2, (camera.height - 1) / 2])


def _scene(rods: xr.Dataset, camera: Camera, margin: int) -> sparse.csr_array:
    """The matrix from the rods, the wall's sectors, the surroundings and the gaps' contrast to a sharp picture."""
    rows, columns = np.mgrid[-margin : camera.height + margin, -margin : camera.width + margin].reshape(2, -1)
    pixels = np.column_stack([columns, rows])
    right, down = (pixels - _centre(camera)).T
    depth = _tube_radius(camera) - np.hypot(right, down)
    in_bore, in_tube = _coverage(depth), _coverage(depth + WALL_WIDTH * _tube_radius(camera))
    count, sectors = rods.sizes["rod"], rods.sizes["sector"]
    sector = np.floor(np.arctan2(-down, right) / (2 * np.pi) * sectors).astype(int) % sectors

    bore = np.flatnonzero(in_bore)
    distance, nearest = KDTree(np.column_stack([rods.x, rods.y])).query(pixels[bore], k=min(4, count))
    radius = rods.radius.values[nearest]
    covered = _coverage(radius - distance)
    covered /= np.maximum(covered.sum(axis=1, keepdims=True), 1)
    gap = 1 - covered.sum(axis=1)
    # A gap glows with the rods around it.
    closeness = (1 + np.maximum(distance / radius - 1, 0)) ** -6
    weights = in_bore[bore, None] * (covered + gap[:, None] * closeness / closeness.sum(axis=1, keepdims=True))

    everywhere = np.arange(len(pixels))
    terms = [
        (weights, bore[:, None], nearest),
        (in_tube - in_bore, everywhere, count + sector),
        (1 - in_tube, everywhere, count + sectors),
        (in_bore[bore] * gap, bore, count + sectors + 1),
    ]
    weight, pixel, source = np.hstack([np.reshape(np.broadcast_arrays(*term), (3, -1)) for term in terms])
    used = weight != 0
    entries = weight[used].astype(np.float32), (pixel[used].astype(np.int32), source[used].astype(np.int32))
    return sparse.csr_array(entries, shape=(len(pixels), count + sectors + 2))


def _coverage(depth: Array) -> Array:
    """The share of a pixel that a shape covers, from how far inside its edge the pixel's centre lies."""
    return np.asarray(np.clip(depth + 0.5, 0, 1))


def _crop(canvas: Array, corner: Array, camera: Camera) -> Array:
    """The frame whose first pixel is at a fractional row and column of the canvas."""
    (row, down), (column, right) = (divmod(float(position), 1) for position in corner)
    window = canvas[int(row) :, int(column) :][: camera.height + 1, : camera.width + 1]
    window = window[:-1] + down * np.diff(window, axis=0)
    return np.asarray(window[:, :-1] + right * np.diff(window, axis=1))
