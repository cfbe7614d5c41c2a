from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from iapws import IAPWS97
from scipy.optimize import minimize_scalar
from steam_oracle import AP1000, PGV_1000, REFERENCE_UNIT, table_2_states, unusual_states, without, worst_residual

import hotleg
from hotleg.physics.steam import answers, searches, solutions
from hotleg.physics.steam.balances import log_mean_difference
from hotleg.physics.steam.closure import FIRM, TRIPLES, plan
from hotleg.physics.steam.quantities import FORWARD, NAMES, Status

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def whole(**inputs):
    result = hotleg.solve(**inputs)
    assert (result.status == 0).all()
    return {name: result[name].values for name in result if name != "status"}


def error(result, state, triple):
    return np.max([abs(result[name].values / state[name] - 1) for name in triple], axis=0)


@pytest.fixture(scope="module")
def states():
    return table_2_states(400)


def test_the_forward_problem_matches_the_reference_cases(shared_data):
    reference = pd.read_csv(shared_data / "steam" / "reference.csv")
    result = hotleg.solve(**reference.drop(columns=list(FORWARD)))
    for name in FORWARD:
        np.testing.assert_allclose(result[name], reference[name], rtol=1e-7)
    assert (result.status == np.where(reference.t_cold.isna(), Status.FEEDWATER_BOILS, 0)).all()


@pytest.mark.parametrize(
    ("conductivity", "expected"), [(16.547, [285.623, 5.4379, 401.01]), (18.8, [285.623, 5.5724, 401.31])]
)
def test_table_1(conductivity, expected):
    result = hotleg.solve(**REFERENCE_UNIT, tube_conductivity=conductivity)
    assert [result[name].item() for name in FORWARD] == pytest.approx(expected, rel=1.5e-5)


@pytest.mark.parametrize("triple", TRIPLES, ids="-".join)
def test_round_trips_recover_the_state_and_meet_the_balances(states, triple):
    high, low = (hotleg.solve(**without(states, *triple), branch=branch) for branch in ("high", "low"))
    twice = high.status.values == 1

    assert (high.status <= 1).all()
    assert (high.status == low.status).all()
    assert np.fmin(error(high, states, triple), error(low, states, triple)).max() < 1e-6
    assert (low.steam_pressure <= high.steam_pressure).all()
    assert all((high[name][~twice] == low[name][~twice]).all() for name in triple)
    assert twice.mean() < 0.01 if triple in FIRM else twice.mean() > 0.04
    assert worst_residual(high.isel(case=0)) < 1e-6
    assert worst_residual(low.isel(case=twice.argmax())) < 1e-6


@pytest.mark.parametrize("boiling", ["paper", "thom", "jens-lottes"])
def test_unusual_states_come_back_or_are_said_to_have_several_solutions(boiling):
    states = unusual_states(150, boiling)
    for number, triple in enumerate(TRIPLES):
        result = hotleg.solve(**without(states, *triple), boiling=boiling)
        assert (result.status <= 1).all(), triple
        assert error(result, states, triple)[result.status == 0].max() < 1e-4, triple
        assert worst_residual(result.isel(case=number), boiling) < 1e-5, triple


@pytest.mark.slow
@pytest.mark.parametrize("boiling", ["paper", "thom"])
def test_a_far_finer_search_finds_no_more_solutions(boiling, monkeypatch):
    def finer(step, state):
        search = searches.search_for(step, state)
        if step not in plan(triple):
            return search
        pairs = zip(search.points[:-1], search.points[1:], strict=True)
        points = [low * (high / low) ** part for low, high in pairs for part in np.arange(20) / 20]
        return replace(search, points=[*points, search.points[-1]])

    states = unusual_states(1500, boiling, seed=1)
    for triple in TRIPLES:
        usual = hotleg.solve(**without(states, *triple), boiling=boiling)
        with monkeypatch.context() as patch:
            patch.setattr(solutions, "search_for", finer)
            assert (hotleg.solve(**without(states, *triple), boiling=boiling).status == usual.status).all(), triple


def test_both_solutions_are_found_however_near_the_enthalpy_peak():
    def rise(pressure):
        return IAPWS97(P=pressure, x=1).h - IAPWS97(T=180 + 273.15, P=pressure).h

    peak = minimize_scalar(lambda pressure: -rise(pressure), bounds=(2, 4), options={"xatol": 1e-7}).x
    pressure = peak + np.array([-0.5, -1e-2, -1e-3, 0, 1e-3, 1e-2, 0.5])
    state = whole(**without(REFERENCE_UNIT, "area") | {"t_feed": 180, "steam_pressure": pressure})
    known = without(state, "t_cold", "area", "steam_pressure")

    high, low = (hotleg.solve(**known, branch=branch) for branch in ("high", "low"))
    assert (high.status == 1).all()
    assert np.where(pressure > peak, high.steam_pressure, low.steam_pressure) == pytest.approx(pressure, rel=3e-5)
    too_little_steam = known | {"steam_flow": state["steam_flow"][3] * (1 - 1e-8)}
    assert (hotleg.solve(**too_little_steam).status == Status.STEAM_BALANCE_UNMET).all()


@pytest.mark.parametrize(
    ("changes", "triple"),
    [
        ({"power": 170, "area": 9400}, ("power", "t_hot", "steam_flow")),
        ({"power": 1200, "primary_flow": 34000, "tubes": 10000}, ("primary_flow", "t_hot", "steam_flow")),
        ({"tube_diameter": 11, "tube_wall": 1.27}, ("t_cold", "tube_diameter", "steam_flow")),
    ],
)
def test_a_firm_triple_may_have_a_true_second_solution(changes, triple):
    known = without(whole(**REFERENCE_UNIT | changes), *triple)
    first, second = (hotleg.solve(**known, branch=branch) for branch in ("high", "low"))
    assert first.status == 1
    assert abs(first[triple[1]] - second[triple[1]]) > 0.1
    assert max(worst_residual(first), worst_residual(second)) < 1e-6


@pytest.mark.parametrize(
    "edge", [{"t_hot": 350, "primary_pressure": 17.5}, {"t_hot": 344.83}, {"tube_wall": 22.23 / 7}, {"t_feed": 1}]
)
def test_a_state_on_the_edge_of_the_range_can_be_solved_for(edge):
    state = whole(**REFERENCE_UNIT | edge)
    for triple in (triple for triple in FIRM if set(triple) & set(edge)):
        results = [hotleg.solve(**without(state, *triple), branch=branch) for branch in ("high", "low")]
        assert min(error(result, state, triple) for result in results) < 1e-7, triple
        assert worst_residual(results[0]) < 1e-5


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"t_feed": 270, "steam_pressure": 5.44, "area": None}, Status.FEEDWATER_BOILS),
        ({"t_hot": 345}, Status.PRIMARY_BOILS),
        ({"t_hot": 352, "primary_pressure": 17.5}, Status.TOO_HOT),
        ({"t_cold": 285.62, "steam_pressure": 9.3267, "area": None, "power": None}, Status.TEMPERATURES_CROSS),
        ({"t_cold": 320, "power": None}, Status.TEMPERATURES_CROSS),
        ({"t_cold": 316.7, "primary_flow": None}, Status.TEMPERATURES_CROSS),
        ({"power": 5, "primary_flow": 150}, Status.LAMINAR_TUBES),
        ({"tube_diameter": 8}, Status.THICK_WALL),
        ({"steam_pressure": 0.05, "t_feed": 20, "area": None}, Status.TOO_COLD),
        ({"primary_pressure": 30}, Status.PRESSURE_OUT_OF_RANGE),
        ({"steam_pressure": 6.8, "tubes": None}, Status.TOO_LITTLE_TRANSFER),
        ({"primary_flow": 2000}, Status.TOO_LITTLE_FLOW),
        ({"steam_flow": 300, "area": None}, Status.STEAM_BALANCE_UNMET),
        ({"fouling": -1e-4}, Status.NEGATIVE_RESISTANCE),
    ],
)
def test_outside_the_range_there_is_a_reason_and_no_number(changes, status):
    known = {name: value for name, value in (REFERENCE_UNIT | changes).items() if value is not None}
    result = hotleg.solve(**known)
    assert result.status == status
    assert all(np.isnan(result[name]) for name in NAMES if name not in known)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("triple", TRIPLES[::4], ids="-".join)
def test_a_bad_value_spoils_only_its_own_case(states, triple):
    known = {name: values[:60].copy() for name, values in without(states, *triple).items()}
    clean = hotleg.solve(**known)
    bad = [np.nan, np.inf, -np.inf, -5.0, 1e300]
    for number, values in enumerate(known.values()):
        values[5 * number : 5 * number + 5] = bad

    result, spoiled = hotleg.solve(**known), 5 * len(known)
    assert (result.status[:spoiled] == Status.BAD_INPUT).all()
    assert all(np.isnan(result[name][:spoiled]).all() for name in triple)
    xr.testing.assert_identical(result.isel(case=slice(spoiled, None)), clean.isel(case=slice(spoiled, None)))


@pytest.mark.parametrize("triple", TRIPLES[::3], ids="-".join)
def test_knowns_that_come_from_no_real_state_never_get_a_wrong_number(states, triple):
    random = np.random.default_rng(0)
    result = hotleg.solve(**{name: random.permutation(values) for name, values in without(states, *triple).items()})
    solved = result.status.values <= 1
    assert all((np.isfinite(result[name]) == solved).all() for name in triple)
    for case in np.flatnonzero(solved)[:4]:
        assert worst_residual(result.isel(case=case)) < 1e-6


def test_results_do_not_depend_on_how_cases_are_grouped(states, monkeypatch):
    known = without(states, "primary_flow", "t_hot", "steam_pressure")
    together = hotleg.solve(**known)
    monkeypatch.setattr(answers, "_BLOCK", 37)
    xr.testing.assert_identical(hotleg.solve(**known), together)


def test_arrays_broadcast_and_keep_their_labels():
    power, t_hot = (
        xr.DataArray([700, 733], coords={"load": ["low", "full"]}),
        xr.DataArray([310, 316.7, 320], dims="leg"),
    )
    labelled = hotleg.solve(**REFERENCE_UNIT | {"power": power, "t_hot": t_hot})
    plain = hotleg.solve(**REFERENCE_UNIT | {"power": [[700], [733]], "t_hot": t_hot.values})

    assert labelled.steam_pressure.sel(load="full")[1] == pytest.approx(5.5724, abs=1e-4)
    np.testing.assert_array_equal(labelled.steam_pressure.transpose("load", "leg"), plain.steam_pressure)
    assert all("units" in variable.attrs for variable in plain.values())
    assert len(plain.status.flag_values) == len(plain.status.flag_meanings.split())
    assert hotleg.solve(**REFERENCE_UNIT | {"power": []}).steam_pressure.shape == (0,)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"power": [1, 2], "area": [1, 2, 3]}, "don't broadcast"),
        ({"power": ["a"]}, "must be a number"),
        ({"foulng": 0}, "Did you mean fouling"),
        ({"branch": "middle"}, "'high' or 'low'"),
        ({"boiling": "chen"}, "thom"),
        ({"uncertainty": {"t_cold": 1}}, "no value"),
        ({"uncertainty": {"t_hot": -1}}, "negative"),
    ],
)
def test_a_malformed_call_is_explained(changes, message):
    with pytest.raises(hotleg.InputError, match=message):
        hotleg.solve(**REFERENCE_UNIT | changes)


def test_a_sweep_named_after_its_quantities_can_be_selected_by_them():
    axes = xr.Dataset(coords={"power": [700, 733], "t_hot": [310, 316.7]})
    result = hotleg.solve(**REFERENCE_UNIT | dict(axes.coords))
    assert result.steam_pressure.sel(power=733, t_hot=316.7) == pytest.approx(5.5724, abs=1e-4)
    assert result.power.units == "MW"


def test_a_mass_flow_stands_in_for_the_volume_flow(states):
    density = [IAPWS97(T=t + 273.15, P=15.51).rho for t in states["t_cold"][:5]]
    few = {name: values[:5] for name, values in states.items()}
    by_mass = without(few, "primary_flow") | {"primary_mass_flow": few["primary_flow"] / 3600 * density}
    for triple in (FORWARD, ("t_hot", "t_cold", "t_feed"), ("power", "t_cold", "steam_pressure")):
        assert error(hotleg.solve(**without(by_mass, *triple)), few, (*triple, "primary_flow")).max() < 1e-8


def test_extras_at_zero_change_nothing():
    plain, extras = hotleg.solve(**REFERENCE_UNIT), hotleg.solve(**REFERENCE_UNIT, plugging=0, blowdown=0, moisture=0)
    xr.testing.assert_identical(extras[list(plain)], plain)


def test_the_log_mean_of_nearly_equal_ends():
    assert log_mean_difference(np.array(20.0), np.array((20 + 1e-13) - 20)) == pytest.approx(20, rel=1e-12)


@pytest.mark.parametrize(("plant", "rated", "miss"), [(AP1000, 5.764, 0.013), (PGV_1000, 6.3, 0.006)])
def test_real_plants(plant, rated, miss):
    assert hotleg.solve(**plant).steam_pressure / rated - 1 == pytest.approx(miss, abs=5e-4)


@pytest.mark.parametrize(("boiling", "fouling"), [("paper", 60e-6), ("thom", 30e-6), ("jens-lottes", 19e-6)])
def test_each_law_fits_the_ap1000_with_its_own_fouling(boiling, fouling):
    assert hotleg.solve(**AP1000, boiling=boiling, fouling=fouling).steam_pressure == pytest.approx(5.764, abs=0.006)
    assert hotleg.solve(**AP1000, boiling=boiling).fouling == (5.28e-5 if boiling == "paper" else fouling)


def test_what_fouling_and_plugging_cost_the_ap1000():
    pressure = hotleg.solve(
        **AP1000, boiling="thom", fouling=[30e-6, 40e-6, 30e-6], plugging=[0, 0, 0.1]
    ).steam_pressure
    assert (pressure[0] - pressure[1:]).values == pytest.approx([0.105, 0.127], abs=1e-3)


def test_uncertainties_match_sampling():
    deviations, random = {"t_hot": 0.5, "power": 7, "fouling": 5e-6, "primary_pressure": 0.1}, np.random.default_rng(0)
    means = REFERENCE_UNIT | {"fouling": 5e-5, "primary_pressure": 15.5}
    result = hotleg.solve(**means, uncertainty=deviations)
    sampled = hotleg.solve(**means | {name: random.normal(means[name], sd, 40_000) for name, sd in deviations.items()})
    for name in FORWARD:
        assert result[f"{name}_uncertainty"].item() == pytest.approx(sampled[name].std().item(), rel=0.02)


def test_details_agree_with_each_other_and_are_blank_without_a_solution():
    result = hotleg.solve(**REFERENCE_UNIT | {"t_hot": [316.7, 345]}, details=True)
    case = result.isel(case=0)
    assert case.overall_coefficient * case.area * case.lmtd == pytest.approx(733e6)
    assert sum(case[f"{part}_share"] for part in ("primary", "wall", "fouling", "boiling")) == pytest.approx(100)
    assert case.tube_length == pytest.approx(4127.7 / (3260 * np.pi * 0.02223))
    density = [IAPWS97(T=t + 273.15, P=15.51).rho for t in (285.623, 301.162)]
    bores = 3260 * np.pi / 4 * 0.01969**2
    assert case.tube_velocity == pytest.approx(20404.7 / 3600 * density[0] / density[1] / bores, rel=1e-5)
    assert result[["tube_length", "lmtd", "amplification"]].isel(case=1).to_dataarray().isnull().all()

    soft = hotleg.solve(**without(REFERENCE_UNIT, "area"), steam_flow=401.31, details=True)
    assert soft.amplification > 30 > 2 > case.amplification
