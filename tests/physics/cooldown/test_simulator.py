import numpy as np
import pytest
from scipy.integrate import quad, solve_ivp
from scipy.spatial.distance import pdist

from hotleg import InputError
from hotleg.physics.cooldown.rigs import RIGS, rig_named
from hotleg.physics.cooldown.simulator import connect, decay_energy, integrate, logged, pack, simulate

SMALL = {
    "rods": RIGS["68-rods"].but(count=20, size_ratio=1.4),
    "pebbles": RIGS["pebbles"].but(count=150),
    "blocks": RIGS["blocks"].but(count=57),
}


def network_of(rig):
    rng = np.random.default_rng(0)
    return connect(rig, pack(rig, rng), rng)


def test_68_rods_fall_by_over_500_k_in_400_s_as_in_the_paper():
    falls = [1200 - simulate(RIGS["68-rods"], seed).temperature.sel(time=400).mean() for seed in range(5)]
    assert 500 < np.median(falls) < 560


def test_7_rods_fill_the_tube_and_cool_from_1150_k():
    truth = simulate(RIGS["7-rods"])
    assert truth.temperature.shape == (1500, 7)
    assert truth.attrs["wall_radius"] == pytest.approx(0.023, abs=2e-4)
    assert truth.temperature[0].mean() == pytest.approx(1150, abs=3)
    assert 400 < truth.temperature[-1].mean() < 600


def test_a_seed_fixes_the_cooldown():
    first, again, other = (simulate(SMALL["rods"], seed) for seed in (1, 1, 2))
    assert first.identical(again)
    assert not np.allclose(first.x, other.x)


@pytest.mark.parametrize(
    ("bodies", "count"), [*(("rods", count) for count in (2, 3, 9, 29, 200)), ("pebbles", 25), ("pebbles", 400)]
)
def test_bodies_lie_apart_and_inside_the_wall(bodies, count):
    packing = pack(SMALL[bodies].but(count=count), np.random.default_rng(count))
    i, j = np.triu_indices(count, 1)
    assert (pdist(packing.positions) / (packing.radii[i] + packing.radii[j])).min() > 0.97
    assert (np.hypot(*packing.positions.T[:2]) + 0.95 * packing.radii).max() < packing.wall_radius


def test_rods_settle_so_that_each_rests_on_another_or_on_the_wall():
    truth = simulate(RIGS["68-rods"].but(duration=2))
    pairs, y = truth.contacts.values, truth.y.values
    upper = np.where(y[pairs[:, 0]] > y[pairs[:, 1]], *pairs.T)
    assert (np.isin(np.arange(68), upper) | truth.on_wall.values).all()


def test_a_pebble_has_about_six_contacts_and_an_inner_block_eight():
    pebbles = pack(RIGS["pebbles"].but(count=1000), np.random.default_rng(0))
    assert 5 < 2 * pebbles.touching.sum() / 1000 < 7.5
    blocks = pack(RIGS["blocks"], np.random.default_rng(0))
    assert (~blocks.on_wall).sum() == 37 * 4  # 61 columns of 6, less the outer ring and both ends


@pytest.mark.parametrize("bodies", SMALL)
def test_the_integration_agrees_with_scipy(bodies):
    rig = SMALL[bodies].but(power_density=0)
    network, time = network_of(rig), np.arange(40) * rig.interval
    i, j = network.links.T.astype(int)

    def warming(_, kelvin):
        flow = network.conductance * (kelvin[i] - kelvin[j]) + network.radiance * (kelvin[i] ** 4 - kelvin[j] ** 4)
        return (np.bincount(j, flow, len(kelvin)) - np.bincount(i, flow, len(kelvin))) / network.capacity

    start = np.append(np.full(len(network.capacity) - 1, 1100.0), 296)
    exact = solve_ivp(warming, time[[0, -1]], start, t_eval=time, rtol=1e-8).y.T
    assert np.abs(integrate(network, start, time) - exact)[:, : rig.count].max() < 0.5


@pytest.mark.parametrize("bodies", ["pebbles", "blocks"])
def test_an_insulated_core_keeps_all_of_its_decay_heat(bodies):
    network = network_of(SMALL[bodies].but(wall_cooling=0))
    history = integrate(network, np.full(len(network.capacity), 900.0), np.linspace(0, 7200, 5))
    released = quad(lambda t: 0.0622 * (t**-0.2 - (t + 3.15e7) ** -0.2), 0, 7200)[0]
    assert decay_energy(np.array(7200.0)) == pytest.approx(released)
    assert (history[-1, :-1] - 900) @ network.capacity[:-1] == pytest.approx(released * network.power.sum())


def test_the_wall_has_the_area_of_its_cylinder():
    rig = SMALL["pebbles"]
    packing = pack(rig, np.random.default_rng(0))
    area = network_of(rig).capacity[rig.count : -1].sum() / (rig.wall_heat_capacity * rig.wall_thickness)
    assert area == pytest.approx(2 * np.pi * packing.wall_radius * (packing.height + packing.wall_radius))


def test_unevenness_spreads_the_walls_losses_and_keeps_their_sum():
    even, uneven = (network_of(SMALL["rods"].but(wall_unevenness=spread)).conductance[-24:] for spread in (0, 0.5))
    assert np.log(uneven / even).std() == pytest.approx(0.5)
    assert uneven.sum() == pytest.approx(even.sum())


def test_a_logger_reads_some_bodies_with_noise():
    truth = simulate(SMALL["rods"])
    readings = logged(truth, 5)
    assert np.std(readings.values - truth.temperature.values[:, readings.rod]) == pytest.approx(0.3, rel=0.1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"count": 1}, "count cannot be 1"),
        ({"count": 6000}, "at most 5,000 rods"),
        ({"cuont": 3}, "no setting 'cuont'"),
        ({"duration": 1}, "under two intervals"),
        ({"duration": 1e7}, "exceed the limit"),
        ({"radiation": float("nan")}, "radiation cannot be nan"),
        ({"sensors": 69}, "cannot carry 69 sensors"),
        ({"duration": 1e7, "interval": 1e5, "contact_conductance": 1e3}, "too fast to follow"),
    ],
)
def test_impossible_rigs_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        simulate(rig_named("68-rods").but(**changes))
