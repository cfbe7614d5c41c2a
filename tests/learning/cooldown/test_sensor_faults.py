import numpy as np
import pytest
from cooldown_cases import recorded

from hotleg.infra.cooldown.loggers import load_series
from hotleg.learning.cooldown.faults import drift_onsets, glitches, stuck_readings

TIME = np.arange(450.0)


@pytest.fixture
def readings():
    return recorded().temperature.values[:, :34]


@pytest.mark.parametrize(
    ("error", "onset"),
    [(0.1 * TIME, 0), (-0.08 * (TIME - 250).clip(min=0), 250), (20.0 * (TIME >= 180), 180), (2e-4 * TIME**2, 0)],
    ids=["from the start", "downward", "step", "growing"],
)
def test_a_drift_is_found_no_later_than_it_matters(readings, error, onset):
    readings[:, 5] += error
    onsets = drift_onsets(TIME, readings)
    assert np.flatnonzero(np.isfinite(onsets)).tolist() == [5]
    assert onsets[5] >= onset - 70
    assert np.abs(error[: int(onsets[5]) + 1]).max() < 3


def test_sensors_that_drift_alike_do_not_hide_each_other(readings):
    readings[:, [3, 9, 20]] += np.outer((TIME - 100).clip(min=0), [0.15, 0.15, -0.2])
    assert np.flatnonzero(np.isfinite(drift_onsets(TIME, readings))).tolist() == [3, 9, 20]


def test_a_glitch_is_told_from_a_jump(readings):
    readings[200, 5] = 2500
    readings[300:, 6] += 200
    assert np.argwhere(glitches(TIME, readings)).tolist() == [[200, 5]]


def test_a_sensor_that_freezes_but_keeps_its_noise_is_found(readings):
    readings[200:, 5] = readings[200, 5] + np.random.default_rng(0).normal(0, 0.3, 250)
    assert np.flatnonzero(np.isfinite(drift_onsets(TIME, readings))).tolist() == [5]


def test_a_stuck_stretch_is_marked_whole_or_as_soon_as_it_is_plain(readings):
    readings[100:200, 5] = readings[100, 5]
    assert np.argwhere(stuck_readings(readings, causal=False)).tolist() == [[row, 5] for row in range(101, 200)]
    live = np.flatnonzero(stuck_readings(readings, causal=True)[:, 5])
    assert 105 < live[0] < 115
    assert live.tolist() == list(range(live[0], 200))


@pytest.mark.parametrize("logger", ["fine", "whole kelvins", "holding", "frozen", "dropping out"])
def test_sound_sensors_are_left_alone(readings, logger):
    match logger:
        case "whole kelvins":
            readings = readings.round()
        case "holding":
            readings[:, 3] = readings[np.arange(450) // 15 * 15, 3]
        case "frozen":
            readings[100:150] = readings[100]
        case "dropping out":
            readings[100:300, :6] = np.nan
    assert not stuck_readings(readings, causal=False).any()
    assert np.isinf(drift_onsets(TIME, readings)).all()


@pytest.mark.parametrize("name", ["nist_nrc_test03", "molene"])
def test_real_sensors_are_left_alone(shared_data, name):
    series = load_series(shared_data / "sensors" / f"{name}_K.csv", shared_data / "sensors" / f"{name}_positions.csv")
    assert not stuck_readings(series.temperature.values, causal=False).any()
    assert not glitches(series.time.values, series.temperature.values).any()
    assert np.isinf(drift_onsets(series.time.values, series.temperature.values)).all()
