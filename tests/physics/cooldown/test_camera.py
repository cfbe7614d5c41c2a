import numpy as np
import pytest

from hotleg.physics.cooldown.camera import Camera, film, in_pixels
from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate

CLEAN = Camera(noise=0, dead_pixels=0)


@pytest.fixture(scope="module")
def truth():
    return simulate(RIGS["68-rods"].but(interval=45))


@pytest.mark.parametrize("drift", [(0, 0), (7, -4)])
def test_each_rods_centre_shows_its_temperature_wherever_the_camera_has_drifted(truth, drift):
    camera = CLEAN.but(drift_x=drift[0], drift_y=drift[1])
    rods, frames = in_pixels(truth, camera), film(truth, camera).temperature.values
    rows, columns = np.rint([rods.y.values, rods.x.values]).astype(int)
    assert frames[0, rows, columns] == pytest.approx(truth.temperature[0].values, abs=0.01)
    assert frames[-1, rows + drift[1], columns + drift[0]] == pytest.approx(truth.temperature[-1].values, abs=0.01)


def test_a_frame_is_the_same_in_any_range(truth):
    camera = Camera(drift_x=3.3)
    assert film(truth, camera, slice(4, 7), seed=2).identical(film(truth, camera, seed=2).isel(time=slice(4, 7)))


def test_noise_dead_pixels_and_gaps_are_as_asked(truth):
    def frame(**changes):
        return film(truth, CLEAN.but(**changes), slice(1)).temperature.values

    assert np.std(frame(noise=3) - frame()) == pytest.approx(3, rel=0.02)
    assert np.isnan(frame(dead_pixels=9)).sum() == (frame(dead_pixels=9, dead_reading=5) == 5).sum() == 9
    assert (frame(gap_contrast=13) - frame(gap_contrast=0)).max() == pytest.approx(13, abs=0.01)
