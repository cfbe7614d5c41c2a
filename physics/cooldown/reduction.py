"""The mean of a frame over small discs, without the pixels that are dead, hot or masked."""

import numpy as np

from ..arrays import Array
from ..compiled import compiled
from .frames import FAULT

# Nine spots spread over the unit disc, as (x, y): their median is what a sound pixel of that disc reads.
_SPOTS = np.array([[0.0, 0.0], *([0.75 * np.cos(a), 0.75 * np.sin(a)] for a in np.arange(8) * np.pi / 4)])


def core_radii(radii: Array, blur: float) -> Array:
    """The part of each rod's face that the blur leaves clear of its surroundings [pixels].

    A small rod keeps a little more, as its few pixels' noise would cost more than the blur does.

    >>> core_radii(np.array([5.0, 10.0, 25.0]), 1.0).tolist()
    [2.25, 6.5, 20.0]
    """
    small = np.minimum(radii - 2 * blur, 0.45 * radii)
    return np.asarray(np.maximum(np.minimum(radii - 3.5 * blur, 0.8 * radii), small).clip(min=1.0))


@compiled(fastmath={"reassoc"})
def disc_means(frame: Array, discs: Array, dx: float, dy: float, noise: float) -> Array:
    """The mean in each disc (x, y, radius) once moved by (dx, dy); NaN unless a third of its pixels are sound."""
    rows, columns = frame.shape
    means = np.full(len(discs), np.nan)
    work = np.empty(len(_SPOTS))
    for disc in range(len(discs)):
        x, y, radius = discs[disc, 0] + dx, discs[disc, 1] + dy, discs[disc, 2]
        usual, spread = _usual(frame, x, y, radius, work)
        leeway = FAULT * (noise + 1.5 * spread)
        low, high = max(usual - leeway, 0.0), usual + leeway
        total, count = 0.0, 0
        for row in range(max(0, int(np.ceil(y - radius))), min(rows, int(np.floor(y + radius)) + 1)):
            half = np.sqrt(max(radius**2 - (row - y) ** 2, 0.0))
            for column in range(max(0, int(np.ceil(x - half))), min(columns, int(np.floor(x + half)) + 1)):
                value = frame[row, np.uint64(column)]
                sound = (value > low) & (value <= high)
                total += value if sound else 0.0
                count += sound
        if count > max(radius - 0.5, 0.0) ** 2:
            means[disc] = total / count
    return means


@compiled()
def _usual(frame: Array, x: float, y: float, radius: float, work: Array) -> tuple[float, float]:
    """The median of a disc's sound-looking spots, and their median distance from it."""
    count = 0
    for spot in range(len(_SPOTS)):
        row, column = round(y + radius * _SPOTS[spot, 1]), round(x + radius * _SPOTS[spot, 0])
        if 0 <= row < frame.shape[0] and 0 <= column < frame.shape[1] and 0 < frame[row, column] < np.inf:
            work[count] = frame[row, column]
            count += 1
    usual = _middle(work, count)
    for spot in range(count):
        work[spot] = abs(work[spot] - usual)
    return usual, _middle(work, count)


@compiled()
def _middle(values: Array, count: int) -> float:
    """The median of the first few values, by a sort that has no branches to mispredict."""
    for end in range(1, count):
        for at in range(end, 0, -1):
            values[at - 1], values[at] = min(values[at - 1], values[at]), max(values[at - 1], values[at])
    return float(values[(count - 1) // 2]) if count else np.nan
