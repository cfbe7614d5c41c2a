"""How temperatures at different places vary together: a spatial covariance, fitted to the sensors."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial import ConvexHull, KDTree

from ...physics.arrays import Array, Integers

LEVEL_VARIANCE = 1e3  # so large that the common level of a snapshot is left wholly to the data
RESOLUTION = 1e-3  # K; no thermometer here resolves less, and it keeps a uniform field from dividing by zero

# Log-normal priors, as (median, deviation of the logarithm). Variances are relative to the local term's.
_PRIOR = {
    "x": (3.0, 1.0),  # lengths of the local term, in deviations of each coordinate
    "y": (3.0, 1.0),
    "z": (4.0, 1.0),
    "layers": (1.5, 1.5),  # variance of the term that all bodies at one height and depth share
    "height": (2.0, 1.0),  # its lengths
    "radial": (8.0, 1.0),
    "depth": (6.0, 1.0),
    "columns": (0.3, 1.5),  # variance of the term that a vertical column shares
    "nugget": (0.01, 2.0),  # variance of what is each body's own
    "skin": (1.0, 0.7),  # how much rougher the field is at the surface than deep inside
}
_MEDIANS, _SPREADS = np.log([median for median, _ in _PRIOR.values()]), np.array([sd for _, sd in _PRIOR.values()])


def describe_places(positions: Array) -> Array:
    """Unit-free features of each body: x, y, z, distance from the vertical axis, log depth, nearness to the surface."""
    centred = positions - positions.mean(axis=0)
    varies = centred.std(axis=0) > 1e-9 * np.abs(centred).max()
    scaled = np.zeros((len(positions), 3))
    scaled[:, : len(varies)][:, varies] = centred[:, varies] / centred[:, varies].std(axis=0)
    depth = _depth(centred[:, varies])
    return np.column_stack([scaled, 2 * np.hypot(scaled[:, 0], scaled[:, 1]), np.log(0.5 + depth), np.exp(-depth)])


def _depth(points: Array) -> Array:
    """Distance below the convex hull, in typical spacings of the points."""
    points, copy_of = np.unique(points, axis=0, return_inverse=True)
    if points.shape[1] < 2 or len(points) < points.shape[1] + 2:
        return np.zeros(len(copy_of))
    points = points / np.median(np.asarray(KDTree(points).query(points, k=2)[0])[:, 1])
    faces = ConvexHull(points, qhull_options="QJ").equations  # joggled, so that points in one plane have a hull too
    blocks = np.array_split(points, 1 + len(points) // 500)
    depth = np.concatenate([-(block @ faces[:, :-1].T + faces[:, -1]).max(axis=1) for block in blocks])
    return np.asarray(depth.clip(min=0)[copy_of])


@dataclass(frozen=True)
class Covariance:
    """Covariance between bodies up to a factor, which each snapshot sets for itself."""

    places: Array
    logarithms: Array
    typical_deviation: float = np.nan  # K; the root of that factor, averaged over the snapshots that were fitted

    @classmethod
    def typical(cls, places: Array) -> "Covariance":
        """The covariance to expect before any reading."""
        return cls(places, _MEDIANS)

    @classmethod
    def fit(cls, places: Array, sensors: Integers, snapshots: Array) -> "Covariance":
        """The most probable covariance, given snapshots (row, sensor) with NaN where a sensor gave nothing."""
        groups = _group_by_pattern(snapshots)
        if not groups:
            return cls.typical(places)
        # Snapshots of a slow transient repeat one pattern, and must not count as fresh evidence each.
        weight = _independent_patterns(snapshots) / sum(values.shape[1] for _, values in groups)

        def objective(standard: Array) -> tuple[float, Array]:
            def matrix(at: Array) -> Array:
                return cls(places, _MEDIANS + _SPREADS * at).between(sensors, sensors)

            here, step = matrix(standard), 1e-5
            misfit, by_entry = _negative_log_likelihood(here, groups)
            slopes = [np.vdot(by_entry, matrix(standard + step * unit) - here) / step for unit in np.eye(len(standard))]
            return weight * misfit + float(standard @ standard) / 2, weight * np.array(slopes) + standard

        start, bounds = np.zeros(len(_PRIOR)), [(-4.0, 4.0)] * len(_PRIOR)
        best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6})
        fitted = cls(places, _MEDIANS + _SPREADS * best.x)
        return replace(fitted, typical_deviation=_mean_deviation(fitted.between(sensors, sensors), groups))

    def between(self, rows: Integers, columns: Integers) -> Array:
        """The covariance of two sets of bodies."""
        x, y, z, layers, height, radial, depth, column, nugget, skin = np.exp(self.logarithms)
        left, right = self.places[rows], self.places[columns]

        def squared(feature: int, length: float) -> Array:
            return np.square(left[:, feature, None] / length - right[:, feature] / length)

        across = squared(0, x) + squared(1, y)
        local = _rough(across + squared(2, z)) + column * _rough(across) + nugget * np.equal.outer(rows, columns)
        shared = layers * _smooth(squared(2, height) + squared(3, radial) + squared(4, depth))
        return np.asarray(local * np.outer(skin ** left[:, 5], skin ** right[:, 5]) + shared + LEVEL_VARIANCE)

    def variance(self, bodies: Integers) -> Array:
        """The diagonal of `between(bodies, bodies)`."""
        _, _, _, layers, _, _, _, column, nugget, skin = np.exp(self.logarithms)
        return np.asarray((1 + column + nugget) * skin ** (2 * self.places[bodies, 5]) + layers + LEVEL_VARIANCE)


def _rough(squared_distance: Array) -> Array:
    """Matérn's correlation of order 1/2: uneven contacts leave kinks from one body to the next."""
    return np.exp(-np.sqrt(squared_distance))


def _smooth(squared_distance: Array) -> Array:
    """Matérn's correlation of order 3/2."""
    reach = np.sqrt(3 * squared_distance)
    return np.asarray((1 + reach) * np.exp(-reach))


def _group_by_pattern(snapshots: Array) -> list[tuple[Integers, Array]]:
    """For each set of three or more sensors that read together: those sensors, and their anomalies (sensor, row)."""
    patterns, pattern_of = np.unique(np.isfinite(snapshots), axis=0, return_inverse=True)
    groups: list[tuple[Integers, Array]] = []
    for index, pattern in enumerate(patterns):
        if pattern.sum() >= 3:
            values = snapshots[pattern_of == index][:, pattern].T
            groups.append((np.flatnonzero(pattern), values - values.mean(axis=0)))
    return groups


def _independent_patterns(snapshots: Array) -> float:
    """The effective rank of the snapshots: 1 if all have one shape, their number if all are unrelated."""
    readings = np.ma.masked_invalid(snapshots)
    anomalies = (readings - readings.mean(axis=1, keepdims=True)).filled(0.0)
    strengths = np.linalg.svdvals(anomalies / (np.linalg.norm(anomalies, axis=1, keepdims=True) + RESOLUTION)) ** 2
    shares = strengths[strengths > 0] / strengths.sum()
    return float(np.exp(-shares @ np.log(shares)))


def _mean_deviation(matrix: Array, groups: list[tuple[Integers, Array]]) -> float:
    factors = [
        np.sum(values * np.linalg.solve(matrix[np.ix_(present, present)], values), axis=0) / (len(present) - 1)
        for present, values in groups
    ]
    return float(np.sqrt(np.concatenate(factors)).mean())


def _negative_log_likelihood(matrix: Array, groups: list[tuple[Integers, Array]]) -> tuple[float, Array]:
    """The misfit with each snapshot's amplitude profiled out, and its derivative by each entry of the matrix."""
    total, by_entry = 0.0, np.zeros_like(matrix)
    for present, values in groups:
        count, rows = values.shape
        factor = cho_factor(matrix[np.ix_(present, present)])
        precision = cho_solve(factor, np.eye(count))
        weights = precision @ values
        energy = np.sum(weights * values, axis=0) + count * RESOLUTION**2
        total += rows * np.log(np.diag(factor[0])).sum() + (count - 1) / 2 * np.log(energy).sum()
        by_entry[np.ix_(present, present)] += (rows * precision - (count - 1) * (weights / energy) @ weights.T) / 2
    return total, by_entry
