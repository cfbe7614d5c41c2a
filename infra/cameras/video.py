"""A recording of any format as a lazy stack of temperatures."""

from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import xarray as xr

from ...errors import InputError
from ...physics.arrays import Array, Integers, Mask
from ...physics.cooldown.faults import clipping_level, stuck_pixels
from ...physics.cooldown.radiometry import COLDEST, HOTTEST, SETTING_UNITS, Band, Calibration
from ..files import validating
from ..stores import open_store
from .clips import Clip, Readings
from .formats import is_zarr, open_clip
from .labelled import RAW_NAMES, STACK
from .lazy import lazy_frames
from .options import AS_STORED, Overrides, calibrations_of
from .screening import read_intact, repeats, timeline, warn

SAMPLES = 20  # frames in which to look for stuck pixels and clipping
SAMPLED_PIXELS = 1 << 25
MAX_LOSSES = 20  # that are spelled out


def read_video(path: str | PathLike[str], **calibration: float | str | None) -> xr.Dataset:
    """A camera's file, a folder of frames or a Zarr stack, as a lazy `temperature(time, y, x)` in K.

    Saturated and dead pixels are NaN, and frames that a shutter froze are dropped. Whatever was lost is told in a
    warning and in the attribute `losses`. The raw counts and the calibration come as variables too.

    Keywords override what the file stores: `emissivity`, `window_transmission` and `humidity` as fractions,
    `distance` in m, and `reflected_temperature`, `air_temperature`, `window_temperature` and `saturation_temperature`
    in K. A file that lacks them needs `frame_rate` in Hz, and `scale` in K per count or the `unit` of its values.
    """
    with validating("read_video"):
        overrides = Overrides.model_validate(calibration)
    stack = stored_stack(Path(path), overrides)
    if stack is None:
        stack = Video.open(Path(path), overrides).stack()
    if losses := stack.attrs.get("losses"):
        warn(f"{path}: {losses}")
    return stack


@dataclass(frozen=True)
class Video:
    """The frames of a clip that can be trusted, each with its time and its calibration."""

    path: Path
    clip: Clip
    numbers: Integers  # each frame's place in the clip
    time: Array
    calibrations: list[Calibration]  # one for each frame; most share one
    dead: Mask
    frozen: int
    losses: list[str]

    @classmethod
    def open(cls, path: Path, overrides: Overrides) -> Self:
        path = path.absolute()  # frames are read later, perhaps from another folder
        clip = open_clip(path)
        calibrations = calibrations_of(path, clip, overrides)
        screened = clip.dead is not None
        frozen = np.zeros(clip.frames, bool) if screened else repeats(clip)
        live = np.array([number for number in calibrations if not frozen[number]], dtype=int)
        numbers, time = timeline(path, clip, live, overrides.frame_rate)
        left_out = {
            "repeat the one before, as when the shutter freezes the picture": np.flatnonzero(frozen),
            "have a damaged calibration": np.setdiff1d(np.arange(clip.frames), list(calibrations)),
            "have a time that is missing or out of order": np.setdiff1d(live, numbers),
        }
        losses = [*clip.losses, *(_dropped(frames, reason) for reason, frames in left_out.items() if frames.size)]
        if len(losses) > MAX_LOSSES:
            losses = [*losses[: MAX_LOSSES - 4], f"There are {len(losses) - MAX_LOSSES + 1:,} more.", *losses[-3:]]
        frozen_count = clip.frozen + int(frozen.sum())
        dead = np.zeros(clip.shape, bool) if clip.dead is None else clip.dead
        video = cls(path, clip, numbers, time, [calibrations[n] for n in numbers], dead, frozen_count, losses)
        return video if screened else video._inspected(scaled=overrides.scale is not None)

    def readings(self, positions: Integers) -> Readings:
        readings, faults = read_intact(self.clip, self.numbers[positions])
        for number in faults:
            warn(f"{self.path}: frame {number + 1} cannot be decoded, and is masked.")
        return readings

    def develop(self, readings: Readings, positions: Integers) -> Array:
        """The temperatures [K] of the frames at these positions, from their readings."""
        temperature, dead = np.empty(readings.shape, np.float32), np.flatnonzero(self.dead)
        for frame, reading, position in zip(temperature, readings, positions, strict=True):
            frame[:] = self.calibrations[position].temperature(reading)  # frame by frame stays in the cache
            frame.put(dead, np.nan)
        return temperature

    def temperatures(self, positions: Integers) -> Array:
        return self.develop(self.readings(positions), positions)

    @property
    def raw_name(self) -> str | None:
        """What the stack calls the readings, or None where they are just the temperatures in another unit."""
        if self.clip.dtype.kind != "f":
            return RAW_NAMES[0]
        return RAW_NAMES[1] if any(calibration.optics.layers for calibration in self._distinct()) else None

    def stack(self) -> xr.Dataset:
        shape = (len(self.numbers), *self.clip.shape)
        variables = {
            "temperature": lazy_frames(self.temperatures, shape, np.dtype(np.float32), "K"),
            "dead": xr.Variable(("y", "x"), self.dead, {"units": "1"}),
        }
        if self.raw_name:
            variables |= {self.raw_name: lazy_frames(self.readings, shape, self.clip.dtype, "1"), **self._settings()}
        return xr.Dataset(
            variables,
            coords={"time": ("time", self.time, {"units": "s"})},
            attrs={
                "source": self.path.name,
                "frozen_frames": self.frozen,
                "dead_pixels": int(self.dead.sum()),
                "losses": "\n".join(self.losses),
            },
        )

    def _distinct(self) -> list[Calibration]:
        return list({id(calibration): calibration for calibration in self.calibrations}.values())

    def _settings(self) -> dict[str, xr.Variable]:
        """Each setting as a scalar, or along time if it changes, as when the camera switches its range."""
        distinct = [calibration.settings for calibration in self._distinct()]
        variables = {}
        for name, value in distinct[0].items():
            attrs = {"units": SETTING_UNITS[name]}
            if all(settings[name] == value for settings in distinct):
                variables[name] = xr.Variable((), float(value), attrs)
            else:
                variables[name] = xr.Variable("time", [frame.settings[name] for frame in self.calibrations], attrs)
        return variables

    def _inspected(self, *, scaled: bool) -> Self:
        """With the faults that only the pictures show."""
        samples = min(SAMPLES, max(5, SAMPLED_PIXELS // self.dead.size))
        positions = np.unique(np.linspace(0, len(self.numbers) - 1, samples).round().astype(int))
        readings, faults = read_intact(self.clip, self.numbers[positions])
        if len(faults) == len(positions):
            raise InputError(f"{self.path} cannot be decoded ({next(iter(faults.values()))}). Export it again.")
        temperature = self.develop(readings, positions)
        video = self
        if isinstance(self.calibrations[0].detector, Band):  # such a file does not say where the camera saturates
            if not scaled:
                _check_plausible(self.path, temperature)
            ceiling = clipping_level(np.where(np.isnan(temperature), np.nan, readings))
            video = self._clipped_at(ceiling)
            temperature[readings >= ceiling] = np.nan
        floor = np.array([self.calibrations[position].limits.lowest_reading for position in positions])
        shown = ~np.isnan(temperature).all(axis=(1, 2))  # a blank frame says nothing of single pixels
        unlit = np.isnan(temperature).all(axis=0) & ~(readings > floor[:, None, None])[shown].all(axis=0)
        stuck = stuck_pixels(np.where(np.isnan(temperature), np.nan, readings.astype(np.float32)))
        return replace(video, dead=stuck | unlit)

    def _clipped_at(self, ceiling: float) -> Self:
        clipped = {
            id(old): replace(old, limits=replace(old.limits, highest_reading=min(ceiling, old.limits.highest_reading)))
            for old in self._distinct()
        }
        return replace(self, calibrations=[clipped[id(old)] for old in self.calibrations])


def stored_stack(path: Path, overrides: Overrides) -> xr.Dataset | None:
    """A stack that hotleg wrote, if its temperatures stand as they are."""
    with suppress(InputError):  # opening it as any other recording names the fault
        if overrides == AS_STORED and is_zarr(path) and (stack := open_store(path, STACK)).attrs.get("hotleg_kind"):
            return stack
    return None


def _dropped(numbers: Integers, reason: str) -> str:
    runs = np.split(numbers + 1, np.flatnonzero(np.diff(numbers) > 1) + 1)
    spans = [f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs[:8]] + ["…"] * (len(runs) > 8)
    return f"Dropped {len(numbers):,} frame(s) that {reason}: {', '.join(spans)}."


def _check_plausible(path: Path, temperature: Array) -> None:
    known = temperature[:, ::4, ::4][np.isfinite(temperature[:, ::4, ::4])]
    if known.size and not COLDEST <= (typical := np.median(known)) <= HOTTEST:
        raise InputError(
            f"{path} would show a scene at {typical:,.0f} K. If its values are counts, give `scale` (--scale) in K per "
            "count; if they are in another unit, give `unit` (--unit)."
        )
