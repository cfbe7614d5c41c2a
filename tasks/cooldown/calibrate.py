"""Finding a window's transmission from two recordings."""

import json
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...infra.cameras.options import Overrides
from ...infra.cameras.video import Video
from ...infra.cooldown.window_report import window_report
from ...infra.files import replacing
from ...infra.report import Report
from ...physics.arrays import Array
from ...physics.cooldown.radiometry import COLDEST, HOTTEST
from ...physics.cooldown.window import Doubts, fit_window

RESULT, FORMAT_VERSION = "window.json", 1
MAX_PAIRS, MAX_PIXELS = 32, 1 << 23


def open_pair(with_window: Path, without_window: Path, overrides: Overrides) -> tuple[Video, Video]:
    """Both recordings, uncorrected: whatever they store of the window must not be applied to them."""
    # Frames are paired by their order, so their times do not matter.
    plain = overrides.model_copy(update={"emissivity": 1, "distance": 0, "window_transmission": 1, "frame_rate": 1})
    through, bare = Video.open(with_window, plain), Video.open(without_window, plain)
    if through.clip.shape != bare.clip.shape:
        raise InputError(f"{with_window} and {without_window} differ in their frames' size. Film both with one camera.")
    if not COLDEST <= (temperature := through.calibrations[0].optics.window_temperature) <= HOTTEST:
        raise InputError(f"The window cannot be at {temperature:g} K. Give --window-temperature in kelvin.")
    return through, bare


def calibrate_window(
    with_window: Path, without_window: Path, overrides: Overrides, doubts: Doubts, out: Path
) -> Report:
    """Write the transmission, and return the report."""
    through, bare = open_pair(with_window, without_window, overrides)
    dimmed, full = _paired_frames(through, bare)
    calibration = through.calibrations[0]
    window_temperature = calibration.optics.window_temperature
    fit = fit_window(dimmed, full, calibration.detector, window_temperature, doubts)
    result = {
        "format_version": FORMAT_VERSION,
        "window_transmission": fit.transmission,
        "uncertainty": fit.uncertainty,
        "window_temperature": window_temperature,
    }
    with replacing(out / RESULT) as temporary:
        temporary.write_text(json.dumps(result, indent=1), encoding="utf-8")
    return window_report(fit, window_temperature, full[0])


def _paired_frames(through: Video, bare: Video) -> tuple[Array, Array]:
    """Frames from the same stages of both recordings, without the pairs in which one is blank."""
    pairs = min(MAX_PAIRS, len(through.time), len(bare.time), max(1, MAX_PIXELS // through.dead.size))
    dimmed, full = (
        video.temperatures(np.linspace(0, len(video.time) - 1, pairs).round().astype(int)) for video in (through, bare)
    )
    usable = np.isfinite(dimmed + full).any(axis=(1, 2))
    if not usable.any():
        raise InputError("Every frame is saturated or blank. Film a cooler target, or use a higher range.")
    return dimmed[usable], full[usable]
