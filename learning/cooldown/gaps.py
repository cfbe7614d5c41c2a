"""What a sensor's own record says, with no geometry: its neighbouring readings in time, its noise, its pace."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from ...physics.arrays import Array, Integers, Mask
from .covariance import RESOLUTION


@dataclass(frozen=True)
class Anchors:
    """For each (row, column), the rows of that column's nearest readings on either side.

    Where one side has none, or may not be looked at, both name the other side's. Where neither has, both are -1.
    """

    before: Integers
    after: Integers

    @classmethod
    def of(cls, measured: Mask, *, causal: bool) -> "Anchors":
        count = len(measured)
        rows = np.arange(count, dtype=np.int32)[:, None]
        before = np.maximum.accumulate(np.where(measured, rows, -1), axis=0)
        if causal:
            return cls(before, before)
        after = np.minimum.accumulate(np.where(measured, rows, count)[::-1], axis=0)[::-1]
        after = np.where(after == count, before, after)
        return cls(np.where(before < 0, after, before), after)

    def interpolate(self, time: Array, values: Array) -> Array:
        """Straight lines between readings, level beyond the last, and NaN where there is none."""
        first, last = np.take_along_axis(values, self.before, axis=0), np.take_along_axis(values, self.after, axis=0)
        line = first + progress(time[:, None], time[self.before], time[self.after]) * (last - first)
        return np.where(self.before < 0, np.nan, line)

    def lag(self, time: Array) -> Array:
        """Time to the nearest reading [s]."""
        return np.minimum(np.abs(time[:, None] - time[self.before]), np.abs(time[self.after] - time[:, None]))


def progress(time: Array, start: Array, end: Array) -> Array:
    """How far `time` is from `start` to `end`, as a fraction; zero where the two coincide."""
    return (time - start) / np.where(end > start, end - start, np.inf)


def bridge(time: Array, values: Array, *, causal: bool) -> Array:
    """A first guess at the gaps: each sensor keeps its offset from the level that all of them follow.

    If causal, a guess rests on the past alone, except before a sensor's first reading, where it has no past.
    """
    measured = np.isfinite(values)
    anchors = Anchors.of(measured, causal=causal)
    steps = np.diff(values if causal else anchors.interpolate(time, values), axis=0)
    counts = np.isfinite(steps) if causal else anchors.before[:-1] != anchors.after[1:]
    together = measured[1:] & measured[:-1]
    counts = np.where(together.any(axis=1, keepdims=True), together, counts)
    mean_steps = np.sum(steps, axis=1, where=counts) / counts.sum(axis=1).clip(min=1)
    level = np.concatenate([[0.0], np.cumsum(mean_steps)])[:, None]
    offsets = anchors.interpolate(time, values - level)
    first_offsets = np.take_along_axis(offsets, measured.argmax(axis=0)[None], axis=0)
    return np.where(measured, values, level + np.where(anchors.before < 0, first_offsets, offsets))


def noise(time: Array, record: Array) -> Array:
    """The deviation [K] of each sensor's white noise. One with too few readings to tell gets the others' median."""
    deviations = np.array([_noise(time[rows], column[rows]) for column in record.T for rows in [np.isfinite(column)]])
    told = deviations[np.isfinite(deviations)]
    return np.where(np.isnan(deviations), np.median(told) if told.size else 0.0, deviations).clip(min=RESOLUTION)


def _noise(time: Array, readings: Array) -> float:
    """Fourth divided differences cancel any cubic trend, however uneven the steps, and leave the noise."""
    if len(time) < 8:
        return np.nan
    step = 1 + len(time) // 1000
    times, values = (sliding_window_view(array, 5)[::step] for array in (time, readings))
    weights = 1 / np.prod(times[:, :, None] - times[:, None, :] + np.eye(5), axis=2)
    wiggles = np.abs(np.sum(weights * (values - values[:, :1]), axis=1)) / np.linalg.norm(weights, axis=1)
    # The mean of the smallest nine tenths ignores jumps and, unlike the median, survives coarse rounding.
    return float(np.sort(wiggles)[: 9 * len(wiggles) // 10].mean() / 0.657)


def stride(readings: Array) -> float:
    """The usual number of rows from one reading of a sensor to its next."""
    steps = np.diff(np.flatnonzero(np.isfinite(readings)))
    return float(np.median(steps)) if steps.size else 1.0


@dataclass(frozen=True)
class Variogram:
    """The mean squared change of the sensors over a time lag, for moments at which none of them reads."""

    lags: Array
    changes: Array

    @classmethod
    def fit(cls, time: Array, values: Array) -> "Variogram":
        lags, changes = [0.0], [0.0]
        for rows in 2 ** np.arange((len(time) - 1).bit_length()):
            squares = np.square(values[rows:] - values[:-rows])
            if np.isfinite(squares).any():
                lags.append(float(np.mean(time[rows:] - time[:-rows])))
                changes.append(float(np.nanmean(squares)))
        if len(lags) == 1:  # nothing has been seen to change yet: allow a kelvin a second
            lags, changes = [0.0, 1.0], [0.0, 1.0]
        return cls(np.array(lags), np.maximum.accumulate(changes))

    def __call__(self, lag: Array) -> Array:
        """The variance [K²] that builds up over `lag`; beyond the lags seen, it grows as under a steady trend."""
        return np.asarray(np.interp(lag, self.lags, self.changes) * np.maximum(lag / self.lags[-1], 1) ** 2)


def window_means(window: Integers, windows: int, values: Array) -> tuple[Array, Array]:
    """Each column's mean over the rows of each window, NaN where it has no value there, and its number of values."""
    member = csr_array((np.ones(len(window)), (window, np.arange(len(window)))), shape=(windows, len(window)))
    counts = member @ np.isfinite(values)
    return member @ np.nan_to_num(values) / np.where(counts > 0, counts, np.nan), counts
