"""The mean of a frame over small discs, without the pixels that are dead, hot or masked."""

import math
from functools import lru_cache

import numpy as np

from ..arrays import Array, Integers, Mask
from ..compiled import compiled
from .frames import FAULT

_SPOTS = 7  # pixels spread over a disc, whose median is what a sound one reads
_STEPS = 4  # to a pixel, in which the discs follow a drift


def core_radii(radii: Array, blur: float) -> Array:
    """The part of each rod's face that the blur leaves clear of its surroundings [pixels].

    A small rod keeps a little more, as its few pixels' noise would cost more than the blur does.

    >>> core_radii(np.array([5.0, 10.0, 25.0]), 1.0).tolist()
    [2.25, 6.5, 20.0]
    """
    small = np.minimum(radii - 2 * blur, 0.45 * radii)
    return np.asarray(np.maximum(np.minimum(radii - 3.5 * blur, 0.8 * radii), small).clip(min=1.0))


class Averager:
    """Means over discs, given as rows of (x, y, radius), in frames that have moved and have `stuck` pixels."""

    def __init__(self, discs: Array, stuck: Mask, noise: float) -> None:
        self._discs, self._stuck, self._noise = discs, stuck, noise
        self._pixels = lru_cache(maxsize=16)(self._pixels_at)
        low, high = (discs[:, :2] - discs[:, 2:]).min(axis=0), (discs[:, :2] + discs[:, 2:]).max(axis=0)
        self._extent = tuple(np.clip([low, high], 0, stuck.shape[::-1]).astype(int).ravel().tolist())

    def fetch(self, frame: Array) -> Array:
        """The frame, with the discs' part in the cache: memory streams far faster than it serves scattered rows."""
        _sweep(frame, *self._extent)
        return frame

    def means(self, frame: Array, dx: float, dy: float) -> Array:
        """The mean in each disc once it has moved by (dx, dy); NaN unless most of its pixels are sound."""
        pixels, ends = self._pixels(round(dx * _STEPS), round(dy * _STEPS))
        return _sound_means(frame.reshape(-1), pixels, ends, self._discs, self._noise)

    def _pixels_at(self, right: int, down: int) -> tuple[Integers, Integers]:
        return _pixels_within(self._discs + np.array([right, down, 0]) / _STEPS, self._stuck)


@compiled()
def _pixels_within(discs: Array, stuck: Mask) -> tuple[Integers, Integers]:
    """The flat indices of the discs' pixels, one disc after another, and where each disc's end."""
    rows, columns = stuck.shape
    most = 0
    for disc in range(len(discs)):
        most += min(int(2 * discs[disc, 2] + 2) ** 2, rows * columns)
    pixels, ends, count = np.empty(most, dtype=np.uint32), np.empty(len(discs), dtype=np.int64), 0
    for disc in range(len(discs)):
        x, y, radius = discs[disc, 0], discs[disc, 1], discs[disc, 2]
        for row in range(max(0, math.ceil(y - radius)), min(rows, math.floor(y + radius) + 1)):
            half = math.sqrt(max(radius**2 - (row - y) ** 2, 0.0))
            for column in range(max(0, math.ceil(x - half)), min(columns, math.floor(x + half) + 1)):
                pixels[count] = row * columns + column
                count += not stuck[row, column]
        ends[disc] = count
    return pixels, ends


@compiled(fastmath={"reassoc"})
def _sound_means(frame: Array, pixels: Integers, ends: Integers, discs: Array, noise: float) -> Array:
    means, spots = np.empty(len(ends)), np.empty(_SPOTS)
    for disc in range(len(ends)):
        own = pixels[ends[disc - 1] if disc else 0 : ends[disc]]
        usual, spread = _usual(frame, own, spots)
        leeway = FAULT * (noise + 2 * spread) + 0.005 * usual  # a face is never quite even
        low, high = max(usual - leeway, 0.0), usual + leeway
        total, count = 0.0, 0
        for at in range(len(own)):
            value = frame[own[at]]
            sound = (value > low) & (value <= high)
            total += value if sound else 0.0
            count += sound
        means[disc] = total / count if count > 0.6 * math.pi * (discs[disc, 2] - 0.5) ** 2 else np.nan
    return means


@compiled(inline="always")
def _usual(frame: Array, pixels: Integers, spots: Array) -> tuple[float, float]:
    """The median of a few of these pixels that hold a reading, and their median distance from it."""
    count = 0
    for spot in range(_SPOTS if len(pixels) else 0):
        spots[count] = frame[pixels[(2 * spot + 1) * len(pixels) // (2 * _SPOTS)]]
        count += 0 < spots[count] < np.inf
    usual = _middle(spots, count)
    for spot in range(count):
        spots[spot] = abs(spots[spot] - usual)
    return usual, _middle(spots, count)


@compiled(fastmath=True)
def _middle(values: Array, count: int) -> float:
    """The median of the first few values, by a sort that has no branches to mispredict."""
    for end in range(1, count):
        for at in range(end, 0, -1):
            values[at - 1], values[at] = min(values[at - 1], values[at]), max(values[at - 1], values[at])
    return float(values[(count - 1) // 2]) if count else 0.0


@compiled(fastmath={"reassoc"})
def _sweep(frame: Array, left: int, top: int, right: int, bottom: int) -> float:
    """Read one pixel from each cache line of a region. The sum is returned only so that the reads take place."""
    total = 0.0
    for row in range(top, bottom):
        for column in range(left, right, 64 // frame.itemsize):
            total += frame[row, np.uint64(column)]
    return total
