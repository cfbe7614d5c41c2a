"""Find sensors that have stuck or drift. Wrongly dropping a sound one could hide a hot spot, so the bar is high."""

import numpy as np
from scipy.ndimage import median_filter

from ...physics.arrays import Array, Integers, Mask
from .covariance import RESOLUTION
from .gaps import Anchors, bridge, noise, window_means

FEWEST_REPEATS = 8  # identical readings before a sensor can count as stuck
STUCK_QUANTA = 30  # steps of its own resolution that it must have missed
MOST_WITNESSES = 400
SMALLEST_FAULT = 3.0  # K; within a thermocouple's tolerance, nothing is a fault
SMALLEST_GLITCH = 30.0  # K
GLITCH_SCORE = 30  # times the sensor's noise
FEWEST_PEERS = 10  # sensors needed to know what a sound record looks like
MOST_SUSPECTS = 8
WINDOWS = 20
UNSEEN_SHAPES = 1e-5  # variance allowed for shapes that no other sensor shows, relative to those that they do
DRIFT_SCORE = 8.0  # deviations by which a drift must stand out
DRIFT_SHARE = 0.8  # of all that is odd about a record, the share that the drift must explain


def stuck_readings(readings: Array, *, causal: bool) -> Mask:
    """Readings (time, sensor) that repeat one value while four in five of the other sensors move well away.

    If causal, a reading is marked only once that has become plain; otherwise the whole stretch is.
    """
    stuck = np.zeros(readings.shape, bool)
    for sensor in np.flatnonzero(np.isfinite(readings).sum(axis=0) > FEWEST_REPEATS):
        column = readings[:, sensor]
        rows = np.flatnonzero(np.isfinite(column))
        steps, index = np.abs(np.diff(column[rows], prepend=np.inf)), np.arange(len(rows))
        stretch = np.cumsum(steps > 0) - 1
        began = np.flatnonzero(steps > 0)[stretch]
        # A logger that holds each value for some rows is slow, not stuck.
        usual_length = (began + FEWEST_REPEATS) / (stretch + 1)
        repeats = np.flatnonzero(index - began >= np.maximum(FEWEST_REPEATS, 3 * usual_length))
        if not repeats.size:
            continue
        quantum = np.minimum.accumulate(np.where(steps > 0, steps, np.inf))[repeats]
        enough = np.maximum(SMALLEST_FAULT, STUCK_QUANTA * np.nan_to_num(quantum, posinf=1.0).clip(max=1.0))
        peers = np.flatnonzero(np.isfinite(readings[rows[repeats[0]]]))
        peers = peers[peers != sensor][:: 1 + len(peers) // MOST_WITNESSES]
        moved = np.abs(readings[np.ix_(rows[repeats], peers)] - readings[np.ix_(rows[began[repeats]], peers)])
        movers, witnesses = np.sum(moved > enough[:, None], axis=1), np.isfinite(moved).sum(axis=1)
        plain = np.zeros(len(rows), bool)
        plain[repeats] = movers >= np.maximum(2, 0.8 * witnesses)
        if causal:
            stuck[rows, sensor] = np.maximum.accumulate(np.where(plain, index, -1)) > began
        else:
            stuck[rows, sensor] = np.isin(stretch, stretch[plain]) & (index > began)
    return stuck


def glitches(time: Array, readings: Array) -> Mask:
    """Single readings (time, sensor) that leap far beyond both the one before and the one after."""
    leaps = np.zeros(readings.shape)
    for sensor, column in enumerate(readings.T):
        rows = np.isfinite(column)
        if rows.sum() >= 2 * WINDOWS:  # in a short record, one high reading may be a real peak
            leaps[rows, sensor] = np.abs(column[rows] - median_filter(column[rows], size=3, mode="nearest"))
    return np.asarray(leaps > np.maximum(SMALLEST_GLITCH, GLITCH_SCORE * noise(time, readings)))


def drift_onsets(time: Array, readings: Array) -> Array:
    """The time [s] from which each sensor drifts or is offset, and infinity for a sound one.

    Sound records are mixtures of a few shapes in time, which the other sensors show. A drift is a ramp or a step that
    no such mixture accounts for. This needs no positions, so a sensor is never blamed for being in a hot place.
    """
    onsets = np.full(readings.shape[1], np.inf)
    if len(time) < 2 * WINDOWS:
        return onsets
    window = np.arange(len(time)) * WINDOWS // len(time)
    # Across a long gap, the bridge would put a bend of its own into the record.
    lag = Anchors.of(np.isfinite(readings), causal=False).lag(time)
    sensors = np.flatnonzero(np.isfinite(readings).any(axis=0) & (lag.max(axis=0) < np.ptp(time) / (2 * WINDOWS)))
    if len(sensors) <= FEWEST_PEERS:
        return onsets
    records, _ = window_means(window, WINDOWS, bridge(time, readings[:, sensors], causal=False))
    shapes, first_windows = _fault_shapes(window_means(window, WINDOWS, time[:, None])[0], records.mean(axis=1))
    scatter = float(np.median(noise(time, readings[:, sensors]))) ** 2 * WINDOWS / len(time)

    # Sensors that drift alike would vouch for each other, so round by round the oddest loses its say. That also makes
    # sound ones look odder, so the bar doubles, unless all that have lost their say have proved faulty.
    peers, drifts = np.ones(len(sensors), bool), np.zeros(len(sensors), bool)
    for _ in range(1 + min(len(sensors) // 7, len(sensors) - FEWEST_PEERS, MOST_SUSPECTS)):
        scores, sizes, shares = _match_shapes(records, peers, shapes, scatter)
        bar = DRIFT_SCORE * (1 if (peers | drifts).all() else 2)
        found = ~drifts & ((scores > bar) & (np.abs(sizes) > SMALLEST_FAULT) & (shares > DRIFT_SHARE)).any(axis=1)
        first_rows = np.searchsorted(window, first_windows[shares.argmax(axis=1)] - 1)  # a window early, to be safe
        onsets[sensors[found]] = time[first_rows[found]]
        drifts |= found
        peers[np.argmax(scores.max(axis=1) * peers)] = False
    return onsets


def _fault_shapes(middles: Array, level: Array) -> tuple[Array, Integers]:
    """Ramps, steps and freezes as (window, shape), each of height 1, and the window in which each begins."""
    first = np.arange(WINDOWS - 1)
    begun = np.arange(WINDOWS)[:, None] > first
    # A ramp begins at a window's middle or at its edge.
    ramps = [(middles - begin).clip(min=0) for begin in (middles[first].T, middles[first].T - np.diff(middles.T) / 2)]
    shapes = np.hstack([*ramps, begun, begun * (level[:, None] - level[first] + RESOLUTION)])
    return shapes / np.abs(shapes).max(axis=0), np.tile(first, 4)


def _match_shapes(records: Array, peers: Mask, shapes: Array, scatter: float) -> tuple[Array, Array, Array]:
    """By (sensor, shape): its significance, its size [K], and the share of the record's oddness that it explains."""
    scores, sizes, shares = np.empty((3, records.shape[1], shapes.shape[1]))
    for sensor, record in enumerate(records.T):
        others = records[:, peers & (np.arange(len(peers)) != sensor)]
        covariance, anomaly = np.cov(others), record - others.mean(axis=1)
        ridge = scatter + UNSEEN_SHAPES * np.trace(covariance) / WINDOWS + RESOLUTION**2
        precision = np.linalg.inv(covariance + ridge * np.eye(WINDOWS))
        strengths = np.sum(shapes * (precision @ shapes), axis=0)
        sizes[sensor] = anomaly @ precision @ shapes / strengths
        scores[sensor] = np.abs(sizes[sensor]) * np.sqrt(strengths)
        shares[sensor] = scores[sensor] ** 2 / (anomaly @ precision @ anomaly + RESOLUTION)
    return scores / np.maximum(1, 1.48 * np.median(scores, axis=0)), sizes, shares
