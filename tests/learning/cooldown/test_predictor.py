import numpy as np
import pytest
import xarray as xr
from cooldown_cases import errors, keeping, recorded, series_of
from hypothesis import given, settings
from hypothesis import strategies as st

import hotleg
from hotleg.infra.cooldown.loggers import load_series
from hotleg.learning.cooldown.baselines import inverse_distance


def baseline_error(truth, sparse):
    return np.nanmean(np.abs(inverse_distance(sparse) - truth.temperature.values)[sparse.temperature.isnull().values])


@pytest.fixture(scope="module")
def small():
    truth = recorded(count=20, duration=200.0)
    sparse = keeping(truth, 12)
    return truth, sparse, hotleg.reconstruct(sparse)


def test_independent_bundles_are_within_the_targets(shared_data):
    figures = []
    for number in (1, 2):
        log = shared_data / "bundles" / f"bundle{number}.csv"
        truth = load_series(log, log.with_stem(f"{log.stem}_positions"))
        sparse = keeping(truth, 34, seed=number)
        result = hotleg.reconstruct(sparse)
        error, coverage = errors(result, truth, sparse)
        relative = error / truth.temperature.values[sparse.temperature.isnull().values]
        figures.append([relative.mean(), relative.max(), coverage])
        assert not result.fault.any()
    mean, worst, coverage = np.mean(figures, axis=0)
    assert mean < 0.005
    assert worst < 0.03
    assert 0.85 < coverage < 0.995


def test_the_real_fire_beats_inverse_distance_without_the_network(shared_data):
    log = shared_data / "sensors" / "nist_nrc_test03_K.csv"
    truth = load_series(log, log.with_name("nist_nrc_test03_positions.csv"))
    ours = theirs = 0
    for seed in range(3):
        sparse = keeping(truth, 35, opening=0, seed=seed)
        result = hotleg.reconstruct(sparse)
        ours, theirs = ours + errors(result, truth, sparse)[0].mean(), theirs + baseline_error(truth, sparse)
        assert result.attrs["network_share"] == 0
        assert not result.fault.any()
    assert ours < 0.7 * theirs


def test_gaps_are_filled_and_readings_kept(small):
    truth, sparse, result = small
    xr.testing.assert_equal(result.temperature.where(sparse.temperature.notnull()), sparse.temperature)
    assert errors(result, truth, sparse)[0].mean() < 0.2 * baseline_error(truth, sparse)
    assert result.attrs["network_share"] > 0.7
    assert all("units" in variable.attrs for variable in result.variables.values())
    assert sparse.temperature.isnull().any()


def test_the_hottest_band_holds_the_hottest_body(small):
    truth, _, result = small
    hottest = truth.temperature.max("rod")
    assert ((result.hottest_low <= hottest) & (hottest <= result.hottest_high)).mean() > 0.9
    assert (result.hottest_high - result.hottest_low).max() < 15
    np.testing.assert_array_equal(result.temperature.isel(rod=result.hottest_rod), result.hottest)


def test_length_units_and_origins_change_nothing(small):
    _, sparse, result = small
    moved = sparse.assign_coords(x=sparse.x * 1e3 + 500, y=sparse.y * 1e3 - 70, time=sparse.time + 1.7e9)
    other = hotleg.reconstruct(moved.assign(radius=moved.radius * 1e3))
    np.testing.assert_allclose(other.temperature, result.temperature, atol=0.3)


@pytest.mark.parametrize("hardship", ["no opening", "no radii", "uneven steps", "dropouts", "scanning", "late start"])
def test_hard_records_still_beat_inverse_distance(small, hardship):
    truth, sparse, _ = small
    rng = np.random.default_rng(0)
    match hardship:
        case "no opening":
            sparse = keeping(truth, 12, opening=0)
        case "no radii":
            sparse = sparse.drop_vars("radius")
        case "uneven steps":
            rows = np.sort(rng.permutation(200)[:70])
            truth, sparse = truth.isel(time=rows), sparse.isel(time=rows)
        case "dropouts":
            lost = rng.random((200, 20)) < 0.2
            lost[:2] = lost[90:110] = lost[120:, :5] = lost[-5:] = True
            sparse = sparse.assign(temperature=sparse.temperature.where(~lost))
        case "scanning":
            sparse = sparse.assign(temperature=sparse.temperature.where(np.add.outer(range(200), range(20)) % 5 == 0))
        case "late start":
            truth = truth.isel(time=np.r_[[0] * 10, 0:190]).assign_coords(time=truth.time)
            sparse = keeping(truth, 12, opening=40)
    error, coverage = errors(hotleg.reconstruct(sparse), truth, sparse)
    assert error.mean() < 0.7 * baseline_error(truth, sparse)
    assert coverage > 0.75


def test_faulty_sensors_are_flagged_and_left_out():
    truth = recorded(count=30)
    sparse = keeping(truth, 22)
    stuck, drifting, glitching = np.flatnonzero(sparse.temperature[-1].notnull())[:3]
    sparse.temperature[300, glitching] = 2500
    sparse.temperature[100:, stuck] = sparse.temperature[100, stuck]
    sparse.temperature[:, drifting] += 0.5 * (sparse.time - 200).clip(min=0)
    result = hotleg.reconstruct(sparse)
    assert {int(rod): int(result.fault[rod]) for rod in np.flatnonzero(result.fault)} == {stuck: 1, drifting: 2}
    assert result.fault_time[stuck] == 101
    assert 140 < result.fault_time[drifting] <= 200
    assert np.abs(result.corrected - truth.temperature)[:, [stuck, drifting, glitching]].max() < 3
    assert result.glitches[glitching] == result.glitches.sum() == 1
    assert result.temperature[-1, stuck] == sparse.temperature[-1, stuck]
    assert abs(result.hottest[-1] - truth.temperature[-1].max()) < 3
    assert result.hottest_high[-1] >= sparse.temperature[-1, drifting]  # it might be a real hot spot


def test_causal_results_ignore_what_comes_later():
    truth = recorded(count=14, duration=120.0)
    sparse = keeping(truth, 11, opening=15)
    sensors = np.flatnonzero(sparse.temperature[-1].notnull())
    sparse.temperature[40:50, sensors[0]] = sparse.temperature[62:75] = np.nan
    sparse.temperature[30:, sensors[1]] = sparse.temperature[30, sensors[1]]
    whole, start = (hotleg.reconstruct(sparse.isel(time=slice(stop)), causal=True) for stop in (None, 70))
    timed = [name for name in whole.data_vars if "time" in whole[name].dims]
    xr.testing.assert_allclose(whole[timed].isel(time=slice(70)), start[timed], rtol=1e-9)
    assert whole.fault[sensors[1]] == 1
    assert np.median(errors(whole, truth, sparse)[0]) < 3


def test_causal_mode_invents_nothing_before_the_first_reading():
    temperature = np.array([[np.nan] * 3, [500, 510, np.nan], [499, 509, np.nan]])
    result = hotleg.reconstruct(series_of(np.arange(3.0), temperature, [[0, 0], [1, 0], [0, 1]]), causal=True)
    assert result.temperature.notnull().all("rod").values.tolist() == [False, True, True]


@pytest.mark.parametrize(("rig", "count", "opening"), [("pebbles", 700, 0), ("pebbles", 700, 1500), ("blocks", 366, 0)])
def test_cores_with_decay_heat(rig, count, opening):
    truth = recorded(rig, count=count, duration=30_000.0, interval=300.0)
    sparse = keeping(truth, 70, opening)
    error, coverage = errors(hotleg.reconstruct(sparse), truth, sparse)
    assert error.mean() < 0.5 * baseline_error(truth, sparse)
    assert 0.85 < coverage < 0.995


@pytest.mark.slow
@settings(max_examples=100)
@given(
    times=st.sampled_from([1, 2, 9, 45]),
    bodies=st.sampled_from([1, 2, 3, 5, 13]),
    layout=st.sampled_from(["plane", "space", "line", "tilted plane", "twins", "one place"]),
    field=st.sampled_from(["uniform", "noise", "cooling", "heating"]),
    lost=st.sampled_from([0, 0.3, 0.9]),
    causal=st.booleans(),
)
def test_any_record_is_filled_with_finite_numbers(times, bodies, layout, field, lost, causal):
    rng = np.random.default_rng([times, bodies])
    u, v, w = rng.random((3, bodies))
    layouts = {"plane": [u, v], "space": [u, v, w], "line": [u, 2 * u], "tilted plane": [u, v, u + v]}
    layouts |= {"twins": [u.round(), v.round()], "one place": [0 * u, 0 * u]}
    time = np.cumsum(rng.uniform(0.01, 3, times))
    fall = 300 * (1 - np.exp(-np.outer(time, 1 + u) / 50))
    fields = {"uniform": 0 * fall, "noise": rng.normal(0, 5, fall.shape), "cooling": -fall, "heating": fall}
    temperature = np.where(rng.random(fall.shape) < lost, np.nan, 600 + fields[field])
    temperature[0, 0] = 600

    result = hotleg.reconstruct(series_of(time, temperature, np.transpose(layouts[layout])), causal=causal)

    np.testing.assert_array_equal(np.where(np.isnan(temperature), np.nan, result.temperature), temperature)
    assert ((result.temperature > 0) & (result.temperature < 1200)).all()
    assert (np.isfinite(result.uncertainty) & (result.uncertainty > 0)).all()
    assert ((result.hottest_low <= result.hottest) & (result.hottest <= result.hottest_high)).all()
