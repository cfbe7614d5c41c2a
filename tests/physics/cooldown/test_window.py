import numpy as np
import pytest

from hotleg import InputError
from hotleg.physics.cooldown.radiometry import Band
from hotleg.physics.cooldown.window import Doubts, fit_window

BAND = Band(1, 0)


def filmed(rng, target, transmission=1.0, window=293.15, shift=0):
    scene = np.full((8, 40, 40), 295.0)
    scene[:, 10:30, 10 + shift : 30 + shift] = target
    seen = transmission * BAND.signal(scene) + (1 - transmission) * BAND.signal(window)
    return BAND.temperature(seen) + rng.normal(0, 1, scene.shape)


@pytest.mark.parametrize("target", [350, 500, 1200])
def test_the_transmission_is_the_same_at_any_temperature_and_with_a_shifted_view(target):
    rng = np.random.default_rng(target)
    fit = fit_window(filmed(rng, target, 0.7, shift=2), filmed(rng, target), BAND, 293.15, Doubts())
    assert fit.transmission == pytest.approx(0.7, abs=0.002)


@pytest.mark.parametrize("doubts", [Doubts(), Doubts(window_uncertainty=0, target_uncertainty=0)])
def test_two_deviations_hold_the_truth_and_are_not_far_too_wide(doubts):
    rng, errors = np.random.default_rng(0), []
    for _ in range(100):
        through = filmed(
            rng, rng.normal(450, doubts.target_uncertainty), 0.7, rng.normal(300, doubts.window_uncertainty)
        )
        fit = fit_window(through, filmed(rng, 450), BAND, 300, doubts)
        errors.append((fit.transmission - 0.7) / fit.uncertainty)
    assert np.mean(np.abs(errors) < 2) >= 0.9
    assert np.std(errors) > 0.6


def test_swapped_recordings_and_a_cold_target_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="with the window first"):
        fit_window(filmed(rng, 500), filmed(rng, 500, 0.7), BAND, 293.15, Doubts())
    with pytest.raises(InputError, match="hotter than the window"):
        fit_window(filmed(rng, 295, 0.7), filmed(rng, 295), BAND, 293.15, Doubts())
