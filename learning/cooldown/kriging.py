"""A Gaussian process that fills a field: kriging in space, plus each body's memory of its own readings.

A body that read 5 K above its kriged value when last measured probably still does. How much of such an offset lasts
from one moment to another is not assumed: it is regressed on the sensors that read at both.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import stdtrit

from ...physics.arrays import Array, Integers, Mask
from .covariance import RESOLUTION, Covariance
from .gaps import Anchors, Variogram, bridge, noise, progress, stride

MOST_INFORMANTS = 400  # bodies that others are kriged from; the cost is cubic in this
SNAPSHOTS = 24  # moments that the covariance is fitted to
BLOCK = 2**21  # values worked on at once


class Estimate(NamedTuple):
    """Temperatures [K] and their variances [K²], as (time, body)."""

    mean: Array
    variance: Array


@dataclass(frozen=True)
class Kriging:
    """All that is learned from a record in order to fill it, or its continuation."""

    covariance: Covariance
    informants: Integers
    noise: Array
    strides: Array
    variogram: Variogram
    fallback_variance: float

    @classmethod
    def fit(cls, time: Array, values: Array, places: Array) -> "Kriging":
        """Learn from values (time, body), NaN where unmeasured; `places` come from `describe_places`."""
        informants = longest_serving(np.isfinite(values))
        record = values[:, informants]
        strides = np.array([stride(column) for column in record.T])
        current = _between_samples(time, record, bridge(time, record, causal=False), strides, causal=False)
        rows = np.flatnonzero(np.isfinite(current).any(axis=1))
        snapshots = current[np.unique(rows[np.linspace(0, len(rows) - 1, SNAPSHOTS).round().astype(int)])]
        return cls(
            Covariance.fit(places, informants, snapshots),
            informants,
            noise(time, record),
            strides,
            Variogram.fit(time, current),
            float(np.nanvar(record)) + 1.0,
        )

    def fill(self, time: Array, values: Array, *, causal: bool = False) -> Estimate:
        """The values with their gaps filled, and their variance. If causal, no row depends on a later one."""
        (known, known_variance), voices = self._fill_informants(time, values[:, self.informants], causal)
        filled, variance = values.copy(), np.zeros(values.shape)
        filled[:, self.informants], variance[:, self.informants] = known, known_variance
        others = np.setdiff1d(np.arange(values.shape[1]), self.informants)
        for bodies in np.array_split(others, 1 + len(others) * len(time) // BLOCK):
            self._fill_others(time, Estimate(filled, variance), voices, bodies, causal)
        # The covariance has allowed for the readings' noise in every estimate; only the readings still lack it.
        deviations = np.full(values.shape[1], np.median(self.noise))
        deviations[self.informants] = self.noise
        np.copyto(variance, deviations**2, where=np.isfinite(values))
        return Estimate(filled, variance.clip(min=RESOLUTION**2, out=variance))

    def _fill_informants(self, time: Array, record: Array, causal: bool) -> tuple[Estimate, Integers]:
        """The informants' complete record, and how many of them each row rests on."""
        guess = bridge(time, record, causal=causal)
        filled = _between_samples(time, record, guess, self.strides, causal=causal)
        anchors, present = Anchors.of(np.isfinite(record), causal=causal), np.isfinite(filled)
        variance = self.variogram(anchors.lag(time))
        voices = present.sum(axis=1)
        matrix = self.covariance.between(self.informants, self.informants)
        for rows in _runs(present):
            seen, missing = np.flatnonzero(present[rows[0]]), np.flatnonzero(~present[rows[0]])
            if seen.size and missing.size:
                basis = _Basis.of(matrix[np.ix_(seen, seen)], matrix[np.ix_(seen, missing)], np.diag(matrix)[missing])
                ends = anchors.before[rows[0], missing], anchors.after[rows[0], missing]
                block = np.ix_(rows, missing)
                filled[block], variance[block] = self._krige(time, rows, voices, basis, guess, seen, missing, ends)
        # Moments at which no sensor reads take their values from the moments around them.
        heard = Anchors.of(voices[:, None] > 0, causal=causal)
        variance = heard.interpolate(time, variance) + self.variogram(heard.lag(time))
        return Estimate(heard.interpolate(time, filled), variance), voices[heard.before[:, 0]]

    def _fill_others(self, time: Array, field: Estimate, voices: Integers, bodies: Integers, causal: bool) -> None:
        filled, variance = field
        measured, seen = np.isfinite(filled[:, bodies]), self.informants
        between = self.covariance.between
        basis = _Basis.of(between(seen, seen), between(seen, bodies), self.covariance.variance(bodies))
        anchors, squared_weights = Anchors.of(measured, causal=causal), np.square(basis.whitener.T @ basis.loadings)
        for rows in _runs(measured):
            if (missing := np.flatnonzero(~measured[rows[0]])).size:
                ends = anchors.before[rows[0], missing], anchors.after[rows[0], missing]
                block = np.ix_(rows, bodies[missing])
                filled[block], own = self._krige(
                    time, rows, voices, basis.only(missing), filled, seen, bodies[missing], ends
                )
                inherited = variance[np.ix_(rows, seen)]
                # The informants' errors may be independent, or all alike, as in a silence.
                variance[block] = own + np.maximum(inherited @ squared_weights[:, missing], inherited.min(1)[:, None])

    def _krige(
        self,
        time: Array,
        rows: Integers,
        voices: Integers,
        basis: "_Basis",
        field: Array,
        seen: Integers,
        missing: Integers,
        ends: tuple[Integers, Integers],
    ) -> tuple[Array, Array]:
        """Mean and variance of the `missing` columns of `field` on `rows`; `ends` are their anchors."""
        mean, shape = basis.expand(field[np.ix_(rows, seen)])
        freedom = voices[rows] - 1
        variance = np.outer(self._amplitude(shape, freedom), basis.variance)
        pairs = ends[0].astype(np.int64) * len(time) + ends[1]
        for pair in np.unique(pairs[pairs >= 0]):
            members, anchor_rows = np.flatnonzero(pairs == pair), np.array(divmod(pair, len(time)))
            anchor_mean, anchor_shape = basis.only(members).expand(field[np.ix_(anchor_rows, seen)])
            later = progress(time[rows], time[anchor_rows[:1]], time[anchor_rows[1:]])
            mix = np.column_stack([1 - later, later])
            offset, echo = mix @ (field[np.ix_(anchor_rows, missing[members])] - anchor_mean), mix @ anchor_shape
            energy = np.sum(echo**2, axis=1) + len(seen) * RESOLUTION**2
            # With few sensors the regression says little, and the offset is simply kept.
            lasting = 1 + np.sum(echo * (shape - echo), axis=1) / energy * freedom**2 / (freedom**2 + 4)
            mean[:, members] += lasting[:, None] * offset
            amplitude = self._amplitude(shape - lasting[:, None] * echo, freedom - 1)
            leverage = np.minimum(offset**2 / energy[:, None], basis.variance[members])
            variance[:, members] = amplitude[:, None] * (basis.variance[members] + leverage)
        return mean, variance

    def _amplitude(self, shape: Array, freedom: Integers) -> Array:
        """Each snapshot's variance factor, widened by Student's t because few sensors have estimated it."""
        energy, enough = np.sum(shape**2, axis=1), freedom.clip(min=2)
        estimated = energy / enough * (stdtrit(enough, 0.975) / 1.96) ** 2
        return np.asarray(np.where(freedom < 2, energy + self.fallback_variance, estimated))


@dataclass(frozen=True)
class _Basis:
    """The covariance factorised for one set of sensors, and the bodies to be estimated from them."""

    whitener: Array
    loadings: Array
    variance: Array

    @classmethod
    def of(cls, among_sensors: Array, to_bodies: Array, of_bodies: Array) -> "_Basis":
        whitener = solve_triangular(cholesky(among_sensors, lower=True), np.eye(len(among_sensors)), lower=True)
        loadings = whitener @ to_bodies
        return cls(whitener, loadings, (of_bodies - np.sum(loadings**2, axis=0)).clip(min=0))

    def only(self, bodies: Integers) -> "_Basis":
        return _Basis(self.whitener, self.loadings[:, bodies], self.variance[bodies])

    def expand(self, readings: Array) -> tuple[Array, Array]:
        """The bodies' kriged values, and the readings as independent components of equal variance."""
        level = readings.mean(axis=1, keepdims=True)
        shape = (readings - level) @ self.whitener.T
        return level + shape @ self.loadings, shape


def longest_serving(measured: Mask) -> Integers:
    """The bodies with the most readings, up to the number that others can be kriged from."""
    counts = measured.sum(axis=0)
    # Ties are broken at random, as bodies are often listed from one side of the core to the other.
    order = np.lexsort((np.random.default_rng(0).random(len(counts)), -counts))
    return np.sort(order[: min(np.count_nonzero(counts), MOST_INFORMANTS)])


def _between_samples(time: Array, record: Array, guess: Array, strides: Array, *, causal: bool) -> Array:
    """The record, with the guess standing in between the regular samples of sensors that are slower than the log."""
    anchors, rows = Anchors.of(np.isfinite(record), causal=causal), np.arange(len(time))[:, None]
    span = np.maximum(anchors.after, rows + 1) - np.minimum(anchors.before, rows)
    return np.where((anchors.before >= 0) & (span < 1.5 * strides), guess, record)


def _runs(present: Mask) -> Iterator[Integers]:
    """Stretches of rows over which the same columns are present."""
    changes = 1 + np.flatnonzero((present[1:] != present[:-1]).any(axis=1))
    for start, stop in pairwise([0, *changes, len(present)]):
        yield np.arange(start, stop)
