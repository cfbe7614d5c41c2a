"""What a few frames tell about a recording: where its rods and tube lie, what touches what, and how to follow them."""

import numpy as np
import xarray as xr

from ...errors import InputError
from ..arrays import Array
from .contacts import complete_geometry, touching
from .finding import Bundle, bundle_at, find_bundle
from .spots import neighbour_gaps
from .stacks import checked_stack
from .tracking import Landmarks
from .tube import Tube
from .views import Views, align, frames_to_view

PIXELS = {"units": "pixel"}
_NO_UNIT = {"units": "1"}
_HIDDEN_RIM = 0.08  # the most by which radii are scaled to make the tightest neighbours touch
_WALL_GAP = 0.1  # widest gap to the tube that counts as touching it, over the rod's radius


def survey(stack: xr.Dataset, rods: xr.Dataset | None = None) -> xr.Dataset:
    """The rods' geometry as in a series, with the tube, the camera's noise and blur, and landmarks to track.

    `rods` replaces the finder: x, y and radius by rod, and if known `contacts` and `on_wall`.
    """
    frames = checked_stack(stack)
    numbers = frames_to_view(len(frames))
    views = align(frames.variable[numbers].values, numbers)
    if rods is None:
        bundle = find_bundle(views)
        x, y, radius = _closed_up(bundle.rods).T
        rods = xr.Dataset({"x": ("rod", x), "y": ("rod", y), "radius": ("rod", radius)})
    else:
        bundle = bundle_at(views, _given_circles(rods, frames.shape[1:]))
    return _geometry(rods, bundle.tube).merge(_optics(views, bundle))


def _given_circles(rods: xr.Dataset, shape: tuple[int, ...]) -> Array:
    if not isinstance(rods, xr.Dataset) or {"x", "y", "radius"} - rods.variables.keys() or not rods.sizes.get("rod"):
        raise InputError("The rods must be an xarray.Dataset with x, y and radius by rod, in pixels, like a series.")
    circles = np.column_stack([rods[name].values for name in ("x", "y", "radius")]).astype(float)
    x, y, radius = circles.T
    sound = (np.minimum(x, y) >= -0.5) & (x < shape[1]) & (y < shape[0]) & (radius >= 1) & (radius < max(shape))
    if not sound.all():
        at = sound.argmin()
        raise InputError(
            f"Rod {rods['rod'].values[at]} (x {x[at]:g}, y {y[at]:g}, radius {radius[at]:g}) does not lie in frames of "
            f"{shape[1]} × {shape[0]} pixels. Give its column, its row and a radius of at least 1, all in pixels."
        )
    gaps, nearest = neighbour_gaps(circles, 1)
    if (inside := np.flatnonzero(gaps < -circles[:, 2:])).size:
        first, second = rods["rod"].values[[inside[0], nearest[inside[0], 0]]]
        raise InputError(
            f"Rod {first} lies inside rod {second}. List each rod once, with its radius, not its diameter."
        )
    if "contacts" in rods and not np.isin(rods["contacts"], np.arange(len(circles))).all():
        raise InputError("`contacts` names a rod that isn't there. Drop `contacts` to have them worked out.")
    return circles


def _closed_up(rods: Array) -> Array:
    """Rods scaled so that the tightest neighbours just touch, where they nearly do: a chamfer hides a little rim."""
    gaps, nearest = neighbour_gaps(rods, 6)
    spacing = 1 + gaps / (rods[:, 2:] + rods[nearest, 2])
    tightest = np.median(spacing[spacing < np.median(spacing.min(axis=1)) + 0.02])
    return rods * [1, 1, tightest] if abs(tightest - 1) < _HIDDEN_RIM else rods


def _geometry(rods: xr.Dataset, tube: Tube | None) -> xr.Dataset:
    """The rods with their contacts and `on_wall`, each worked out where it is absent or NaN."""
    x, y, radius = (rods[name].values.astype(float) for name in ("x", "y", "radius"))
    contacts = rods["contacts"].values if "contacts" in rods else touching(np.column_stack([x, y]), radius)
    geometry = xr.Dataset(
        {"radius": ("rod", radius, PIXELS), "contacts": (("contact", "end"), contacts, _NO_UNIT)},
        {"rod": ("rod", rods["rod"].values, _NO_UNIT), "x": ("rod", x, PIXELS), "y": ("rod", y, PIXELS)},
    )
    on_wall = tube.clearance(x, y) < (1 + _WALL_GAP) * radius + 0.5 if tube else np.zeros(len(x), dtype=bool)
    if not on_wall.any():
        on_wall = complete_geometry(geometry)["on_wall"].values
    if "on_wall" in rods:
        on_wall = np.where(rods["on_wall"].isnull(), on_wall, rods["on_wall"] == 1)
    return geometry.assign(on_wall=("rod", on_wall, _NO_UNIT))


def _optics(views: Views, bundle: Bundle) -> xr.Dataset:
    landmarks = Landmarks.on(views.pictures, views.edges)
    tube = bundle.tube
    return xr.Dataset(
        {
            "tube": ("measure", [tube.x, tube.y, tube.bore, tube.outer] if tube else np.full(4, np.nan), PIXELS),
            "noise": views.noise,
            "blur": bundle.blur,
            "landmarks": (("landmark", "part"), landmarks.points),
            "ceiling": landmarks.ceiling,
            "view_frame": ("view", views.frames),
            "view_shift": (("view", "axis"), views.shifts),
            "holes": (("hole", "circle"), bundle.holes),
            "stuck": (("row", "column"), views.stuck),
            "picture": (("row", "column"), views.pictures[bundle.clearest]),
            "picture_frame": views.frames[bundle.clearest],
        }
    )
