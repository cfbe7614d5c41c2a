import numpy as np
import pytest
import xarray as xr

from hotleg.learning.cooldown import scoring
from hotleg.learning.cooldown.baselines import inverse_distance, mean_of_sensors
from hotleg.learning.cooldown.trials import fold_count, hidden, hiding, plan_trial, visible


def in_a_row(temperature, x=None):
    times, rods = np.shape(temperature)
    coordinates = {"time": np.arange(times), "x": ("rod", x or np.arange(rods)), "y": ("rod", np.zeros(rods))}
    return xr.Dataset({"temperature": (("time", "rod"), np.array(temperature, dtype=float))}, coordinates)


def test_the_baselines_by_hand():
    series = in_a_row([[300, np.nan, 470], [300, np.nan, np.nan]], x=[0, 1, 3])
    np.testing.assert_allclose(mean_of_sensors(series), [[300, 385, 470], [300, 300, 300]])
    np.testing.assert_allclose(inverse_distance(series), [[300, 310, 470], [300, 300, 300]])


def test_a_fully_measured_series_gets_the_papers_trial():
    trial = plan_trial(in_a_row(np.full((450, 68), 900)))
    assert fold_count(trial) == 1
    assert visible(trial, 0).temperature.notnull().sum("rod").values.tolist() == [68] * 30 + [34] * 420


@pytest.mark.parametrize("opening", [0, 10])
def test_otherwise_each_sensor_is_hidden_once_for_as_long_as_the_bodies_to_predict(opening):
    temperature = np.full((100, 20), 900.0)
    temperature[opening:, 9:] = np.nan
    trial = plan_trial(in_a_row(temperature))
    expected = np.outer(np.arange(100) >= opening, np.arange(20) < 9)
    np.testing.assert_array_equal(sum(hidden(trial, fold) for fold in range(fold_count(trial))), expected)


def test_a_long_recording_is_thinned_and_two_sensors_make_no_trial():
    assert plan_trial(in_a_row(np.full((6000, 4), 900))).sizes["time"] == 600
    assert plan_trial(in_a_row(np.full((1000, 200), 900))).sizes["time"] == 100
    assert fold_count(plan_trial(in_a_row(np.full((5, 2), 900)))) == 0


def test_scores_count_only_the_hidden_cells():
    trial = hiding(in_a_row([[100, 700, 100], [500, 400, 500], [230, 200, 230]]), np.array([1]), opening=1)
    attempts = {scoring.MEAN: [scoring.attempt(trial, 0, scoring.MEAN, {})], "Banded": [[[410, 210], [6, 5]]]}
    table = scoring.scores(scoring.with_attempts(trial, attempts))
    np.testing.assert_allclose(table, [[65, 100, 20, 25, np.nan], [10, 10, 3.75, 5, 50]])
