"""Fit the thermal network to readings, by Gauss-Newton steps, and say how far to trust it."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

from ...physics.arrays import Array, Mask
from .gaps import window_means
from .kriging import Estimate
from .layout import Layout
from .network import Network
from .prior import believed_network

ROOM = 296.0  # K; only a first guess at the surroundings
KNOTS = 32  # times at which the network is solved, whatever the number of readings
STRETCH = 40.0  # the last interval between knots over the first
FEWEST_TIMES = 8
ITERATIONS = 20
LONGEST_STEP = 3.0  # in prior deviations
FINEST_FIT = 3e-4  # no network is trusted more closely than this share of the fall in temperature
WORST_FIT = 0.06  # a network that misses the readings by this share of their spread does not describe them
MARGIN = 1.1  # Laplace's band knows nothing of what the network lacks, and ran this narrow on simulated films
FAMILY_PRIOR = 6  # how many members' worth of evidence it takes to change a family's spread


@dataclass(frozen=True)
class Calibration:
    """A fitted network with Laplace's approximation to its uncertainty."""

    network: Network
    scales: "_Scales"
    parameters: Array
    root: Array  # the parameters' covariance is root @ root.T

    def predict(self, time: Array) -> Estimate:
        """Every body's temperature, also beyond the readings that were fitted."""
        knots = self.scales.knots(until=time[-1])
        history = self.network.integrate(self.parameters, knots)
        spread = np.linalg.norm(self.network.differentiate(self.parameters, knots, history) @ self.root, axis=2)
        curves = [self.network.read(self.parameters, history), spread]
        # A local interpolant, so that the values at one time do not depend on how far the knots reach.
        age = self.scales.age(time)
        mean, deviation = PchipInterpolator(knots, self.scales.hottest * np.array(curves), axis=1)(age.clip(min=0))
        return Estimate(mean, np.where(age[:, None] < 0, np.inf, deviation**2))


def calibrate(layout: Layout, time: Array, readings: Array, guess: Estimate, noise: float) -> Calibration | None:
    """The most probable network, or None if no network explains the readings. The guess gives its first state."""
    level = guess.mean.mean(axis=1)
    # A recording may begin while the heater is still on; the network starts when the level first moves.
    heard = np.isfinite(readings).any(axis=1) & (np.arange(len(time)) >= _last_still(level, noise))
    level, first = level[heard], heard.argmax()
    if len(level) < FEWEST_TIMES or np.ptp(level) < max(1.0, 10 * noise):
        return None
    scales = _Scales.of(time[heard], level)
    start = np.array([guess.mean[first], np.sqrt(guess.variance[first]).clip(min=3 * noise)]) / scales.hottest
    network = believed_network(layout, start[0], start[1], ROOM / scales.hottest)
    fit = _Fit(network, _Targets.of(scales, time[heard], readings[heard], noise))
    if not fit.converge(finest=FINEST_FIT * np.ptp(level) / scales.hottest):
        return None
    return Calibration(network, scales, fit.parameters, fit.uncertainty())


def _last_still(level: Array, noise: float) -> int:
    moved = np.abs(level - level[0])
    early = moved[: 1 + np.argmax(moved >= 0.05 * moved.max())]
    return int(np.flatnonzero(early <= min(noise, 1e-3 * moved.max()))[-1])


@dataclass(frozen=True)
class _Scales:
    """The network's units, and its knots, which crowd at the start where a cooldown is fastest."""

    start: float
    duration: float
    time_constant: float
    hottest: float

    @classmethod
    def of(cls, time: Array, level: Array) -> "_Scales":
        moved = np.abs(level - level[0])
        halfway = np.argmax(moved >= moved.max() / 2)
        time_constant = (time[halfway] - time[0]) * max(level[0] - ROOM, moved.max()) / moved[halfway]
        return cls(time[0], time[-1] - time[0], time_constant, level.max())

    def age(self, time: Array) -> Array:
        return (time - self.start) / self.time_constant

    def knots(self, until: float | None = None) -> Array:
        """Knots across the fitted readings or, continuing the same series, to safely beyond `until`."""
        growth, count = np.log(STRETCH) / (KNOTS - 1), KNOTS
        if until is not None:
            count = int(np.log1p((until - self.start) / self.duration * (STRETCH - 1)) / growth) + 3
        return np.asarray(self.duration / self.time_constant * np.expm1(growth * np.arange(count)) / (STRETCH - 1))


@dataclass(frozen=True)
class _Targets:
    """Each sensor's mean reading around each knot, so that the fit costs the same at any frame rate."""

    knots: Array
    present: Mask
    values: Array
    offsets: Array  # from the knot to the mean time of the readings
    noise_variance: Array

    @classmethod
    def of(cls, scales: _Scales, time: Array, readings: Array, noise: float) -> "_Targets":
        knots, age = scales.knots(), scales.age(time)
        window = np.searchsorted((knots[1:] + knots[:-1]) / 2, age)
        values, counts = window_means(window, KNOTS, readings / scales.hottest)
        offsets, _ = window_means(window, KNOTS, 0 * readings + (age - knots[window])[:, None])
        present = counts > 0
        return cls(knots, present, values[present], offsets[present], (noise / scales.hottest) ** 2 / counts[present])

    def minus(self, model: Array) -> Array:
        slopes = np.gradient(model, self.knots, axis=0, edge_order=2)
        return np.asarray(self.values - model[self.present] - slopes[self.present] * self.offsets)


class _Fit:
    """Levenberg-Marquardt on the posterior. The tolerance starts loose and tightens, which avoids local minima."""

    def __init__(self, network: Network, targets: _Targets) -> None:
        self.network, self.targets = network, targets
        self.parameters, self.precision = np.zeros(len(network.families)), np.ones(len(network.families))
        self.history, self.residuals = self._run(self.parameters)
        self.tolerance, self.damping = float(np.sqrt(np.mean(self.residuals**2))), 0.0

    def converge(self, finest: float) -> bool:
        """Improve the parameters until they settle, and say whether they then explain the readings."""
        for iteration in range(ITERATIONS):
            self._linearise()
            promised = self._step()
            misfit = np.sqrt(np.mean(self.residuals**2 - self.targets.noise_variance).clip(min=0))
            allowed = WORST_FIT * self.history[:, : self.network.bodies].std(axis=1).mean()
            if iteration >= 5 and misfit > allowed * (1 + 4 * 0.7 ** (iteration - 5)):
                return False
            # A network's errors last from knot to knot, so each knot counts for less than its misfit suggests.
            tighter = max(2 * misfit, finest, self.tolerance / 2.5)
            if tighter > 0.9 * self.tolerance and promised < 5:
                break
            self.tolerance = min(self.tolerance, tighter)
            if iteration > 2:
                self._learn_spreads()
        return bool(misfit <= allowed)

    def uncertainty(self) -> Array:
        """The root of the parameters' covariance, widened if it understates the errors on sensors left out in turn.

        A sensor is left out only while most of the hidden bodies are, so that it is as hard to predict as they are.
        """
        self._linearise()
        root, present = self._root(), self.targets.present
        hidden = np.where(present.any(axis=1), (~present).sum(axis=1) - (~present.any(axis=0)).sum(), 0)
        knot, body = np.nonzero(present)
        # The shortcut to leave-one-out errors holds only at the linearised problem's exact optimum.
        last_step = root @ (root.T @ self._slope(self.parameters, self.residuals))
        residuals = self.weights * self.residuals - self.jacobian @ last_step
        left_out, squares = hidden[knot] >= hidden.max() / 2, [1.0] * 3  # three imagined sensors steady a few real ones
        for sensor in np.unique(body[left_out]):
            rows = left_out & (body == sensor)
            influence = self.jacobian[rows] @ root
            covariance = np.linalg.inv(np.eye(rows.sum()) - influence @ influence.T)
            squares.append(np.mean((covariance @ residuals[rows]) ** 2 / np.diag(covariance)))
        return np.asarray(root * MARGIN * np.sqrt(max(1.0, float(np.mean(squares)))))

    def _run(self, parameters: Array) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):  # a wild trial ends in NaN, and is rejected for it
            history = self.network.integrate(parameters, self.targets.knots)
            return history, self.targets.minus(self.network.read(parameters, history))

    def _linearise(self) -> None:
        self.weights = 1 / np.sqrt(self.targets.noise_variance + self.tolerance**2)
        derivatives = self.network.differentiate(self.parameters, self.targets.knots, self.history)
        self.jacobian = derivatives[self.targets.present] * self.weights[:, None]
        self.information = self.jacobian.T @ self.jacobian

    def _cost(self, parameters: Array, residuals: Array) -> float:
        return float(np.sum((self.weights * residuals) ** 2) + self.precision @ parameters**2)

    def _step(self) -> float:
        """Take one step downhill, and return the fall in cost that the linear model promised for it."""
        cost, slope = self._cost(self.parameters, self.residuals), self._slope(self.parameters, self.residuals)
        for _ in range(8):
            factor = cho_factor(self.information + np.diag(self.precision + self.damping))
            step = cho_solve(factor, slope)
            promised = float(step @ (slope + self.damping * step))
            # Further passes with the same matrix follow the bend of the valley, which log-conductances make sharp.
            for _ in range(3):
                if not np.abs(step).max() < LONGEST_STEP:
                    break
                trial = self.parameters + step
                history, residuals = self._run(trial)
                if cost - self._cost(trial, residuals) > 0.4 * promised:
                    self.parameters, self.history, self.residuals = trial, history, residuals
                    self.damping /= 2
                    return promised
                step += cho_solve(factor, self._slope(trial, residuals) - self.damping * step, check_finite=False)
            self.damping = max(4 * self.damping, 1.0)
        return 0.0

    def _slope(self, parameters: Array, residuals: Array) -> Array:
        return np.asarray(self.jacobian.T @ (self.weights * residuals) - self.precision * parameters)

    def _root(self) -> Array:
        upper = cholesky(self.information + np.diag(self.precision))
        return np.asarray(solve_triangular(upper, np.eye(len(upper))))

    def _learn_spreads(self) -> None:
        """MacKay's update: let the readings say how uneven the contacts, the capacities and the rest really are."""
        families = self.network.families
        determined = np.bincount(families, 1 - self.precision * np.sum(self._root() ** 2, axis=1))
        precisions = (determined + FAMILY_PRIOR) / (np.bincount(families, self.parameters**2) + FAMILY_PRIOR)
        self.precision = np.where(families > 0, precisions[families], 1.0)
