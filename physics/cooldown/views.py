"""A few frames from across a recording, repaired and aligned: what the rod finder looks at."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ..arrays import Array, Integers, Mask
from .circles import orientations
from .frames import constant_pixels, moved, noise_level, repaired
from .tracking import Landmarks

VIEWS = 12


@dataclass(frozen=True)
class Views:
    """Pictures of one scene at different times, all moved to where it lay in the earliest of them."""

    pictures: list[Array]
    frames: Integers  # each picture's place in the recording
    shifts: Array  # (x, y) [pixels] by which the scene had moved in each
    noise: float
    edges: Array  # the pictures' `orientations`
    stuck: Mask  # the camera's pixels that never change


def frames_to_view(count: int) -> Integers:
    """Frames spaced evenly in the logarithm of time: a cooldown changes fastest at first, and few chunks are read.

    >>> frames_to_view(2000).tolist()
    [0, 1, 3, 7, 15, 31, 62, 125, 251, 501, 1001, 1999]
    """
    spaced = np.rint(np.geomspace(1, count, min(VIEWS, count))).astype(int) - 1
    return np.asarray(np.maximum(spaced, np.arange(len(spaced))))


def align(frames: Array, numbers: Integers) -> Views:
    """Views from these frames of a recording, less any that are blank or show something else."""
    noises = np.array([noise_level(frame) for frame in frames])
    if np.isnan(noises).all():
        raise InputError("The frames are blank or fully masked, so they show no rods. Check the recording's range.")
    noise = float(np.nanmedian(noises))
    frames = frames[np.isfinite(noises)]
    stuck = constant_pixels(frames)
    pictures = [repaired(np.where(stuck, np.nan, frame), noise) for frame in frames]
    _fill_saturated(pictures)
    richest = [max(pictures, key=lambda picture: _detail(picture, noise))]
    landmarks = replace(Landmarks.on(richest, orientations(richest, noise)), ceiling=np.inf)  # repaired already
    shifts = np.array([shift for _, shift in landmarks.follow(pictures, np.zeros(2))])
    if np.isnan(shifts).all():  # no edges to follow: take the camera to be still
        shifts[:] = 0
    seen = np.flatnonzero(np.isfinite(shifts[:, 0]))
    shifts = shifts[seen] - shifts[seen[0]]
    pictures = [moved(pictures[view], shift) for view, shift in zip(seen, shifts, strict=True)]
    return Views(pictures, numbers[np.isfinite(noises)][seen], shifts, noise, orientations(pictures, noise), stuck)


def _fill_saturated(pictures: list[Array]) -> None:
    """Give each picture's highest reading to the pixels that are masked in it but not in all: they were too hot."""
    masks = [np.isnan(picture) for picture in pictures]
    always = np.logical_and.reduce(masks)
    for picture, masked in zip(pictures, masks, strict=True):
        if (at_times := masked & ~always).any():
            picture[at_times] = np.fmax.reduce(picture, axis=None)


def _detail(picture: Array, noise: float) -> int:
    """Roughly how many pixels lie on an edge."""
    return int(np.count_nonzero(np.abs(picture[::4, 3:] - picture[::4, :-3]) > 4 * noise))
