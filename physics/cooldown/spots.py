"""Spots in a picture as complex numbers x + iy, and circles as rows that start with (x, y, radius)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ..arrays import Array, Integers

Spots = NDArray[np.complexfloating[Any, Any]]


def ring(count: int) -> Spots:
    """Spots evenly round the unit circle."""
    return np.exp(2j * np.pi * np.arange(count) / count)


def sunflower(count: int) -> Spots:
    """Spots on the unit circle, a golden angle apart: at radii that grow with the root, they cover a disc evenly."""
    return np.asarray(np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(count)))


def spots_on(circles: Array, pattern: Spots) -> Spots:
    """A pattern about the unit circle, moved and scaled onto each circle: (circle, spot)."""
    return np.asarray(circles[:, :1] + 1j * circles[:, 1:2] + circles[:, 2:3] * pattern)


def pixels_at(picture: Array, spots: Spots) -> Array:
    """The pixels nearest to the spots, or those at the picture's border."""
    height, width = picture.shape[:2]
    rows, columns = (spots.imag + 0.5).astype(np.intp), (spots.real + 0.5).astype(np.intp)
    flat = np.ravel_multi_index((rows, columns), (height, width), mode="clip")
    return picture.reshape(height * width, *picture.shape[2:]).take(flat, axis=0)


def nearest_rims(circles: Array, points: Array, count: int) -> tuple[Array, Integers]:
    """The `count` circles whose centres are nearest to each point (x, y): how far off their rims are, and which."""
    ranks = np.arange(1, min(count, len(circles)) + 1)
    distance, nearest = map(np.asarray, KDTree(circles[:, :2]).query(points, k=ranks))
    return distance - circles[nearest, 2], nearest


def neighbour_gaps(circles: Array, count: int) -> tuple[Array, Integers]:
    """The gaps between each circle and its `count` nearest neighbours, and which those are."""
    rims, nearest = nearest_rims(circles, circles[:, :2], count + 1)
    return rims[:, 1:] - circles[:, 2:3], nearest[:, 1:]
