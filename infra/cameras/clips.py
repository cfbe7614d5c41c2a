"""Frames as a file holds them: what every format is reduced to."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ...physics.arrays import Array, Integers, Mask
from ...physics.cooldown.stacks import MAX_PIXELS

MAX_FRAMES = 10_000_000
GLIMPSE = 512  # bytes of each frame that are compared to find repeats

Readings = NDArray[Any]


class DamagedFrame(Exception):
    """A frame that looked whole until it was decoded."""


@dataclass(frozen=True)
class Clip:
    """Readings that stay on disk until they are asked for."""

    frames: int
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    read: Callable[[Integers], Readings]  # by rising frame number; may raise DamagedFrame
    glimpses: Callable[[], list[int]]  # a checksum of a little of each frame: where two differ, the frames do
    time: Array | None = None  # s from any origin
    settings: Mapping[str, ArrayLike] = field(default_factory=dict)  # of the calibration: one value, or one a frame
    losses: Sequence[str] = ()
    slots: Integers | None = None  # each frame's number in the recording, where lost frames leave gaps
    dead: Mask | None = None  # known only for a stack that hotleg has screened already
    frozen: int = 0  # frames that were dropped then

    @property
    def slot_numbers(self) -> Integers:
        return np.arange(self.frames) if self.slots is None else self.slots - self.slots[0]


def check_size(path: Path, frames: int, height: int, width: int) -> None:
    if min(frames, height, width) < 1:
        raise InputError(f"{path} holds no whole frame. It may have been cut short: copy or export it again.")
    if height * width > MAX_PIXELS or frames > MAX_FRAMES:
        raise InputError(
            f"{path} declares {frames:,} frames of {width:,} × {height:,} pixels; the limits are {MAX_FRAMES:,} frames "
            f"and {MAX_PIXELS:,} pixels. Crop or split it, or, if it is damaged, export it again."
        )


def check_readings(path: Path, dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "uif" or dtype.itemsize == 1:
        raise no_temperatures(path, f"its values are of type {dtype}")


def no_temperatures(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path} holds no temperatures: {reason}. Give what the camera recorded: FLIR .seq, .csq, .fff or radiometric "
        "JPEG, text exports, a 16-bit or floating-point TIFF, NumPy, NetCDF or Zarr."
    )


def join(files: Mapping[str, Clip | InputError]) -> Clip:
    """The clips of a folder's files as one. Those that were refused, or differ from the most common, are losses."""
    clips = {name: clip for name, clip in files.items() if isinstance(clip, Clip)}
    kinds = {name: (clip.shape, clip.dtype, frozenset(clip.settings)) for name, clip in clips.items()}
    usual = Counter(kinds.values()).most_common(1)[0][0]
    parts, slots, losses, slot = [], [], [], 0
    for name, clip in files.items():
        if isinstance(clip, Clip) and kinds[name] == usual:
            parts.append(clip)
            slots.append(slot + clip.slot_numbers)
            losses += [f"{name}: {loss}" for loss in clip.losses]
            slot = slots[-1][-1]
        else:
            losses.append(f"{name} differs from the other frames in size or unit." if name in clips else str(clip))
        slot += 1
    starts = np.cumsum([0] + [part.frames for part in parts])
    times = [np.full(part.frames, np.nan) if part.time is None else part.time for part in parts]
    return Clip(
        frames=int(starts[-1]),
        shape=parts[0].shape,
        dtype=parts[0].dtype,
        read=partial(_read_parts, parts, starts),
        glimpses=partial(_glimpse_parts, parts),
        time=None if all(part.time is None for part in parts) else np.concatenate(times),
        settings={
            name: np.concatenate([np.broadcast_to(part.settings[name], part.frames) for part in parts])
            for name in parts[0].settings
        },
        losses=losses,
        slots=np.concatenate(slots),
    )


def _read_parts(parts: list[Clip], starts: Integers, numbers: Integers) -> Readings:
    owners = np.searchsorted(starts, numbers, side="right") - 1
    return np.concatenate([parts[owner].read(numbers[owners == owner] - starts[owner]) for owner in np.unique(owners)])


def _glimpse_parts(parts: list[Clip]) -> list[int]:
    return [glimpse for part in parts for glimpse in part.glimpses()]
