"""What a user can say about a recording, in place of what its file stores or lacks."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ...errors import InputError
from ...physics.arrays import Array
from ...physics.cooldown.radiometry import Calibration
from .clips import Clip
from .units import temperature_scale

_LINEAR_ONLY = "scale", "offset", "unit", "band_start", "band_end"


class Overrides(BaseModel):
    """Temperatures are in K, the distance in m, the band in µm and the frame rate in Hz; the rest are fractions.

    A file without a calibration of its own shows `reading × scale + offset`, in `unit`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    emissivity: float | None = None
    reflected_temperature: float | None = None
    distance: float | None = None
    air_temperature: float | None = None
    humidity: float | None = None
    window_transmission: float | None = None
    window_temperature: float | None = None
    saturation_temperature: float | None = None
    scale: float | None = None
    offset: float | None = None
    unit: str | None = None
    band_start: float | None = None
    band_end: float | None = None
    frame_rate: float | None = Field(default=None, gt=0)


AS_STORED = Overrides()


def calibrations_of(path: Path, clip: Clip, overrides: Overrides) -> dict[int, Calibration]:
    """By frame number, without the frames whose stored settings are impossible. Equal calibrations are one object."""
    settings = _settings(path, clip, overrides)
    rows, row_of = np.unique(np.column_stack(list(settings.values())), axis=0, return_inverse=True)
    sound, faults = {}, []
    for index, row in enumerate(rows.tolist()):
        try:
            sound[index] = Calibration.of(dict(zip(settings, row, strict=True)))
        except InputError as fault:
            faults.append(fault)
    if not sound:
        raise InputError(f"{path}: {faults[0]}")
    return {number: sound[index] for number, index in enumerate(row_of.tolist()) if index in sound}


def _settings(path: Path, clip: Clip, overrides: Overrides) -> dict[str, Array]:
    """The calibration's settings for each frame: the user's, or else the file's."""
    given = overrides.model_dump(exclude_none=True, exclude={"frame_rate"})
    settings = dict(clip.settings)
    if "planck_b" in settings:
        if needless := [name for name in _LINEAR_ONLY if name in given]:
            raise InputError(f"{path} carries the camera's own calibration. Leave out {' and '.join(needless)}.")
    elif {"scale", "unit"} & given.keys():
        unit = temperature_scale(given.pop("unit", "K"))
        given["scale"] = given.get("scale", 1.0) * unit["scale"]
        given["offset"] = given.get("offset", 0.0) * unit["scale"] + unit["offset"]
    elif "offset" in given:
        raise InputError("An offset means nothing alone. Give its scale or unit too.")
    elif "scale" not in settings:
        raise InputError(f"{path} does not say {_question(clip, overrides)}")
    if clip.dtype.kind in "ui":  # a detector that fails, or is flooded, reads the end of its range
        limits = np.iinfo(clip.dtype)
        settings = {"lowest_reading": limits.min, "highest_reading": limits.max} | settings
    return {name: np.broadcast_to(np.asarray(value, float), clip.frames) for name, value in (settings | given).items()}


def _question(clip: Clip, overrides: Overrides) -> str:
    """Ask in one message for the scale, and for the frame rate if that is lacking too."""
    if clip.dtype.kind == "f":
        question = "what its values are. Give `unit` (--unit) as K, degC or degF, or `scale` (--scale) in K per count"
    else:
        question = "what its counts stand for. Give `scale` (--scale) in K per count, such as 0.04 or 0.1"
    untimed = clip.time is None and clip.frames > 1 and overrides.frame_rate is None
    return question + (". It holds no times either: give `frame_rate` (--frame-rate) in Hz." if untimed else ".")
