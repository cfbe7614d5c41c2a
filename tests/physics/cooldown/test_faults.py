import numpy as np
import pytest

from hotleg.physics.cooldown.faults import clipping_level, stuck_pixels


def scene(frames=20, noise=8.0, fall=0.0):
    rng = np.random.default_rng(0)
    hill = 500 * np.exp(-np.sum((np.mgrid[:120, :160] - 60) ** 2, axis=0) / 2000)
    return np.rint(9000 + hill - fall * np.arange(frames)[:, None, None] + rng.normal(0, noise, (frames, 120, 160)))


@pytest.mark.parametrize("frames", [1, 2, 5, 20])
@pytest.mark.parametrize("noise", [0, 0.2, 1, 8])
def test_a_sound_camera_has_no_faults_however_quiet(frames, noise):
    assert not stuck_pixels(scene(frames, noise)).any()
    assert clipping_level(scene(frames, noise)) == np.inf


def test_stuck_pixels_clusters_columns_and_late_failures_are_found():
    frames, expected = scene(), np.zeros((120, 160), bool)
    expected[5, 5] = expected[40:43, 40:43] = expected[:, 100] = True
    frames[:, expected] = frames[0, expected]  # at believable values
    frames[10:, 80, 20], expected[80, 20] = 9000, True
    assert np.array_equal(stuck_pixels(frames), expected)


def test_flat_gaps_in_a_drawn_picture_are_not_stuck():
    frames = scene(noise=0, fall=10)
    frames[:, ::6] = 300
    assert not stuck_pixels(frames).any()


def test_a_ceiling_is_found_only_where_the_picture_runs_into_it():
    assert clipping_level(np.minimum(scene(fall=50), 9400)) == 9400
    marked = scene()
    marked[:, :10, :10] = 20_000
    assert clipping_level(marked) == np.inf
