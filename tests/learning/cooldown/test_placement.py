import numpy as np
import pytest
from cooldown_cases import errors, keeping, recorded, series_of

import hotleg
from hotleg.learning.cooldown.placement import place_sensors, trial_of
from hotleg.learning.cooldown.trials import visible


def test_twelve_placed_sensors_beat_the_svr_with_half_the_rods():
    truth = recorded()
    sensors = place_sensors(truth.drop_dims("time"), 12).body.values[:12]
    placed, half = visible(trial_of(truth, sensors), 0), keeping(truth, 34, opening=0)
    svr_error = np.abs(hotleg.reconstruct(half, method="svr").temperature - truth.temperature)
    assert placed.temperature.notnull().any("time").sum() == 12
    assert (
        errors(hotleg.reconstruct(placed), truth, placed)[0].mean() < svr_error.where(half.temperature.isnull()).mean()
    )


def test_the_expected_error_is_about_what_a_bed_then_gives():
    truth = recorded("pebbles", count=700, duration=30_000.0, interval=300.0)
    placement = place_sensors(truth, 40)
    sparse = visible(trial_of(truth, placement.body.values[:40]), 0)
    assert len(set(placement.body.values)) == placement.sizes["sensors"] == 80
    assert (placement.expected_error < placement.random_error).all()
    actual = errors(hotleg.reconstruct(sparse), truth, sparse)[0].mean()
    assert actual == pytest.approx(float(placement.expected_error.sel(sensors=40)), rel=0.4)


def test_sensors_spread_along_a_line():
    line = series_of([0.0], np.ones((1, 31)), np.outer(np.arange(31), [1, 0])).drop_dims("time")
    assert sorted(place_sensors(line, 3).body.values[:3] * 3 // 31) == [0, 1, 2]


@pytest.mark.parametrize("count", [0, 68])
def test_an_impossible_count_is_refused(count):
    with pytest.raises(hotleg.InputError, match="Ask for 1 to 67"):
        place_sensors(recorded(), count)
