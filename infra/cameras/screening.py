"""Which frames of a clip can be trusted, and when each was taken."""

import warnings
from bisect import bisect_left
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...physics.arrays import Array, Integers, Mask
from .clips import Clip, DamagedFrame, Readings

MAX_MISTIMED = 0.1  # of the frames; with more, it is the clock that is wrong


class RecordingWarning(UserWarning):
    """Part of a recording was lost or left out."""


def read_intact(clip: Clip, numbers: Integers) -> tuple[Readings, dict[int, str]]:
    """Frames, with those that cannot be decoded blanked, and the fault of each of those by its number."""
    try:
        return clip.read(numbers), {}
    except DamagedFrame as fault:
        if len(numbers) == 1:
            blank = np.nan if clip.dtype.kind == "f" else np.iinfo(clip.dtype).min
            return np.full((1, *clip.shape), blank, clip.dtype), {int(numbers[0]): str(fault)}
    singles = [read_intact(clip, number[None]) for number in numbers]
    faults = {number: fault for _, found in singles for number, fault in found.items()}
    return np.concatenate([frame for frame, _ in singles]), faults


def repeats(clip: Clip) -> Mask:
    """Frames that are exact copies of the one before, as while a shutter is closed. Noise makes live frames differ.

    A blank or flooded frame is masked in its place instead, and a file of one picture throughout is a still.
    """
    repeated = np.zeros(clip.frames, bool)
    for number in np.flatnonzero(np.diff(clip.glimpses()) == 0):
        before, frame = read_intact(clip, np.array([number, number + 1]))[0]
        varied = np.fmax.reduce(frame, axis=None) > np.fmin.reduce(frame, axis=None)
        repeated[number + 1] = varied and before.tobytes() == frame.tobytes()
    return repeated & ~repeated[1:].all()


def timeline(path: Path, clip: Clip, numbers: Integers, frame_rate: float | None) -> tuple[Integers, Array]:
    """Those of the frames whose times are in order, and their times [s]."""
    if frame_rate:
        return numbers, clip.slot_numbers[numbers] / frame_rate
    if clip.frames == 1:
        return numbers, np.zeros(1)
    remedy = "Give `frame_rate` (--frame-rate) in Hz."
    if clip.time is None:
        raise InputError(f"{path} does not say when its frames were taken. {remedy}")
    rising = numbers[_longest_rise(clip.time[numbers])]
    lost = len(numbers) - len(rising)
    if lost > max(1, MAX_MISTIMED * len(numbers)) or (lost and len(rising) < 2):
        raise InputError(f"The times of {lost:,} of the {len(numbers):,} frames of {path} do not rise. {remedy}")
    return rising, np.round(clip.time[rising] - clip.time[rising[0]], 6)


def warn(message: str) -> None:
    warnings.warn(message, RecordingWarning, stacklevel=3)


def _longest_rise(time: Array) -> Integers:
    """Positions of the longest strictly rising subsequence, so that one wild time costs one frame."""
    if (np.diff(time) > 0).all() and np.isfinite(time).all():
        return np.arange(len(time))
    ends: list[int] = []  # of the best run of each length
    previous = {}
    for position in np.flatnonzero(np.isfinite(time)).tolist():
        length = bisect_left(ends, time[position], key=time.__getitem__)
        if length == len(ends) or time[position] < time[ends[length]]:
            previous[position] = ends[length - 1] if length else -1
            ends[length : length + 1] = [position]
    run, position = [], ends[-1] if ends else -1
    while position >= 0:
        run.append(position)
        position = previous[position]
    return np.array(run[::-1], dtype=int)
