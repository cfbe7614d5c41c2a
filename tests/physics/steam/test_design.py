import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import qmc

from hotleg.physics.steam.design import grid_points, latin_hypercube_points, sobol_points


@given(cases=st.integers(1, 3000), cut=st.floats(0, 1), seed=st.integers(0, 2**32))
def test_a_latin_hypercube_uses_each_stratum_once_however_it_is_cut(cases, cut, seed):
    blocks = range(int(cut * cases)), range(int(cut * cases), cases)
    points = np.hstack([latin_hypercube_points(block, 3, cases, seed) for block in blocks])
    assert (np.sort((points * cases).astype(int)) == np.arange(cases)).all()


@pytest.mark.parametrize("cases", [4096, 5000, 10**9])
def test_a_latin_hypercube_ties_no_dimension_to_another_or_to_the_row(cases):
    points = latin_hypercube_points(range(cases - 4096, cases), 8, cases, seed=1)
    correlation = np.corrcoef(np.vstack([points, np.arange(4096)])) - np.eye(9)
    assert np.abs(correlation).max() < 4.5 / np.sqrt(4096)


def test_a_far_sobol_block_is_balanced_and_new():
    first, far = (sobol_points(range(start, start + 1024), 4, seed=0) for start in (0, 2**40))
    assert (np.sort((far * 1024).astype(int)) == np.arange(1024)).all()
    assert qmc.discrepancy(far.T) < qmc.discrepancy(np.random.default_rng(0).random((1024, 4))) / 20
    assert not np.isclose(first, far).all(axis=0).any()


def test_a_shorter_sobol_block_is_the_start_of_a_longer_one():
    assert (sobol_points(range(100), 3, seed=2) == sobol_points(range(300), 3, seed=2)[:, :100]).all()


def test_grid_blocks_join_into_the_mesh():
    mesh = np.meshgrid(np.linspace(0, 1, 3), [0, 1], np.linspace(0, 1, 5), indexing="ij")
    points = np.hstack([grid_points(block, [3, 2, 5]) for block in (range(7), range(7, 30))])
    assert (points == np.reshape(mesh, (3, -1))).all()
