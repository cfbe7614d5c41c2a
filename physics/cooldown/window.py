"""A window's transmission, from one hot target filmed through it and without it (cooldown paper, Section 2)."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field
from scipy.ndimage import binary_erosion, uniform_filter

from ...errors import InputError
from ..arrays import Array, Mask
from .adjustable import Adjustable
from .radiometry import Band, Planck

MIN_CONTRAST = 3.0  # K between the target and the window
PARTS = 8  # of the target, and of the recording, whose scatter gives the uncertainty


class Doubts(Adjustable):
    """Deviations [K] that the recordings themselves cannot show."""

    window_uncertainty: float = Field(default=2.0, ge=0, le=100, description="of the window's temperature")
    target_uncertainty: float = Field(
        default=1.0, ge=0, le=100, description="of the target's change between the recordings"
    )


USUAL_DOUBTS = Doubts()


@dataclass(frozen=True)
class WindowFit:
    transmission: float
    budget: dict[str, float]  # one deviation from each source
    target: Mask
    target_temperature: Array  # K in each frame without the window, as a black body
    by_frame: Array  # the transmission that each pair of frames gives

    @property
    def uncertainty(self) -> float:
        return float(np.linalg.norm(list(self.budget.values())))


def fit_window(
    through: Array, bare: Array, detector: Planck | Band, window_temperature: float, doubts: Doubts
) -> WindowFit:
    """Fit through = τ bare + (1 - τ) window, in radiance, to paired frames of black-body temperature [K].

    τ is a ratio of means over the target. Noise does not bias that, as it would the slope of a regression.
    """
    glow = float(detector.signal(window_temperature))
    dimmed, full = detector.signal(through) - glow, detector.signal(bare) - glow
    least = float(detector.signal(window_temperature + MIN_CONTRAST)) - glow
    target = _hot_part(dimmed.mean(axis=0), 0.0) & _hot_part(full.mean(axis=0), least)
    if target.sum() < PARTS:
        raise InputError(
            f"The recordings share no unsaturated target at least {MIN_CONTRAST:g} K hotter than the window "
            f"({window_temperature:.0f} K). Film one hot target twice, without moving the camera."
        )
    inner = binary_erosion(target, iterations=2)  # the window may shift or blur the target's edge
    target = inner if inner.sum() > target.sum() / 4 and inner.sum() >= PARTS else target
    dimmed, full = dimmed[:, target], full[:, target]
    transmission = float(dimmed.mean() / full.mean())
    level = full.mean(axis=1)
    target_temperature = detector.temperature(level + glow)
    glow_error = float(detector.signal(window_temperature + doubts.window_uncertainty)) - glow
    target_error = np.mean(detector.signal(target_temperature + doubts.target_uncertainty) - glow - level)
    budget = {
        "scatter across the target": _standard_error(dimmed.mean(axis=0), full.mean(axis=0)),
        "scatter over time": _standard_error(dimmed.mean(axis=1), full.mean(axis=1)),
        "the window's temperature": float(abs(1 - transmission) * glow_error / full.mean()),
        "the target's change between the recordings": float(transmission * target_error / full.mean()),
    }
    fit = WindowFit(transmission, budget, target, target_temperature, dimmed.mean(axis=1) / level)
    if transmission > 1 + 2 * fit.uncertainty:
        raise InputError(
            f"The target looks brighter through the window, by a factor of {transmission:.3f}. "
            "Give the recording with the window first."
        )
    return fit


def _hot_part(excess: Array, least: float) -> Mask:
    """Pixels that are never masked, and at least half as far above the window's glow as the hottest are."""
    smooth = uniform_filter(np.nan_to_num(excess), 3)
    return np.asarray(np.isfinite(excess) & (smooth > max(least, float(np.quantile(smooth, 0.999)) / 2)))


def _standard_error(dimmed: Array, full: Array) -> float:
    """Of the ratio of two means, from consecutive parts: neighbouring values are not independent."""
    parts = min(PARTS, len(full))
    if parts < 2:
        return 0.0
    residuals = dimmed - full * dimmed.mean() / full.mean()
    means = [part.mean() for part in np.array_split(residuals, parts)]
    return float(np.std(means, ddof=1) / np.sqrt(parts) / full.mean())
