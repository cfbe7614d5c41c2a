import numpy as np
import pytest
from cooldown_cases import recorded, series_of
from scipy.integrate import solve_ivp

from hotleg.learning.cooldown.layout import Layout
from hotleg.learning.cooldown.prior import believed_network

TIME = np.expm1(np.linspace(0, 3, 40)) / 20


@pytest.fixture(scope="module", params=[("7-rods", 7), ("pebbles", 25)])
def drawn(request):
    rig, count = request.param
    layout = Layout.of(recorded(rig, count=count, duration=200.0))
    network = believed_network(layout, np.ones(count), np.full(count, 0.01), 0.25)
    return network, np.random.default_rng(0).normal(0, 0.5, len(network.families))


def test_the_integrator_agrees_with_scipy(drawn):
    network, parameters = drawn
    conductance, capacity = np.exp(network.log_conductance(parameters)), np.exp(network.log_capacity(parameters))
    capacity_exponent, conduction_exponent, surroundings = network.materials(parameters)

    def warming(time, state):
        heat = np.append(network.lasting_heat(parameters) + network.fading_heat(parameters) / np.sqrt(1 + 30 * time), 0)
        ends = np.append(state, surroundings)
        for (first, second), radiates, strength in zip(network.links, network.radiates, conductance, strict=True):
            power = 4 if radiates else 1 + conduction_exponent
            flow = strength * (ends[first] ** power - ends[second] ** power)
            heat[first] -= flow
            heat[second] += flow
        return heat[:-1] / (capacity * state**capacity_exponent)

    exact = solve_ivp(warming, (0, TIME[-1]), network.start(parameters), "LSODA", TIME, rtol=1e-6, atol=1e-8).y.T
    assert np.ptp(exact[:, 0]) > 0.1
    np.testing.assert_allclose(network.integrate(parameters, TIME)[:, :7], exact[:, :7], atol=1e-3)


def test_the_derivatives_agree_with_differences(drawn):
    network, parameters = drawn
    direction = np.random.default_rng(1).normal(size=len(parameters))
    ahead, behind = (
        network.read(at, network.integrate(at, TIME)) for at in parameters + np.outer([1e-5, -1e-5], direction)
    )
    derivatives = network.differentiate(parameters, TIME, network.integrate(parameters, TIME))
    np.testing.assert_allclose(derivatives @ direction, (ahead - behind) / 2e-5, atol=1e-5)


def test_a_hexagon_of_rods_has_the_expected_views():
    angles = np.arange(6) * np.pi / 3
    points = np.vstack([[0, 0], 2 * np.column_stack([np.cos(angles), np.sin(angles)])]) * 3 + 10
    layout = Layout.of(series_of([0.0], np.ones((1, 7)), points))
    assert layout.outer.tolist() == [1, 2, 3, 4, 5, 6]
    assert len(layout.pairs) == 12
    np.testing.assert_allclose(layout.pair_views, 1 / 6, atol=0.005)
    np.testing.assert_allclose(layout.outer_views, 1 / 2, atol=0.005)
    np.testing.assert_allclose([*layout.pair_gaps, *layout.outer_gaps], 0, atol=1e-3)
