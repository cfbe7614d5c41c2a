"""The exponential function, several cases at a time. NumPy's takes them singly on most processors."""

from math import factorial

import numpy as np

from ..arrays import Array
from ..compiled import compiled

_SERIES = tuple(1 / factorial(power) for power in range(9, 0, -1))
_HALVINGS = 8
_LARGEST = 50.0


def exp(x: Array) -> Array:
    """exp(x), for x between -5 and 50."""
    return expm1(x) + 1


def expm1(x: Array) -> Array:
    """exp(x) - 1, to 1e-13 for x between -10 and 10 and to 1e-10 up to 50. Beyond ±50 it keeps its value there.

    >>> expm1(np.array([1e-20, 1.0]))
    array([1.00000000e-20, 1.71828183e+00])
    """
    values = np.empty(x.shape)
    _expm1(x.ravel(), values.ravel())
    return values


@compiled(fastmath={"contract"})
def _expm1(x: Array, values: Array) -> None:
    for i in range(len(x)):
        small = (_LARGEST if x[i] > _LARGEST else -_LARGEST if x[i] < -_LARGEST else x[i]) / 2**_HALVINGS
        value = 0.0
        for coefficient in _SERIES:
            value = (value + coefficient) * small
        for _ in range(_HALVINGS):
            value *= value + 2
        values[i] = value
