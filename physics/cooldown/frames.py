"""Small operations on one frame: its noise, its faulty pixels, its gradient."""

import numpy as np

from ..arrays import Array

FAULT = 5.0  # a pixel this many deviations from its neighbours is faulty
_DEVIATIONS_PER_MAD = 1.4826
_QUIETEST = 1e-4  # of the frame's range: what stands for noise in a picture that has none


def noise_level(frame: Array) -> float:
    """One deviation of a pixel's noise, in the warmer part of the frame; NaN if the frame is blank.

    Cold surroundings are left out because a camera's noise in kelvin is larger there.

    >>> round(noise_level(np.random.default_rng(0).normal(900.0, 3.0, (400, 400))))
    3
    """
    rows = frame[:: max(1, len(frame) // 64)].astype(np.float64)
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


def repaired(frame: Array, noise: float) -> Array:
    """A copy with dead, hot and masked pixels replaced by their neighbours' median. Wide holes stay NaN."""
    padded = np.pad(frame.astype(np.float32), 1, mode="reflect")
    padded[np.isinf(padded)] = np.nan
    picture = padded[1:-1, 1:-1]
    ordinary = np.ones(picture.shape, dtype=bool)
    for before, after in (padded[:-2, 1:-1], padded[2:, 1:-1]), (padded[1:-1, :-2], padded[1:-1, 2:]):
        ordinary &= picture <= np.maximum(before, after) + FAULT * noise
        ordinary &= picture >= np.minimum(before, after) - FAULT * noise
    rows, columns = np.nonzero(~ordinary | (picture == 0))
    around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))[rows, columns].reshape(-1, 9)
    typical = row_medians(np.where(around == 0, np.nan, around))
    spread = row_medians(np.abs(around - typical[:, None]))
    sound = (np.abs(around[:, 4] - typical) <= FAULT * (noise + spread)) & (around[:, 4] != 0)
    picture[rows[~sound], columns[~sound]] = typical[~sound]
    return np.ascontiguousarray(picture)


def gradient(picture: Array) -> tuple[Array, Array]:
    """Slopes along x and y by Sobel's stencil, scaled so that white noise keeps its deviation; 0 beside NaN."""
    slopes = np.zeros((2, *picture.shape), dtype=np.float32)
    across, down = picture[:, 2:] - picture[:, :-2], picture[2:] - picture[:-2]
    slopes[0, 1:-1, 1:-1] = across[:-2] + 2 * across[1:-1] + across[2:]
    slopes[1, 1:-1, 1:-1] = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    slopes *= np.float32(12**-0.5)
    slopes[:, np.isnan(slopes[0] + slopes[1])] = 0
    return slopes[0], slopes[1]


def moved(picture: Array, shift: Array) -> Array:
    """The picture as it was before the scene moved by `shift` (x, y) [pixels]; NaN where that lay out of view."""
    for axis, distance in enumerate(shift[::-1]):
        whole, part = divmod(float(distance), 1)
        source = np.arange(picture.shape[axis]) + int(whole)
        near, far = (picture.take(source + step, axis, mode="clip") for step in (0, 1))
        picture = near + np.float32(part) * (far - near)
        np.moveaxis(picture, axis, 0)[(source + part < -0.5) | (source + part > len(source) - 0.5)] = np.nan
    return picture


def row_medians(rows: Array) -> Array:
    """Each row's median without its NaNs, many times faster than `np.nanmedian` on short rows."""
    known = np.isfinite(rows).sum(axis=1, keepdims=True)
    return np.take_along_axis(np.sort(rows, axis=1), known // 2, axis=1)[:, 0]
