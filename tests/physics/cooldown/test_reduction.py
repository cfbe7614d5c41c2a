import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from hotleg.physics.cooldown.frames import moved
from hotleg.physics.cooldown.reduction import Averager

FRAME = np.random.default_rng(0).normal(900, 1, (60, 80)).clip(898, 902) + 0.5 * np.arange(80)
NONE_STUCK = np.zeros(FRAME.shape, dtype=bool)
quarters = st.integers(-20, 20).map(lambda steps: steps / 4)


@given(st.floats(20, 60), st.floats(20, 40), st.floats(1, 14), quarters, quarters)
def test_a_mean_is_scipys_over_the_same_pixels(x, y, radius, dx, dy):
    rows, columns = np.indices(FRAME.shape)
    distance = np.hypot(columns - x - dx, rows - y - dy)
    averager = Averager(np.array([[x, y, radius + 1e-6]]), NONE_STUCK, noise=1.0)
    assert averager.means(FRAME, dx, dy) == pytest.approx([ndimage.mean(FRAME, distance <= radius + 1e-6)])


@pytest.mark.parametrize(("dx", "measured"), [(-12, True), (-21, False), (-500, False), (500, False)])
def test_a_disc_that_leaves_the_frame_has_no_mean(dx, measured):
    averager = Averager(np.array([[20.0, 30.0, 10.0]]), NONE_STUCK, noise=1.0)
    assert np.isfinite(averager.means(averager.fetch(FRAME), dx, 0)) == measured


@given(quarters, quarters)
def test_moving_a_picture_back_agrees_with_scipy(dx, dy):
    expected = ndimage.shift(FRAME, (-dy, -dx), order=1)
    assert moved(FRAME, np.array([dx, dy]))[6:-6, 6:-6] == pytest.approx(expected[6:-6, 6:-6])
