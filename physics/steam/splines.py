"""Piecewise quintics in one and two variables: fitted with NumPy, evaluated compiled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev

from ..arrays import Array
from ..compiled import compiled

Span = tuple[float, float]

# Chebyshev-Lobatto points include both ends of a cell, so that neighbouring cells meet without a jump.
_NODES = (1 - np.cos(np.linspace(0, np.pi, 6))) / 2
_TO_POWERS = np.linalg.inv(np.vander(_NODES, increasing=True))


@dataclass(frozen=True, eq=False)
class Curve:
    """A function of one variable. Beyond its span it keeps the value at the end; NaN gives NaN."""

    span: Span
    coefficients: Array

    @classmethod
    def fit(cls, function: Callable[[Array], Array], span: Span, cells: int = 256) -> Self:
        """Interpolate a function that is cheap and takes arrays."""
        values = function(_across(span, _cell_nodes(cells))).reshape(cells, 6)
        powers = (values - values[:, :1]) @ _TO_POWERS.T
        powers[:, 0] = values[:, 0]
        return cls(span, powers)

    def __call__(self, x: Array) -> Array:
        values = np.empty(x.shape)
        _evaluate_curve(self.coefficients, *self.span, x.ravel(), values.ravel())
        return values


@dataclass(frozen=True, eq=False)
class Surface:
    """A function of two variables, with the same behaviour beyond its spans as a `Curve`."""

    x_span: Span
    y_span: Span
    coefficients: Array

    @classmethod
    def fit(cls, samples: Array, x_span: Span, y_span: Span, cells: tuple[int, int]) -> Self:
        """Interpolate a smooth function from its values on a grid of `sample_points`.

        One polynomial of high degree needs the fewest samples. Cutting it into quintics makes it quick to evaluate.
        """
        along_x, along_y = (_resampler(points, count) for points, count in zip(samples.shape, cells, strict=True))
        powers = (along_x @ samples @ along_y.T).reshape(cells[0], 6, cells[1], 6)
        return cls(x_span, y_span, np.ascontiguousarray(powers.transpose(0, 2, 1, 3)))

    def __call__(self, x: Array, y: Array) -> Array:
        if x.shape != y.shape:
            x, y = (np.array(values) for values in np.broadcast_arrays(x, y))
        values = np.empty(x.shape)
        _evaluate_surface(self.coefficients, *self.x_span, *self.y_span, x.ravel(), y.ravel(), values.ravel())
        return values


def sample_points(span: Span, count: int) -> Array:
    """Where to sample a smooth function so that one polynomial through the samples converges fastest."""
    return _across(span, (chebyshev.chebpts2(count) + 1) / 2)


def _across(span: Span, fractions: Array) -> Array:
    return span[0] + fractions * (span[1] - span[0])


def _cell_nodes(cells: int) -> Array:
    return np.ravel((np.arange(cells)[:, None] + _NODES) / cells)


def _resampler(points: int, cells: int) -> Array:
    """The matrix that turns values at `sample_points` into each cell's six coefficients."""
    to_series = np.linalg.inv(chebyshev.chebvander(chebyshev.chebpts2(points), points - 1))
    at_nodes = chebyshev.chebvander(2 * _cell_nodes(cells) - 1, points - 1) @ to_series
    return np.asarray(_TO_POWERS @ at_nodes.reshape(cells, 6, points)).reshape(cells * 6, points)


@compiled(inline="always")
def _locate(position: float, cells: int) -> tuple[np.uint64, float]:
    """The cell at a position counted in cells, and how far into it the position lies."""
    position = 0.0 if position < 0 else (float(cells) if position > cells else position)
    cell = int(position if position < cells - 1 else cells - 1)  # NaN fails the comparison, and takes the last cell
    return np.uint64(cell), position - cell


@compiled(inline="always")
def _quintic(c: Array, t: float) -> float:
    return float(c[0] + t * (c[1] + t * (c[2] + t * (c[3] + t * (c[4] + t * c[5])))))


@compiled(fastmath={"contract"})
def _evaluate_curve(coefficients: Array, low: float, high: float, x: Array, values: Array) -> None:
    cells = len(coefficients)
    scale = cells / (high - low)
    for i in range(len(x)):
        cell, t = _locate((x[i] - low) * scale, cells)
        values[i] = _quintic(coefficients[cell], t)


@compiled(fastmath={"contract"})
def _evaluate_surface(
    coefficients: Array, x_low: float, x_high: float, y_low: float, y_high: float, x: Array, y: Array, values: Array
) -> None:
    rows, columns = coefficients.shape[:2]
    x_scale, y_scale = rows / (x_high - x_low), columns / (y_high - y_low)
    for i in range(len(x)):
        row, s = _locate((x[i] - x_low) * x_scale, rows)
        column, t = _locate((y[i] - y_low) * y_scale, columns)
        total = 0.0
        for power in range(5, -1, -1):
            total = total * s + _quintic(coefficients[row, column, power], t)
        values[i] = total
