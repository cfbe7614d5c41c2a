"""The default method: every unmeasured temperature, with its uncertainty.

Faulty sensors are set aside. A Gaussian process then fills the field from the geometry alone. If the bodies are few
and a thermal network explains their readings, the network fills it too, and each value leans on the surer of the two.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from ...physics.arrays import Array, Mask
from ...physics.cooldown.series import positions
from .calibration import calibrate
from .covariance import describe_places
from .faults import drift_onsets, glitches, stuck_readings
from .hottest import hottest_body
from .kriging import Estimate, Kriging, longest_serving
from .layout import Layout

NETWORK_COORDINATES = 400  # 200 rods or 133 pebbles; the network's cost is cubic in their number
REFIT_GROWTH = 1.6  # a causal run refits whenever its record has grown by this factor
FAULTS = ("healthy", "stuck", "drifting")


class _Filled(NamedTuple):
    estimate: Estimate
    drifting: Mask
    network_share: Array  # for each time


def predict(series: xr.Dataset, *, causal: bool = False) -> xr.Dataset:
    """The series with every NaN filled and its measured values kept. If causal, no time depends on a later one.

    Added are `uncertainty` (one deviation), each sensor's `fault`, `fault_time` and count of `glitches`, `corrected`
    (estimates in place of all such readings), and `hottest` with `hottest_rod` and the 95% band from `hottest_low`
    to `hottest_high`.
    """
    time = series["time"].values.astype(float)
    readings = np.asarray(series["temperature"].transpose("time", "rod").values, dtype=float)
    assembly = _Assembly(series)
    # The matrices are too small for threads to pay, and one thread gives the same digits on every machine size.
    with threadpool_limits(1):
        stuck = stuck_readings(readings, causal=causal)
        glitched = np.zeros(readings.shape, bool)
        if not causal:  # it takes the next reading to tell a glitch from a real jump
            sensors = longest_serving(np.isfinite(readings))
            glitched[:, sensors] = glitches(time, readings[:, sensors])
        sound = _without(readings, stuck | glitched)
        filled = _fill_causally(assembly, time, sound) if causal else _fill(assembly, time, sound)
    return series.assign(_results(time, readings, stuck, glitched, filled)).assign_attrs(
        network_share=round(float(filled.network_share.mean()), 3)
    )


@dataclass(frozen=True)
class _Assembly:
    """The geometry, worked out once and only if it is needed."""

    series: xr.Dataset

    @cached_property
    def places(self) -> Array:
        return describe_places(positions(self.series))

    @property
    def suits_network(self) -> bool:
        centres = positions(self.series)
        spanned = int(np.count_nonzero(np.ptp(centres, axis=0)))
        return len(centres) > 3 and spanned > 1 and len(centres) * spanned <= NETWORK_COORDINATES

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.series)


def _fill(assembly: _Assembly, time: Array, readings: Array, known: int | None = None) -> _Filled:
    """Fill all rows; or, given `known`, learn from that many rows and fill from the last of them on, causally."""
    causal, past, wanted = known is not None, slice(known), slice(known - 1 if known else 0, None)
    sensors, onsets = longest_serving(np.isfinite(readings[past])), np.full(readings.shape[1], np.inf)
    onsets[sensors] = drift_onsets(time[past], readings[past, sensors])
    drifting = (time[:, None] >= onsets) & np.isfinite(readings)
    trusted = _without(readings, drifting)

    kriging = Kriging.fit(time[past], trusted[past], assembly.places)
    estimate = kriging.fill(time, trusted, causal=causal)
    share: Array = np.zeros(len(time))
    if assembly.suits_network and np.isnan(trusted[wanted]).any():
        guess = kriging.fill(time[past], trusted[past]) if causal else estimate
        if network := calibrate(assembly.layout, time[past], trusted[past], guess, float(np.median(kriging.noise))):
            physical = _corrected(network.predict(time), time, trusted, kriging, known)
            estimate, share = _blend(estimate, physical, np.isnan(trusted))
    return _Filled(Estimate(estimate.mean[wanted], estimate.variance[wanted]), drifting[wanted], share[wanted])


def _corrected(physical: Estimate, time: Array, readings: Array, field: Kriging, known: int | None) -> Estimate:
    """The network's temperatures, plus its misfit at the sensors kriged onto the other bodies."""
    residuals = readings - physical.mean
    kriging = Kriging.fit(time[:known], residuals[:known], field.covariance.places)
    if known:  # a forecast's errors are smooth like the field, whereas a fit's are noise
        kriging = replace(kriging, covariance=field.covariance)
    correction = kriging.fill(time, residuals, causal=known is not None)
    return Estimate(physical.mean + correction.mean, physical.variance + correction.variance)


def _without(readings: Array, faulty: Mask) -> Array:
    return np.where(faulty, np.nan, readings) if faulty.any() else readings  # a bed's copy is large


def _blend(statistical: Estimate, physical: Estimate, missing: Mask) -> tuple[Estimate, Array]:
    """The two estimates combined, and the second's mean weight at each time.

    Their errors are correlated, so the surer gets more than its inverse-variance share, and the band does not shrink.
    """
    difference = np.where(missing, physical.mean - statistical.mean, 0.0)
    # Sensors that happen to read alike make the statistics too sure; a gap that the network can't own is theirs.
    doubt = np.maximum(statistical.variance, difference**2 - physical.variance)
    share = np.where(missing, 1 / (1 + (physical.variance / doubt) ** 2), 0.0)
    mean, variance = statistical.mean + share * difference, 1 / ((1 - share) / doubt + share / physical.variance)
    return Estimate(mean, variance), share.sum(axis=1) / missing.sum(axis=1).clip(min=1)


def _fill_causally(assembly: _Assembly, time: Array, readings: Array) -> _Filled:
    """Each stretch of rows is filled by a model that was fitted at its first row. Before any reading, NaN remains."""
    mean, variance = np.full((2, *readings.shape), np.nan)
    drifting, share = np.zeros(readings.shape, bool), np.zeros(len(time))
    for start, stop in pairwise([*_refits(np.isfinite(readings)), len(time)]):
        rows, part = slice(start, stop), _fill(assembly, time[:stop], readings[:stop], known=start + 1)
        (mean[rows], variance[rows]), drifting[rows], share[rows] = part
    return _Filled(Estimate(mean, variance), drifting, share)


def _refits(measured: Mask) -> Iterator[int]:
    """Rows at which the record has grown enough, in length or in sensors, to fit afresh."""
    rows, sensors = np.cumsum(measured.any(axis=1)), np.logical_or.accumulate(measured, axis=0).sum(axis=1)
    due = rows > 0
    while due.any():
        row = int(due.argmax())
        yield row
        due = (rows >= REFIT_GROWTH * rows[row]) | (sensors >= 1.1 * sensors[row])


def _results(time: Array, readings: Array, stuck: Mask, glitched: Mask, filled: _Filled) -> dict[str, xr.Variable]:
    (corrected, variance), faulty = filled.estimate, stuck | filled.drifting
    deviation = np.sqrt(variance)
    hottest = hottest_body(corrected, deviation)
    # A real hot spot at one sensor looks just like a drift, so such readings still lift the band.
    high = np.maximum(hottest.high, np.max(readings, axis=1, where=filled.drifting, initial=0))
    temperature = np.where(np.isnan(readings), corrected, readings)
    unused = faulty | glitched
    deviation[unused] = np.hypot(deviation[unused], readings[unused] - corrected[unused])
    fault = np.select([stuck.any(axis=0), filled.drifting.any(axis=0)], [1, 2]).astype(np.int8)

    field, kelvin = ("time", "rod"), {"units": "K"}
    flags = {"units": "1", "flag_values": list(range(len(FAULTS))), "flag_meanings": " ".join(FAULTS)}
    return {
        "temperature": xr.Variable(field, temperature, kelvin),
        "corrected": xr.Variable(field, corrected, kelvin),
        "uncertainty": xr.Variable(field, deviation, kelvin),
        "fault": xr.Variable("rod", fault, flags),
        "fault_time": xr.Variable("rod", np.where(fault, time[faulty.argmax(axis=0)], np.nan), {"units": "s"}),
        "glitches": xr.Variable("rod", glitched.sum(axis=0), {"units": "1"}),
        "hottest": xr.Variable("time", hottest.temperature, kelvin),
        "hottest_low": xr.Variable("time", hottest.low, kelvin),
        "hottest_high": xr.Variable("time", high, kelvin),
        "hottest_rod": xr.Variable("time", hottest.body, {"units": "1"}),
    }
