"""The contact graph's Laplacian, diffusion kernel and spectral embedding (cooldown paper, Section 3.1)."""

import numpy as np
import xarray as xr
from scipy.sparse import coo_array, csr_array, diags_array, eye_array
from scipy.sparse.linalg import eigsh
from scipy.special import ive

from ...physics.arrays import Array, Integers

_VALUES_PER_BLOCK = 400_000  # columns are worked out in blocks that stay in the processor's cache


def graph_laplacian(series: xr.Dataset, wall_weight: float) -> csr_array:
    """Laplacian [-] of a series with complete geometry; the surroundings are the last node (Eqs. 2 and 3).

    Eq. 3 prints the surroundings' entries with a plus sign. They are negative, like every other edge's.
    """
    bodies = series.sizes["rod"]
    outer = np.flatnonzero(series["on_wall"].values)
    edges = np.concatenate([series["contacts"].values, np.column_stack([outer, np.full(len(outer), bodies)])])
    weights = np.concatenate([series["weight"].values, np.full(len(outer), wall_weight)]).astype(float)
    one_way = coo_array((weights, tuple(edges.T)), shape=(bodies + 1, bodies + 1))
    adjacency = one_way + one_way.T
    return csr_array(diags_array(adjacency.sum(axis=0)) - adjacency)


def diffusion_columns(laplacian: csr_array, sigma: float, nodes: Integers) -> Array:
    """The columns of exp(−σL) that belong to `nodes` (Eq. 4), by a Chebyshev series: L is never made dense.

    The surroundings touch thousands of pebbles, which gives L one huge eigenvalue and would call for a very long
    series. That mode is taken apart; by interlacing, the rest are bounded by twice the bodies' largest degree.

    >>> pair = csr_array([[1.0, -1.0], [-1.0, 1.0]])
    >>> diffusion_columns(pair, 0.5, np.array([0])).ravel().round(3)  # (1 ± 1/e) / 2
    array([0.684, 0.316])
    """
    size = laplacian.shape[0]
    identity = eye_array(size, format="csr")
    shifted, mode = eigsh(laplacian + identity, k=1, which="LA", v0=_starting_vector(size))
    stiffest = shifted[0] - 1
    half_range = max(laplacian.diagonal()[:-1].max(), 1.0)
    doubled = csr_array(2 * (laplacian / half_range - identity))
    deflation = mode * (2 * stiffest / half_range)
    coefficients = _chebyshev_coefficients(sigma * half_range)

    def columns(block: Integers) -> Array:
        previous = identity[block].T.toarray(order="C")
        current = (doubled @ previous - deflation * (mode.T @ previous)) / 2
        total = coefficients[0] * previous + np.expm1(-sigma * stiffest) * mode * mode[block].T
        for coefficient in coefficients[1:]:
            total += coefficient * current
            previous, current = current, doubled @ current - deflation * (mode.T @ current) - previous
        return np.asarray(total)

    blocks = np.array_split(nodes, min(len(nodes), 1 + size * len(nodes) // _VALUES_PER_BLOCK))
    return np.hstack([columns(block) for block in blocks])


def spectral_embedding(laplacian: csr_array) -> Array:
    """Each node's place [-] along the eigenvectors v₂ and v₃, where near means closely coupled (Figure 2c)."""
    modes = np.linalg.eigh(laplacian.toarray()).eigenvectors[:, 1:3]
    return np.asarray(modes * np.sign(modes[np.abs(modes).argmax(axis=0), [0, 1]]))


def _chebyshev_coefficients(rate: float) -> Array:
    """Coefficients of exp(−rate·(1 + x)) on [−1, 1], as far as they matter in double precision."""
    orders = np.arange(20 + int(10 * np.sqrt(rate)))
    coefficients = 2 * (-1.0) ** orders * ive(orders, rate)
    coefficients[0] /= 2
    return np.asarray(coefficients[np.abs(coefficients) > 1e-15])


def _starting_vector(size: int) -> Array:
    return np.random.default_rng(0).standard_normal(size)  # ARPACK's own differs from call to call
