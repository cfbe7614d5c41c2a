"""A full recording from .seq to rod series, and the simulator's cost on a pebble bed.

The recording is generated, and with its stack needs 25 GB in the temporary folder.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from hotleg.physics.cooldown.camera import Camera, film, in_pixels
from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate
from tests.flir_files import FURNACE_RANGE, block, counts_of

from .harness import Figure, measure

RATE = 30
CAMERA = Camera(width=640, height=480, noise=0, blur=1.2, dead_pixels=0)
NOISE = 12  # counts: 0.2 K on the rods and 1 K on the room


def run(scale: float = 1.0) -> Iterator[Figure]:
    yield from _recording(max(10, round(450 * scale)))
    yield from _pebbles(round(27_000 * scale))


def write_recording(path: Path, seconds: int) -> xr.Dataset:
    """Film 68 simulated rods into a .seq, and return the truth, at 1 Hz and in pixels."""
    truth = simulate(RIGS["68-rods"].but(duration=seconds + 1), seed=5)
    rng = np.random.default_rng(5)
    pixels = CAMERA.width * CAMERA.height
    noise = rng.normal(0.5, NOISE, 20 * pixels).astype(np.float32)  # the half makes truncation round
    with path.open("wb") as stream:
        for first in range(0, seconds, 50):
            keys = counts_of(film(truth, CAMERA, slice(first, first + 51))["temperature"].values)
            for number in range((len(keys) - 1) * RATE):
                key, step = divmod(number, RATE)
                counts = keys[key] + step / RATE * (keys[key + 1] - keys[key])
                counts += noise[rng.integers(19 * pixels) :][:pixels].reshape(counts.shape)
                stream.write(block(counts.astype(np.uint16), first + number / RATE, camera=FURNACE_RANGE))
    return in_pixels(truth, CAMERA)


def _recording(seconds: int) -> Iterator[Figure]:
    with TemporaryDirectory() as temporary:
        short, full = Path(temporary, "short"), Path(temporary, "full")
        _, _, short_peak = _to_series(short, max(1, seconds // 10))
        truth, elapsed, peak = _to_series(full, seconds)
        size = (full / "rods.seq").stat().st_size
        stored = sum(file.stat().st_size for file in (full / "stack.zarr").rglob("*"))
        label = f"{seconds} s of 640 × 480 at {RATE} Hz ({size / 1e9:.1f} GB)"
        yield Figure(f"{label}: from .seq to rod series", elapsed, "s")
        yield Figure("Time filmed over time taken", seconds / elapsed, "×", at_least=1)
        yield Figure("Peak memory of all processes", peak / 1e9, "GB")
        yield Figure("Peak memory over that for a tenth of the length", peak / short_peak, "×", at_most=1.3)
        yield Figure("Size of the stack, counts and temperatures, over the file's", stored / size, "×")
        yield Figure("Mean error of the rods", _error(xr.open_zarr(full / "rods/series.zarr"), truth), "K", at_most=0.5)


def _to_series(folder: Path, seconds: int) -> tuple[xr.Dataset, float, int]:
    """The truth, and the wall time [s] and the peak memory [bytes] of the two commands, each with its own services."""
    folder.mkdir()
    truth = write_recording(folder / "rods.seq", seconds)
    ingest = measure("cooldown", "ingest", folder / "rods.seq", "--out", folder / "stack.zarr")
    extract = measure("cooldown", "extract", folder / "stack.zarr", "--out", folder / "rods")
    return truth, ingest[0] + extract[0], max(ingest[1], extract[1])


def _error(series: xr.Dataset, truth: xr.Dataset) -> float:
    found = KDTree(np.column_stack([series["x"], series["y"]])).query(np.column_stack([truth["x"], truth["y"]]))[1]
    measured = series["temperature"].values[::RATE, found]
    return float(np.abs(measured - truth["temperature"].values[: len(measured)]).mean())


def _pebbles(count: int) -> Iterator[Figure]:
    def cost(pebbles: int) -> float:
        start = time.process_time()
        simulate(RIGS["pebbles"].but(count=pebbles))
        return time.process_time() - start

    cost(100)  # compiles
    small, large = cost(count // 10), cost(count)
    yield Figure(f"Simulating {count:,} pebbles over 1,000 times", large, "CPU s")
    yield Figure("Cost per pebble over that of a bed a tenth the size", large / small / 10, "×", at_most=1.5)
