import numpy as np
import pytest
import xarray as xr
from dense_svr import dense_svr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm

import hotleg
from hotleg import InputError
from hotleg.learning.cooldown import svr
from hotleg.learning.cooldown.graph import diffusion_columns, graph_laplacian
from hotleg.learning.cooldown.markov_kernel import MarkovKernel
from hotleg.learning.cooldown.trials import halves, hiding, visible
from hotleg.physics.cooldown.contacts import complete_geometry
from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate


def cooldown(rig="68-rods", seed=0, **changes):
    return simulate(RIGS[rig].but(**changes), seed).drop_vars("surroundings")


def by_svr(series, **options):
    return hotleg.reconstruct(series, method="svr", **options).temperature


def assert_agrees(series, reference=None, **parameters):
    expected = dense_svr(series if reference is None else reference, **parameters)
    np.testing.assert_allclose(by_svr(series, **parameters), expected, atol=0.1)


@pytest.fixture(scope="module")
def small():
    """Twenty rods, from late enough for them to differ, with half hidden after an opening."""
    return visible(halves(cooldown(count=20, duration=130).isel(time=slice(100, None)), seed=0), 0)


def test_68_rods_agree_with_scikit_learn():
    truth = cooldown(duration=220).isel(time=slice(200, None))
    assert_agrees(visible(hiding(truth, np.arange(0, 68, 2), opening=203), 0))


def test_seven_rods_agree_with_scikit_learn_on_their_own_parameters():
    series = visible(hiding(cooldown("7-rods", duration=200), np.array([2]), opening=40), 0)
    assert_agrees(series, tau=0.1, C=2e3, epsilon=0.1)


def test_dropouts_empty_rows_and_given_surroundings_agree_with_scikit_learn(small):
    dropped = np.random.default_rng(0).random(small.temperature.shape) < 0.2
    dropped[[0, 12, 13, -1]] = True
    surroundings = ("time", np.linspace(900, 870, 30))
    series = small.assign(temperature=small.temperature.where(~dropped), surroundings=surroundings)
    assert_agrees(series)


def test_unequal_rods_get_weighted_edges():
    series = visible(halves(cooldown(count=20, size_ratio=2, duration=120).isel(time=slice(100, None)), seed=0), 0)
    assert_agrees(series, reference=complete_geometry(series))
    assert np.abs(by_svr(series) - dense_svr(series)).max() > 0.5


def test_pebbles_agree_with_scikit_learn():
    truth = cooldown("pebbles", count=300, duration=600).assign_coords(time=np.arange(12.0))
    assert_agrees(visible(hiding(truth, np.flatnonzero(np.arange(300) % 6), opening=0), 0))


def test_uneven_steps_are_scikit_learns_fit_with_weighted_samples(small):
    series = small.isel(time=[0, 1, 2, 5, 6, 12, 14, 15, 29])
    time = np.pad(series.time.values, 1) + np.r_[99, np.zeros(9), 130]  # a regular step beyond either end
    weights = np.linalg.inv(np.exp(-np.abs(time[:, None] - time) / 2.1)).sum(axis=1)[1:-1] / np.tanh(1 / 4.2)
    np.testing.assert_allclose(by_svr(series), dense_svr(series, time_weights=weights), atol=0.1)


@pytest.mark.parametrize(("stride", "kelvin"), [(1, 0.1), (5, 0.1), (50, 0.4)], ids=["10 Hz", "2 Hz", "0.2 Hz"])
def test_the_frame_rate_does_not_change_the_answer(stride, kelvin):
    fast = visible(halves(cooldown(duration=200, interval=0.1), seed=0), 0)
    usual, other = (by_svr(fast.isel(time=slice(None, None, step))) for step in (10, stride))
    assert abs(other - usual).where(fast.temperature.isnull()).mean() < kelvin


def test_the_papers_errors_appear_on_an_independent_simulation(shared_data):
    log = np.loadtxt(shared_data / "bundles/bundle1.csv", delimiter=",", skiprows=1)
    x, y = np.loadtxt(shared_data / "bundles/bundle1_positions.csv", delimiter=",", skiprows=1, usecols=(1, 2)).T
    coordinates = {"time": log[:, 0], "x": ("rod", x), "y": ("rod", y)}
    truth = xr.Dataset({"temperature": (("time", "rod"), log[:, 1:])}, coordinates)
    series = visible(halves(truth, seed=0), 0)
    errors = abs(by_svr(series) / truth.temperature - 1).where(series.temperature.isnull())
    assert 0.01 < errors.mean() < 0.02


def test_sensors_colder_than_a_room_are_not_pulled_toward_it(small):
    np.testing.assert_allclose(by_svr(small.assign(temperature=small.temperature * 0 + 250)), 250, atol=0.01)


def test_readings_are_kept_and_the_input_is_not_changed(small):
    before = small.copy(deep=True)
    filled = hotleg.reconstruct(small, method="svr")
    xr.testing.assert_identical(small, before)
    xr.testing.assert_equal(filled.temperature.where(small.temperature.notnull()), small.temperature)
    assert filled.temperature.notnull().all()
    assert filled.temperature.units == "K"


@settings(max_examples=40)
@given(st.integers(0, 10_000), st.integers(1, 6), st.integers(1, 6), st.sampled_from([0.01, 1, 3600]))
def test_any_small_series_is_filled(seed, times, rods, interval):
    rng = np.random.default_rng(seed)
    temperature = np.where(rng.random((times, rods)) < 0.5, np.nan, rng.normal(600, rng.choice([0, 50]), (times, rods)))
    temperature[rng.integers(times), 0] = 600
    coordinates = {"time": interval * np.arange(times), **{axis: ("rod", rng.integers(3, size=rods)) for axis in "xy"}}
    filled = by_svr(xr.Dataset({"temperature": (("time", "rod"), temperature)}, coordinates))
    assert np.isfinite(filled).all()
    np.testing.assert_array_equal(filled.where(~np.isnan(temperature)), temperature)


@given(st.integers(0, 10_000))
def test_the_markov_kernel_multiplies_and_solves_as_the_dense_one_does(seed):
    rng = np.random.default_rng(seed)
    factor, time = rng.normal(size=(25, 25)), rng.exponential(size=8).cumsum()
    measured = rng.random((8, 25)) < np.linspace(1, 0.1, 25)
    rows, nodes = np.nonzero(measured)
    dense = (factor @ factor.T)[np.ix_(nodes, nodes)] * np.exp(-np.abs(time[rows, None] - time[rows]) / 2)
    kernel = MarkovKernel(factor @ factor.T, time, 2.0, measured)
    vector, diagonal = rng.normal(size=len(rows)), rng.lognormal(0, 3, len(rows))
    np.testing.assert_allclose(kernel.times(vector), dense @ vector, atol=1e-9)
    np.testing.assert_allclose((dense + np.diag(diagonal)) @ kernel.solver(diagonal)(vector), vector, atol=1e-8)


@pytest.mark.parametrize(("sigma", "l0"), [(2.1, 0.625), (0.01, 0.625), (40, 5), (2.1, 0)])
def test_the_diffusion_columns_are_those_of_the_matrix_exponential(sigma, l0):
    laplacian = graph_laplacian(complete_geometry(cooldown("pebbles", count=300, duration=100)), l0)
    nodes = np.array([300, 7, 0, 150])
    expected = expm(-sigma * laplacian.toarray())[:, nodes]
    np.testing.assert_allclose(diffusion_columns(laplacian, sigma, nodes), expected, atol=1e-11)


def test_tuning_repairs_parameters_that_do_not_suit_the_data_and_keeps_given_ones():
    points = np.random.default_rng(0).uniform(0, 1, (2, 30))
    room = 400 + np.outer(np.arange(6), points[0])  # nothing is lost at its edges, as the paper's l0 assumes
    coordinates = {"time": 60.0 * np.arange(6), "x": ("rod", points[0]), "y": ("rod", points[1])}
    series = xr.Dataset({"temperature": (("time", "rod"), np.where(np.arange(30) % 3, room, np.nan))}, coordinates)
    tuned = hotleg.reconstruct(series, method="svr", tune=True, epsilon=0.05, sigma=2.1)
    assert (tuned.l0, tuned.epsilon, tuned.sigma) == (0, 0.05, 2.1)
    assert abs(tuned.temperature - room).mean() < 0.2 * abs(by_svr(series) - room).mean()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kriging"}, "Choose 'default' or 'svr'"),
        ({"method": "svr", "gamma": 1}, "no option `gamma`"),
        ({"sigma": 1}, "default method has no option `sigma`"),
        ({"method": "svr", "tau": 0}, "tau is 0"),
        ({"method": "svr", "C": np.nan}, "C is nan"),
        ({"method": "svr", "l0": "high"}, "l0 is 'high'"),
    ],
)
def test_a_wrong_option_is_named(small, options, message):
    with pytest.raises(InputError, match=message):
        hotleg.reconstruct(small, **options)


def test_a_fit_too_large_for_memory_is_refused_and_a_longer_step_lets_it_through(small, monkeypatch):
    monkeypatch.setattr(svr, "MAX_FACTOR_SIZE", 3000)
    with pytest.raises(InputError, match="longer `step`"):
        by_svr(small)
    assert by_svr(small, step=5).notnull().all()
