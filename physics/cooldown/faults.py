"""Faults of a detector that its file does not declare, found in a few frames from across a recording."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter

from ..arrays import Array, Mask

NEIGHBOURHOOD = 11  # pixels across
STUCK_ODDS = 1e8  # against a sound pixel repeating itself as often by chance
MAX_STUCK = 0.02  # of the frame; more than that is a drawn picture's flat colour, not a fault
MIN_CLIPPED = 50  # pixels


def stuck_pixels(frames: Array) -> Mask:
    """Pixels that keep one reading for a run of frames while those around them change. NaN is no evidence.

    The share of its neighbours that repeat is the chance that a sound pixel does, so a quiet camera needs a longer
    run than a noisy one. Five frames are the fewest that can tell.
    """
    evidence, stuck = np.zeros(frames.shape[1:], np.float32), np.zeros(frames.shape[1:], bool)
    for before, after in pairwise(frames):
        repeated, changed = before == after, np.abs(after - before) > 0
        chance = uniform_filter((~changed).astype(np.float32), NEIGHBOURHOOD)
        evidence[repeated] -= np.log(chance[repeated])
        evidence[changed] = 0
        stuck |= evidence > np.log(STUCK_ODDS)
    return stuck if stuck.sum() <= max(1, MAX_STUCK * stuck.size) else np.zeros_like(stuck)


def clipping_level(frames: Array) -> float:
    """The reading at which a noisy picture runs into a ceiling and piles up; infinity if it never does."""
    peaks = np.fmax.reduce(frames, axis=(1, 2))
    if np.isnan(peaks).all():
        return np.inf
    ceiling = np.nanmax(peaks)
    for frame in frames[peaks == ceiling]:
        clipped, below = np.count_nonzero(frame == ceiling), frame[frame < ceiling]
        if clipped < MIN_CLIPPED or below.size < MIN_CLIPPED:
            continue
        noisy = np.mean(below[1:] != below[:-1]) > 0.5
        reached = ceiling - below.max() < 0.01 * np.ptp(below)
        if noisy and reached and clipped > 10 * np.count_nonzero(below == below.max()):
            return float(ceiling)
    return np.inf
