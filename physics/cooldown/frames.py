"""Small operations on frames: their noise, their faulty pixels, their shift."""

import numpy as np

from ..arrays import Array, Mask

FAULT = 5.0  # a pixel this many deviations from its neighbours is faulty
_DEVIATIONS_PER_MAD = 1.4826
_QUIETEST = 1e-4  # of the frame's range: what stands for noise in a picture that has none


def noise_level(frame: Array) -> float:
    """One deviation of a pixel's noise, in the warmer part of the frame; NaN if the frame is blank.

    Cold surroundings are left out because a camera's noise in kelvin is larger there.

    >>> round(noise_level(np.random.default_rng(0).normal(900.0, 3.0, (400, 400))))
    3
    """
    rows = frame[:: max(1, len(frame) // 32)].astype(np.float64)
    rows[~np.isfinite(rows)] = np.nan
    left, middle, right = rows[:, :-2], rows[:, 1:-1], rows[:, 2:]
    level, roughness = (left + middle + right) / 3, np.abs(left - 2 * middle + right) / np.sqrt(6)
    level, roughness = level[np.isfinite(level)], roughness[np.isfinite(level)]
    if level.size == 0 or np.ptp(level) == 0:
        return np.nan
    coldest, hottest = np.quantile(level, [0.01, 0.99])
    warm = level >= min(level.mean(), hottest)
    quietest = _QUIETEST * (hottest - coldest or np.ptp(level))
    return float(max(_DEVIATIONS_PER_MAD * np.median(roughness[warm]), quietest))


def constant_pixels(frames: Array) -> Mask:
    """Pixels that read the same in all these frames, if there are frames enough to tell and such pixels are rare."""
    stuck = np.logical_and.reduce([frame == frames[0] for frame in frames])
    return np.asarray(stuck & (len(frames) >= 4 and stuck.mean() < 0.03))


def repaired(frame: Array, noise: float) -> Array:
    """A copy with dead, hot and masked pixels replaced by their neighbours' median. Wide holes stay NaN."""
    padded = np.pad(frame.astype(np.float32), 1, mode="reflect")
    padded[np.isinf(padded)] = np.nan
    picture = padded[1:-1, 1:-1]
    ordinary = np.ones(picture.shape, dtype=bool)
    for before, after in (padded[:-2, 1:-1], padded[2:, 1:-1]), (padded[1:-1, :-2], padded[1:-1, 2:]):
        ordinary &= picture <= np.maximum(before, after) + FAULT * noise
        ordinary &= picture >= np.minimum(before, after) - FAULT * noise
    rows, columns = np.divmod(np.flatnonzero(~ordinary | (picture == 0)), picture.shape[1])
    around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))[rows, columns].reshape(-1, 9)
    typical = row_medians(np.where(around == 0, np.nan, around))
    spread = row_medians(np.abs(around - typical[:, None]))
    sound = (np.abs(around[:, 4] - typical) <= FAULT * (noise + spread)) & (around[:, 4] != 0)
    picture[rows[~sound], columns[~sound]] = typical[~sound]
    return np.ascontiguousarray(picture)


def moved(picture: Array, shift: Array) -> Array:
    """The picture as it was before the scene moved by `shift` (x, y) [pixels]; NaN where that lay out of view."""
    (column, right), (row, down) = (divmod(float(distance), 1) for distance in shift)
    margin = int(np.abs(shift).max()) + 2
    padded = np.pad(np.pad(picture, 1, mode="edge"), margin - 1, constant_values=np.nan)
    window = padded[margin + int(row) :, margin + int(column) :][: picture.shape[0] + 1, : picture.shape[1] + 1]
    window = window[:-1] + down * (window[1:] - window[:-1])
    return window[:, :-1] + right * (window[:, 1:] - window[:, :-1])


def row_medians(rows: Array) -> Array:
    """Each row's median without its NaNs, many times faster than `np.nanmedian` on short rows."""
    known = np.isfinite(rows).sum(axis=1, keepdims=True)
    return np.take_along_axis(np.sort(rows, axis=1), known // 2, axis=1)[:, 0]
