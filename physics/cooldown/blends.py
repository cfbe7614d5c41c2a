"""Weights that blend a scene's pictures into one in which every rod stands out alike.

As a bundle cools, the differences between its rods come to dwarf their contrast with the gaps. But the two change
differently with time, so Fisher's discriminant can cancel the first and keep the second.
"""

import numpy as np

from ..arrays import Array
from .discs import Discs
from .spots import neighbour_gaps, pixels_at, ring, spots_on


def rough_blend(pixels: Array, noise: float, circles: Array) -> Array:
    """Unit weights from rough circles: from the steps across their rims, whatever lies outside."""
    inside, outside = (pixels_at(pixels, spots_on(circles, reach * ring(24))) for reach in (0.6, 1.3))
    steps = _tamed((inside - outside).reshape(-1, pixels.shape[-1]), noise)
    return _discriminant(steps.mean(axis=0), steps, noise)


def fine_blend(pixels: Array, noise: float, rods: Discs) -> Array:
    """Weights from fitted rods, scaled so that the median rod's contrast with the gaps is 1."""
    levels = pixels_at(pixels, spots_on(rods.circles, 0.35 * ring(8))).mean(axis=1)
    _, nearest = neighbour_gaps(rods.circles, 3)
    differences = _tamed((levels[:, None] - levels[nearest]).reshape(-1, pixels.shape[-1]), noise)
    contrast = _tamed(rods.contrast, noise)
    blend = _discriminant(contrast.mean(axis=0), np.concatenate([differences, contrast]), noise / 2)
    return blend / (float(np.median(rods.contrast @ blend)) or 1.0)


def _tamed(rows: Array, noise: float) -> Array:
    """The rows with the longest cut down to size, so that the wall's steps don't swamp the rods'."""
    rows = np.nan_to_num(rows.astype(float))
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths / (np.median(lengths) + noise), 1))


def _discriminant(wanted: Array, unwanted: Array, noise: float) -> Array:
    blend = np.linalg.solve(unwanted.T @ unwanted / len(unwanted) + noise**2 * np.eye(len(wanted)), wanted)
    return np.asarray(blend / np.linalg.norm(blend), dtype=np.float32)
