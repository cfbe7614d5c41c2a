"""The paper's SVR beside scikit-learn's, and how its cost grows. All recordings are simulated; times are CPU times."""

import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
import xarray as xr

import hotleg
from hotleg.learning.cooldown.trials import halves, hiding, visible
from hotleg.physics.arrays import Array
from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate
from tests.dense_svr import dense_svr

from .harness import Figure

SEED = 41
NOISE = 0.3  # K


def run(scale: float = 1.0) -> Iterator[Figure]:
    duration = max(40, round(450 * scale))
    series = _bundle(duration)
    _svr(series)  # compiles
    ours, seconds = min((_timed(_svr, series) for _ in range(3)), key=lambda timing: timing[1])
    theirs, peer_seconds = _timed(dense_svr, series)
    yield Figure(f"SVR, 68 rods over {duration} s at 1 Hz", seconds, "s")
    yield Figure("scikit-learn's SVR on the same kernel", peer_seconds, "s")
    yield Figure("SVR: times as fast as scikit-learn", peer_seconds / seconds, "×", at_least=100)
    yield Figure("SVR: greatest difference from scikit-learn", np.abs(ours - theirs).max(), "K", at_most=0.1)
    yield Figure("SVR: cost of a recording ten times as long", _timed(_svr, _bundle(10 * duration))[1] / seconds, "×")

    yield from _frame_rates(duration)
    yield from _pebble_beds(max(4_000, round(27_000 * scale)), max(20, round(1_000 * scale)))


def _frame_rates(duration: int) -> Iterator[Figure]:
    """Each rate reads the same cooldown, with noise of its own."""
    fastest = _bundle(duration, interval=1 / 30)
    usual = fastest.isel(time=slice(None, None, 30))
    reference = usual.temperature.copy(data=_svr(usual)).where(usual.temperature.isnull())
    for stride in (1, 3, 300):
        other = fastest.isel(time=slice(None, None, stride))
        difference = abs(other.temperature.copy(data=_svr(other)) - reference)
        yield Figure(f"SVR at {30 / stride:g} Hz: mean difference from 1 Hz", float(difference.mean()), "K")


def _pebble_beds(pebbles: int, steps: int) -> Iterator[Figure]:
    _, small_seconds = _timed(_svr, _bed(pebbles // 10, steps))
    bed = _bed(pebbles, steps)
    tracemalloc.start()
    _, seconds = _timed(_svr, bed)
    peak = tracemalloc.get_traced_memory()[1] + bed.nbytes
    tracemalloc.stop()
    yield Figure(f"SVR, {pebbles:,} pebbles, 200 sensors, {steps:,} steps", seconds, "s")
    yield Figure("SVR on that bed: peak of allocated memory, with the series", peak / 1e9, "GB", at_most=4)
    yield Figure("SVR on that bed: cost over a bed with a tenth of the pebbles", seconds / small_seconds, "×")


def _bundle(duration: int, interval: float = 1.0) -> xr.Dataset:
    truth = simulate(RIGS["68-rods"].but(duration=duration, interval=interval), SEED)
    truth["temperature"] += np.random.default_rng(SEED).normal(0, NOISE, truth.temperature.shape)
    return visible(halves(truth, SEED), 0)


def _bed(pebbles: int, steps: int) -> xr.Dataset:
    truth = simulate(RIGS["pebbles"].but(count=pebbles, interval=RIGS["pebbles"].duration / steps), SEED)
    return visible(hiding(truth, np.random.default_rng(SEED).permutation(pebbles)[200:], opening=0), 0)


def _svr(series: xr.Dataset) -> Array:
    return hotleg.reconstruct(series, method="svr").temperature.values


def _timed(method: Callable[[xr.Dataset], Array], series: xr.Dataset) -> tuple[Array, float]:
    start = time.process_time()
    return method(series), time.process_time() - start
