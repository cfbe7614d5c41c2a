import numpy as np
import pytest
from iapws import IAPWS97

from hotleg.physics.steam import water
from hotleg.physics.steam.exponential import expm1


@pytest.mark.parametrize("shared_pressure", [False, True])
def test_liquid_matches_iapws(shared_pressure):
    random = np.random.default_rng(0)
    celsius = np.r_[random.uniform(1, 350, 150), 350]
    lowest = water.saturation_pressure(celsius) + 1e-6
    pressure = np.array(17.5) if shared_pressure else lowest + (25 - lowest) * random.random(len(celsius)) ** 2
    states = [IAPWS97(T=t + 273.15, P=p) for t, p in np.broadcast(celsius, pressure)]

    assert water.enthalpy(celsius, pressure) == pytest.approx([state.h for state in states], rel=1e-9)
    assert water.density(celsius, pressure) == pytest.approx([state.rho for state in states], rel=1e-9)
    assert water.viscosity(celsius, pressure) == pytest.approx([state.mu for state in states], rel=1e-8)
    group = np.array([state.k * state.Prandt**0.4 / state.mu**0.8 for state in states])
    for above, tolerance in ((100, 1e-5), (180, 3e-6)):
        hot = celsius > above
        assert water.convection_group(celsius, pressure)[hot] == pytest.approx(group[hot], rel=tolerance)


def test_saturation_matches_iapws():
    pressure = np.geomspace(0.102, 16.5, 60)
    celsius = water.saturation_temperature(pressure)
    assert celsius == pytest.approx([IAPWS97(P=p, x=1).T - 273.15 for p in pressure], abs=1e-9)
    assert water.saturation_pressure(celsius) == pytest.approx(pressure, rel=1e-11)
    assert water.steam_enthalpy(celsius) == pytest.approx([IAPWS97(P=p, x=1).h for p in pressure], rel=1e-11)
    assert water.boiling_enthalpy(celsius) == pytest.approx([IAPWS97(P=p, x=0).h for p in pressure], rel=1e-11)


def test_the_tables_take_any_number():
    wild = np.array([np.nan, np.inf, -np.inf, 1e300, -1e300])
    assert np.isnan(water.enthalpy(wild, np.full(5, 15.0))).tolist() == [True, False, False, False, False]


def test_the_exponential_matches_numpy():
    x = np.r_[np.linspace(-10, 10, 1001), np.geomspace(1e-300, 1, 50)]
    assert expm1(x) == pytest.approx(np.expm1(x), rel=1e-13, abs=0)
