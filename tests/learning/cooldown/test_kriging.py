import numpy as np
import pytest
from scipy.stats import norm

from hotleg.learning.cooldown.covariance import Covariance, describe_places
from hotleg.learning.cooldown.gaps import noise
from hotleg.learning.cooldown.hottest import hottest_body
from hotleg.learning.cooldown.kriging import Kriging

RNG = np.random.default_rng


def random_fields(times, bodies=60, seed=0):
    """Independent draws from a Gaussian process that is not of the fitted family."""
    rng = RNG(seed)
    points = rng.random((bodies, 2))
    matrix = np.exp(-(np.linalg.norm(points[:, None] - points, axis=2) ** 1.5) / 0.3)
    return points, 500 + 10 * rng.standard_normal((times, bodies)) @ np.linalg.cholesky(matrix).T


def filled(points, values):
    time = np.arange(float(len(values)))
    return Kriging.fit(time, values, describe_places(points)).fill(time, values)


def test_the_mean_is_ordinary_kriging():
    points, values = random_fields(5)
    values[:, 30:] = np.nan
    model = Kriging.fit(np.arange(5.0), values, describe_places(points))
    matrix = model.covariance.between(np.arange(60), np.arange(60))
    bordered = np.block([[matrix[:30, :30], np.ones((30, 1))], [np.ones((1, 30)), np.zeros((1, 1))]])
    weights = np.linalg.solve(bordered, np.vstack([matrix[:30, 30:], np.ones(30)]))[:30]
    np.testing.assert_allclose(model.fill(np.arange(5.0), values).mean[:, 30:], values[:, :30] @ weights, atol=0.01)
    np.testing.assert_allclose(model.covariance.variance(np.arange(60)), np.diag(matrix))


def test_the_band_is_calibrated():
    points, truth = random_fields(200)
    hidden = np.arange(60) >= 30
    mean, variance = filled(points, np.where(hidden, np.nan, truth))
    assert 0.88 < np.mean((np.abs(mean - truth) < 1.96 * np.sqrt(variance))[:, hidden]) < 0.99


def test_the_band_widens_away_from_the_sensors():
    points, truth = random_fields(200)
    hidden = points[:, 0] > 0.55
    variance = filled(points, np.where(hidden, np.nan, truth)).variance
    distance = np.linalg.norm(points[hidden, None] - points[~hidden], axis=2).min(axis=1)
    assert np.corrcoef(distance, np.sqrt(variance[:, hidden]).mean(axis=0))[0, 1] > 0.8


def test_an_offset_is_remembered_as_far_as_the_sensors_show_that_it_lasts():
    points, (first, second) = random_fields(2)
    values = np.array([first, 500 + 3 * (first - 500), second])
    truth, values[1:, 40:] = values.copy(), np.nan
    mean, variance = filled(points, values)
    forgetful = filled(points, values[2:]).mean[0]
    assert np.abs(mean - truth)[1].max() < 0.1
    assert np.abs(mean[2] - truth[2]).mean() < 1.2 * np.abs(forgetful - truth[2]).mean()
    assert (variance[2, 40:] > 100 * variance[1, 40:]).all()


def test_a_silence_is_bridged_with_a_band_that_peaks_in_its_middle():
    truth = 900 - np.outer(np.arange(60.0), [1, 1.1, 1.2, 1.3])
    values = truth.copy()
    values[20:41] = np.nan
    mean, variance = filled(RNG(0).random((4, 2)), values)
    np.testing.assert_allclose(mean, truth)
    assert variance[:, 0].argmax() == 30


def test_the_fit_finds_which_direction_matters():
    points = RNG(0).random((50, 3))
    snapshots = np.sin(np.outer([4, 6, 8], points[:, 0]) + np.arange(3)[:, None]) * 50
    x, y, z = np.exp(Covariance.fit(describe_places(points), np.arange(50), snapshots).logarithms[:3])
    assert min(y, z) > 5 * x


def test_noise_is_told_from_a_steep_trend_on_uneven_steps():
    time = np.cumsum(RNG(0).uniform(0.1, 10, 800))
    record = 900 * np.exp(-time / 800)[:, None] + RNG(1).normal(0, [0.1, 2], (800, 2))
    assert noise(time, record) == pytest.approx([0.1, 2], rel=0.12)


def test_the_hottest_band_allows_for_many_contenders():
    hottest = hottest_body(np.full((1, 100), 800.0), np.full((1, 100), 5.0))
    assert hottest.high == pytest.approx(800 + 5 * norm.ppf(0.975 ** (1 / 100)), abs=1e-3)
    assert hottest.low == pytest.approx(800 - 5 * 1.96, abs=1e-3)
