"""Products and solves with the paper's space-time kernel, in time linear in the recording's length.

The kernel k((i, t), (j, t′)) = K[i, j]·exp(−|t − t′|/τ) (Eq. 7) is the covariance of a Markov process. A Kalman filter
therefore gives its Cholesky factor, one row for each sample, without ever forming it or inverting K.
"""

from collections.abc import Callable

import numpy as np

from ...physics.arrays import Array, Integers, Mask
from ...physics.compiled import compiled

_PANEL = 18  # samples whose updates are handed to BLAS as one product


class MarkovKernel:
    """The kernel among the samples where `measured(time, node)` is true, taken in row-major order.

    Nodes should come in order of their last sample, latest first: the filter drops them from the end as they cease.
    """

    def __init__(self, spatial: Array, time: Array, tau: float, measured: Mask) -> None:
        self._spatial = np.ascontiguousarray(spatial, dtype=float)
        self._decay = np.exp(-np.diff(time, prepend=-np.inf) / tau)
        self._measured = measured
        self._nodes = np.ascontiguousarray(np.nonzero(measured)[1])
        self._starts = np.concatenate([[0], measured.sum(axis=1).cumsum()])
        self._widths = _widths(measured)
        self._gains = np.empty(factor_size(measured))

    def spread_in_time(self, coefficients: Array) -> Array:
        """Σ_t′ exp(−|t − t′|/τ)·coefficient(t′, node), as (time, node)."""
        table = np.zeros(self._measured.shape)
        table[self._measured] = coefficients
        return _spread(table, self._decay)

    def times(self, coefficients: Array) -> Array:
        """The kernel's product with a vector."""
        return np.asarray((self.spread_in_time(coefficients) @ self._spatial)[self._measured])

    def solver(self, diagonal: Array) -> Callable[[Array], Array]:
        """A function that solves (kernel + diag(diagonal))·x = b. It holds good until the next one is made."""
        layout = self._decay, self._nodes, self._starts, self._widths
        scales = _factorise(self._spatial, diagonal, self._gains, *layout)
        return lambda right_side: _solve(right_side, scales, self._gains, *layout)


def factor_size(measured: Mask) -> int:
    """How many numbers the Cholesky factor takes."""
    return int(measured.sum(axis=1) @ _widths(measured))


def _widths(measured: Mask) -> Integers:
    """At each time, how many leading nodes cover all that are still to be measured."""
    needed = np.where(measured.any(axis=1), measured.shape[1] - measured[:, ::-1].argmax(axis=1), 0)
    return np.ascontiguousarray(np.maximum.accumulate(needed[::-1])[::-1])


@compiled()
def _spread(table: Array, decay: Array) -> Array:
    total = table.copy()
    later = np.zeros(table.shape[1])
    for step in range(1, len(table)):
        for node in range(len(later)):
            total[step, node] += decay[step] * total[step - 1, node]
    for step in range(len(table) - 1, 0, -1):
        for node in range(len(later)):
            later[node] = decay[step] * (later[node] + table[step, node])
            total[step - 1, node] += later[node]
    return total


@compiled(fastmath=True)
def _factorise(
    spatial: Array, diagonal: Array, gains: Array, decay: Array, nodes: Integers, starts: Integers, widths: Integers
) -> Array:
    """Fill `gains` with each sample's scaled Kalman gain, and return the reciprocals of the factor's diagonal."""
    scales = np.empty(len(nodes))
    # What earlier samples explain of the nodes' covariance; it fades as they recede.
    explained = np.zeros((0, 0))
    update = explained
    offset = 0
    for step, width in enumerate(widths):
        faded = np.zeros((width, width))
        if width != len(update):
            update = np.empty((width, width))
        for row in range(min(width, len(explained))):
            _add_multiple(faded[row], decay[step] ** 2, explained[row])
        explained = faded

        for first in range(starts[step], starts[step + 1], _PANEL):
            count = min(_PANEL, starts[step + 1] - first)
            panel = gains[offset : offset + count * width].reshape(count, width)
            offset += count * width
            for row in range(count):
                node, gain = nodes[first + row], panel[row]
                for other in range(width):
                    gain[other] = spatial[node, other] - explained[node, other]
                for earlier in range(row):
                    _add_multiple(gain, -panel[earlier, node], panel[earlier])
                scale = scales[first + row] = 1 / np.sqrt(gain[node] + diagonal[first + row])
                for other in range(width):
                    gain[other] *= scale
            np.dot(panel.T, panel, update)
            _add_multiple(explained.reshape(-1), 1.0, update.reshape(-1))
    return scales


@compiled(fastmath=True)
def _solve(
    right_side: Array, scales: Array, gains: Array, decay: Array, nodes: Integers, starts: Integers, widths: Integers
) -> Array:
    solution = np.empty(len(nodes))
    state = np.zeros(widths[0])
    offset = 0
    for step, width in enumerate(widths):
        for node in range(width):
            state[node] *= decay[step]
        for sample in range(starts[step], starts[step + 1]):
            solution[sample] = (right_side[sample] - state[nodes[sample]]) * scales[sample]
            _add_multiple(state[:width], solution[sample], gains[offset : offset + width])
            offset += width

    state = np.zeros(widths[0])
    for step in range(len(widths) - 1, -1, -1):
        width = widths[step]
        for sample in range(starts[step + 1] - 1, starts[step] - 1, -1):
            offset -= width
            gain, later = gains[offset : offset + width], 0.0
            for node in range(width):
                later += gain[node] * state[node]
            solution[sample] = (solution[sample] - later) * scales[sample]
            state[nodes[sample]] += solution[sample]
        for node in range(width):
            state[node] *= decay[step]
    return solution


@compiled(fastmath=True)
def _add_multiple(target: Array, factor: float, source: Array) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]
