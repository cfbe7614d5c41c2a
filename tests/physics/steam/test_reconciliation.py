from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import least_squares
from steam_oracle import AP1000, REFERENCE_UNIT, without, worst_residual

import hotleg
from hotleg.physics.steam.quantities import NAMES, Status

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

DEVIATIONS = {
    "power": 7, "primary_flow": 400, "t_hot": 0.4, "t_cold": 0.4, "steam_pressure": 0.02, "steam_flow": 4, "t_feed": 1,
}  # fmt: skip


def true_state(fouling=3e-5):
    result = hotleg.solve(**REFERENCE_UNIT, fouling=fouling)
    return {name: result[name].values for name in NAMES}


def noisy(rows, fouling=3e-5):
    state, random = true_state(fouling), np.random.default_rng(0)
    return state | {name: state[name] + sd * random.standard_normal(rows) for name, sd in DEVIATIONS.items()}


def test_it_finds_the_same_minimum_as_scipy_over_the_forward_solver():
    measured = noisy(1)
    result = hotleg.reconcile(measured, DEVIATIONS).isel(case=0)
    free = {"power": 733, "primary_flow": 20404.7, "t_hot": 316.7, "t_feed": 223.9, "fouling": 3e-5}

    def misfits(factors):
        case = hotleg.solve(**REFERENCE_UNIT | dict(zip(free, factors * [*free.values()], strict=True)))
        return [(case[name].item() - measured[name].item()) / sd for name, sd in DEVIATIONS.items()]

    best = least_squares(misfits, np.ones(5), diff_step=1e-6)
    assert result.fouling == pytest.approx(3e-5 * best.x[-1], rel=1e-4)
    assert result.chi_square == pytest.approx(2 * best.cost, rel=1e-4)
    variances = np.diag(np.linalg.inv(best.jac.T @ best.jac))
    for (name, scale), variance in zip(free.items(), variances, strict=True):
        assert result[f"{name}_uncertainty"] == pytest.approx(scale * variance**0.5, rel=1e-3)
    assert worst_residual(result) < 1e-6
    assert all("units" in variable.attrs for variable in result.values())


@pytest.mark.parametrize("missing", [(), *combinations(without(DEVIATIONS, "steam_pressure"), 1), ("power", "t_cold")])
def test_the_band_and_the_test_hold_their_levels(missing):
    fouling = np.linspace(-2e-5, 8e-5, 3000)
    result = hotleg.reconcile(noisy(3000, fouling) | dict.fromkeys(missing, np.nan), DEVIATIONS)
    assert (abs(result.fouling - fouling) < 1.96 * result.fouling_uncertainty).mean() == pytest.approx(0.95, abs=0.015)
    assert (result.redundancy == 2 - len(missing)).all()
    assert result.consistent.mean() == pytest.approx(0.95 if len(missing) < 2 else 1, abs=0.015)


def test_a_steam_flow_meter_fault_is_caught_and_named():
    measured = noisy(1000)
    result = hotleg.reconcile(measured | {"steam_flow": 1.1 * measured["steam_flow"]}, DEVIATIONS)
    assert not result.consistent.any()
    assert (result.suspect == "steam_flow").mean() > 0.9


def test_each_row_has_its_own_gaps_and_its_own_verdict():
    measured = noisy(6)
    clean = hotleg.reconcile(measured, DEVIATIONS)
    measured["t_feed"][1] = measured["steam_pressure"][2] = np.nan
    measured["power"][3], measured["t_cold"][4] = np.inf, 250

    result = hotleg.reconcile(measured, DEVIATIONS)
    assert result.status.values.tolist() == [0, 0, Status.UNDETERMINED, Status.BAD_INPUT, Status.TEMPERATURES_CROSS, 0]
    assert (result.fouling[[0, 5]] == clean.fouling[[0, 5]]).all()
    assert abs(result.t_feed[1] - 223.9) < 3 * result.t_feed_uncertainty[1]
    assert result.fouling[2:5].isnull().all()
    assert not result.consistent[2:5].any()


def test_values_without_a_deviation_stay_as_they_are():
    state = true_state(-1e-5)
    exact = hotleg.reconcile(state, {})
    assert exact.consistent
    assert exact.fouling == pytest.approx(-1e-5)
    assert not hotleg.reconcile(state | {"steam_flow": 410}, {}).consistent

    one_free = hotleg.reconcile(state | {"steam_flow": 410}, {"steam_flow": 8})
    assert (one_free.power, one_free.steam_flow) == pytest.approx((733, state["steam_flow"].item()))


def test_a_known_fouling_adds_a_check():
    result = hotleg.reconcile(true_state() | {"fouling": [3e-5, 6e-5]}, DEVIATIONS)
    assert result.consistent.values.tolist() == [True, False]
    assert (result.redundancy == 3).all()


def test_a_flow_by_mass_may_be_measured_or_missing():
    measured = without(true_state(), "primary_flow") | {"primary_mass_flow": [4275, np.nan]}
    result = hotleg.reconcile(measured, without(DEVIATIONS, "primary_flow") | {"primary_mass_flow": 80})
    assert result.primary_flow.values == pytest.approx(20404.7, rel=2e-3)
    assert result.fouling.values == pytest.approx(3e-5, rel=5e-3)


def test_how_errors_move_the_ap1000s_fouling():
    plant = without(AP1000, "primary_flow", "t_hot") | {"primary_flow": 35772.1}
    t_hot, pressure = [321.111, 321.611, 321.111], [5.764, 5.764, 5.764 - 0.101325]
    fouling = hotleg.reconcile(plant | {"t_hot": t_hot, "steam_pressure": pressure}, {}, boiling="thom").fouling.values
    assert fouling[0] == pytest.approx(30e-6, abs=0.5e-6)
    assert fouling[1:] / fouling[0] - 1 == pytest.approx([0.16, 0.32], abs=0.01)


@pytest.mark.parametrize("absent", [("area",), ("steam_pressure",), ("steam_flow", "t_feed"), ("t_hot", "t_cold")])
def test_too_few_instruments_are_refused(absent):
    with pytest.raises(hotleg.InputError, match=f"Without {absent[0]}"):
        hotleg.reconcile(without(true_state(), *absent), {})
