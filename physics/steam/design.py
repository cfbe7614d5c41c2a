"""Designs of experiments on the unit cube. Any block of points is made from its position alone, at its own cost."""

import numpy as np

from ..arrays import Array, Integers
from ..compiled import compiled
from .quantities import TABLE_2_RANGES

_THREE_EACH = dict.fromkeys(TABLE_2_RANGES, 3)
PAPER_LEVELS = {
    "M1": _THREE_EACH | {"t_hot": 4, "tubes": 2},
    "M2": _THREE_EACH,
    "M3": _THREE_EACH | {"t_hot": 2, "tubes": 4},
}
"""The paper's three grids (Table 2). M1 gives most levels to the most sensitive input, and M3 to the least."""


def sobol_points(block: range, dimensions: int, seed: int) -> Array:
    """Points (dimension, case) of a scrambled Sobol sequence.

    Each block is scrambled afresh, so it is balanced by itself and needs none of the points before it.
    """
    from scipy.stats import qmc  # half a second that the other designs can save

    engine = qmc.Sobol(dimensions, rng=np.random.default_rng([seed, block.start]))
    return engine.random_base2((len(block) - 1).bit_length())[: len(block)].T


def latin_hypercube_points(block: range, dimensions: int, cases: int, seed: int) -> Array:
    """Points (dimension, case) of one Latin hypercube: over all blocks, each of `cases` strata is used once.

    >>> halves = [latin_hypercube_points(block, 1, 4, seed=0) for block in (range(2), range(2, 4))]
    >>> np.sort(4 * np.hstack(halves)).astype(int)
    array([[0, 1, 2, 3]])
    """
    keys = np.random.default_rng(seed).integers(1 << 63, size=(dimensions, 4), dtype=np.uint64)
    points = np.random.default_rng([seed, block.start, 1]).random((dimensions, len(block)))
    for row, key in zip(points, keys, strict=True):
        row += _shuffled(block.start, block.stop, cases, (cases - 1).bit_length(), key)
    return points / cases


def grid_points(block: range, levels: list[int]) -> Array:
    """Points (dimension, case) of a full grid that includes the bounds. The last dimension changes fastest.

    >>> grid_points(range(2, 5), [2, 3])
    array([[0. , 1. , 1. ],
           [1. , 0. , 0.5]])
    """
    steps = np.unravel_index(np.arange(block.start, block.stop), levels)
    return np.array([np.linspace(0, 1, count)[step] for step, count in zip(steps, levels, strict=True)])


@compiled()
def _shuffled(start: int, stop: int, count: int, bits: int, keys: Integers) -> Integers:
    """Part of a random permutation of `range(count)` that is never stored.

    Adding, multiplying by an odd number and folding the high bits in each permute the numbers of `bits` bits.
    Repeating them until the result is below `count` permutes those.
    """
    mask, fold = np.uint64((1 << bits) - 1), np.uint64(bits // 2 + 1)
    places = np.empty(stop - start, np.int64)
    for index in range(start, stop):
        place = np.uint64(index)
        while True:
            for key in keys:
                place = ((place + (key >> np.uint64(32))) * (key | np.uint64(1))) & mask
                place ^= place >> fold
            if place < count:
                break
        places[index - start] = place
    return places
