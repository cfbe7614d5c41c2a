"""Where another rod might lie, given those found so far."""

import numpy as np
from scipy import ndimage

from ..arrays import Array
from .blends import fine_blend
from .discs import Discs, Scene
from .spots import Spots, nearest_rims, pixels_at, ring

_SQUEEZE = 0.75  # a rod is tried where there is this share of the room that it needs
_RING = ring(16)


def vacancies(scene: Scene, found: Discs) -> Array:
    """Rows of (x, y, radius): first the free spots that look like a rod in the blended picture, then the snug holes."""
    radii = found.circles[:, 2]
    smallest, largest = np.quantile(radii, [0.05, 0.95])
    spots, room = _room(scene, found.circles, max(smallest / 3, 1.0), 3 * largest)
    picture = scene.pixels @ fine_blend(scene.pixels, scene.noise, found)
    if scene.tube:
        y, x = np.arange(picture.shape[0])[:, None], np.arange(picture.shape[1])
        picture[scene.tube.clearance(x, y) < 2 * found.blur] = np.nan

    steps = round(np.log(largest / smallest) / 0.2)
    sizes = np.geomspace(smallest, largest, steps + 1) if steps else np.median(radii, keepdims=True)
    likeness = np.zeros((len(sizes), *spots.shape))
    for layer, size in zip(likeness, sizes, strict=True):
        free = (room > _SQUEEZE * size) & (room < 3 * largest)
        layer[free] = _likeness(picture, spots[free], size)
    size, row, column = np.nonzero((likeness == ndimage.maximum_filter(likeness, 3)) & (likeness > 0.08))
    alike = _best_first(spots[row, column], sizes[size], likeness[size, row, column])

    snug = (room == ndimage.maximum_filter(room, 3)) & (room > _SQUEEZE * smallest) & (room < 1.5 * largest)
    return np.concatenate([alike, _best_first(spots[snug], room[snug].clip(smallest, largest), room[snug])])


def open_holes(scene: Scene, rods: Array) -> Array:
    """Rows of (x, y, radius) for the holes that would just take one of the rods: if one was missed, it is there."""
    size = float(np.median(rods[:, 2]))
    spots, room = _room(scene, rods, size / 4, 2 * size if scene.tube else 0)
    snug = (room == ndimage.maximum_filter(room, 5)) & (room > 0.87 * size) & (room < 1.3 * size)
    return _best_first(spots[snug], np.full(snug.sum(), size), room[snug])


def _room(scene: Scene, rods: Array, spacing: float, margin: float) -> tuple[Spots, Array]:
    """A grid of complex spots over the bundle, and the radius of the largest rod that would fit at each."""
    low = np.maximum(rods[:, :2].min(axis=0) - margin, 0)
    high = np.minimum(rods[:, :2].max(axis=0) + margin, scene.pixels.shape[1::-1])
    x, y = np.meshgrid(*(np.arange(start, stop + 1, spacing) for start, stop in zip(low, high, strict=True)))
    # Among rods of one size, the nearest centre has the nearest rim.
    room = nearest_rims(rods, np.stack([x, y], axis=-1), 3 if np.ptp(rods[:, 2]) > 2 * spacing else 1)[0].min(axis=-1)
    return x + 1j * y, np.minimum(room, scene.tube.clearance(x, y)) if scene.tube else room


def _likeness(picture: Array, spots: Spots, radius: float) -> Array:
    """How much brighter than its rim a disc at each spot is, less any excess on one side only."""
    rings = spots[:, None] + np.multiply.outer([0.3, 0.65, 1.1], radius * _RING)[:, None]
    core, face, rim = pixels_at(picture, rings)
    drop = np.nan_to_num((core + face) / 2 - rim).clip(-1.5, 1.5)
    return np.asarray(drop.mean(axis=1) - 0.4 * np.abs(drop @ _RING) / len(_RING))


def _best_first(spots: Spots, radii: Array, merit: Array) -> Array:
    return np.column_stack([spots.real, spots.imag, radii])[np.argsort(-merit, kind="stable")]
