import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from hotleg import InputError
from hotleg.physics.cooldown.contacts import complete_geometry, touching
from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate

ANGLES = np.arange(6) * np.pi / 3
SEVEN = np.vstack([[0, 0], 2 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])])


def bodies(points, **variables):
    coordinates = {axis: ("rod", values) for axis, values in zip("xyz", np.transpose(points), strict=False)}
    return xr.Dataset({name: ("rod", values) for name, values in variables.items()}, coordinates)


def pairs(contacts):
    return set(map(tuple, np.sort(contacts, axis=1).tolist()))


@given(st.integers(0, 1000), st.sampled_from([2, 3]))
def test_touching_agrees_with_trying_every_pair(seed, dimensions):
    rng = np.random.default_rng(seed)
    points, radii = rng.uniform(0, 10, (40, dimensions)), rng.lognormal(-1, 0.6, 40)
    close = np.triu(cdist(points, points) <= 1.1 * (radii[:, None] + radii), k=1)
    assert pairs(touching(points, radii, 0.1)) == pairs(np.argwhere(close))


def test_seven_rods_need_only_their_positions():
    geometry = complete_geometry(bodies(SEVEN))
    assert geometry.sizes["contact"] == 12
    assert geometry.on_wall.values.tolist() == [False] + [True] * 6
    np.testing.assert_allclose(geometry.radius, 1)
    np.testing.assert_array_equal(geometry.weight, 1)


def test_a_cubic_lattice_touches_along_its_axes_and_meets_the_wall_on_its_faces():
    geometry = complete_geometry(bodies(np.indices((5, 5, 5)).reshape(3, -1).T))
    assert geometry.sizes["contact"] == 3 * 5 * 5 * 4
    assert geometry.on_wall.sum() == 5**3 - 3**3


def test_the_contacts_of_a_simulated_packing_are_found_again():
    truth = simulate(RIGS["68-rods"].but(duration=2), 3)
    found = complete_geometry(truth[["temperature"]])
    assert pairs(truth.contacts.values) <= pairs(found.contacts.values)
    assert found.sizes["contact"] < 1.25 * truth.sizes["contact"]
    assert found.on_wall[truth.on_wall].all()


def test_what_is_given_is_kept():
    given = bodies(SEVEN, on_wall=[True] + [False] * 6).assign(contacts=(("contact", "end"), [[1, 4]]))
    geometry = complete_geometry(given)
    xr.testing.assert_identical(geometry[["contacts", "on_wall"]], given[["contacts", "on_wall"]])
    assert geometry.weight.values.tolist() == [1]


def test_larger_rods_make_wider_contacts_but_measurement_scatter_does_not():
    row = [[0, 0], [2, 0], [4, 0], [9, 0], [17, 0]]
    np.testing.assert_allclose(complete_geometry(bodies(row, radius=[1, 1, 1, 4, 4])).weight, [1, 1, 1.6**0.5, 2])
    scattered = 1 + 0.02 * np.random.default_rng(0).uniform(-1, 1, 7)
    np.testing.assert_array_equal(complete_geometry(bodies(SEVEN, radius=scattered)).weight, 1)


def test_sensors_along_a_line_form_a_chain_that_weakens_with_distance():
    geometry = complete_geometry(bodies(np.outer([0, 1, 7, 3, 8], [1, 2, 3])))
    weights = dict(zip(map(tuple, geometry.contacts.values.tolist()), geometry.weight.values, strict=True))
    assert weights.keys() == {(0, 1), (1, 3), (2, 3), (2, 4)}
    assert weights[0, 1] == pytest.approx(4 * weights[2, 3])
    assert np.flatnonzero(geometry.on_wall).tolist() == [0, 4]


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=25), st.sampled_from([2, 3]))
def test_any_layout_hangs_together_even_if_flat_or_coincident(points, dimensions):
    geometry = complete_geometry(bodies(np.array(points)[:, :dimensions]))
    graph = coo_array((geometry.weight, tuple(geometry.contacts.values.T)), shape=(len(points),) * 2)
    assert connected_components(graph, directed=False)[0] == 1
    assert (geometry.weight > 0).all()
    assert geometry.on_wall.any()


@pytest.mark.parametrize("radius", [2, 1000])
def test_diameters_or_another_unit_are_named(radius):
    with pytest.raises(InputError, match="not diameters"):
        complete_geometry(bodies(SEVEN, radius=np.full(7, radius)))
