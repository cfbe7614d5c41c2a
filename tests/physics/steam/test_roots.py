import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hotleg.physics.steam.roots import roots, sample


def all_roots(function, points):
    def problem(cases):
        return function

    return sorted(root.item() for _, root in roots(problem, sample(problem, points, cases=1), rises=True))


@given(st.floats(2, 8), st.floats(1e-3, 0.9))
def test_a_pair_between_two_samples_is_found(centre, gap):
    found = all_roots(lambda x: (x - centre) ** 2 - gap**2, [1, 1.0001, 5, 9.9999, 10])
    np.testing.assert_allclose(found, [centre - gap, centre + gap], rtol=1e-9)


@given(st.floats(3.5, 7.5), st.floats(0.05, 1))
def test_three_roots_between_two_samples_are_found(centre, gap):
    found = all_roots(lambda x: (x - centre) * ((x - centre) ** 2 - gap**2), np.arange(1.0, 11))
    np.testing.assert_allclose(found, [centre - gap, centre, centre + gap], rtol=1e-8)


def test_a_curve_that_only_touches_zero_has_a_root_and_one_that_stays_clear_has_none():
    np.testing.assert_allclose(all_roots(lambda x: (x - np.pi) ** 2 + 1e-11, [1, 1.0001, 5, 10]), np.pi, rtol=1e-4)
    assert all_roots(lambda x: (x - np.pi) ** 2 + 1e-6, [1, 1.0001, 5, 10]) == []


def test_a_root_on_a_sample_is_found_once():
    for root in (1, 5, 10):
        np.testing.assert_allclose(all_roots(lambda x, root=root: x - root, [1, 5, 10]), [root])
