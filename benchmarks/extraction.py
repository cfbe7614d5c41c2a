"""Finding and measuring rods on simulated films: exact counts, errors, and speed beside SciPy's labelled mean."""

import time
from collections.abc import Iterator

import numpy as np
import xarray as xr
from scipy import ndimage
from scipy.spatial import KDTree

import hotleg
from hotleg.physics.cooldown.camera import Camera, film, in_pixels
from hotleg.physics.cooldown.rigs import RIGS, Rig
from hotleg.physics.cooldown.simulator import simulate

from .harness import Figure

_RIG = RIGS["68-rods"].but(interval=15.0)
_FAINT = {"gap_contrast": -13.0, "noise": 3.0}
# Each has a rig, the smallest rod's radius in pixels, and what sets its camera apart.
CONDITIONS: dict[str, tuple[Rig, float, dict[str, float]]] = {
    "dark gaps": (_RIG, 10, {}),
    "bright gaps": (_RIG, 10, {"gap_contrast": 40.0}),
    "13 K of contrast under 3 K of noise": (_RIG, 10, _FAINT),
    "radius 5": (_RIG, 5, {}),
    "7 rods of radius 25": (RIGS["7-rods"].but(duration=450.0, interval=15.0), 25, {}),
    "500 rods of radius 6": (_RIG.but(count=500), 6, {}),
    "two sizes": (_RIG.but(size_ratio=1.5), 8, {}),
    "drift of 1.4 radii": (_RIG, 10, {"drift_x": 10.0, "drift_y": -10.0}),
    "faint, radius 5 and two sizes at once": (_RIG.but(size_ratio=1.5), 5, _FAINT),
}


def run(scale: float = 1.0) -> Iterator[Figure]:
    seeds = range(max(1, round(10 * scale)))
    for name, (rig, radius, settings) in CONDITIONS.items():
        exact, errors = zip(*(_trial(rig, radius, settings, seed) for seed in seeds), strict=True)
        target = None if "at once" in name else 100
        yield Figure(f"{name}: films with every rod and no other", 100 * np.mean(exact), "%", at_least=target)
        yield Figure(f"{name}: mean error", np.mean(errors), "K", at_most=target and 1.5)
    for rods in 68, 500:
        yield from _speed(rods, frames=max(20, round(2000 * scale)))


def _trial(rig: Rig, radius: float, settings: dict[str, float], seed: int) -> tuple[bool, float]:
    truth = simulate(rig, seed)
    bore = 2 * radius * truth.attrs["wall_radius"] / float(truth["radius"].min())
    side = round(1.1 * bore) + 40
    camera = Camera(width=side, height=side, fill=bore / side, blur=1.2, dead_reading=0.0).but(**settings)
    return _judge(hotleg.extract(film(truth, camera, seed=seed)), in_pixels(truth, camera))


def _judge(series: xr.Dataset, truth: xr.Dataset) -> tuple[bool, float]:
    """Whether the series has exactly the true rods, and the mean error [K] of those that it found."""
    distance, rod = KDTree(np.column_stack([truth.x, truth.y])).query(np.column_stack([series.x, series.y]))
    found = distance < 0.3 * truth["radius"].values[rod]
    errors = np.abs(series["temperature"].values - truth["temperature"].values[:, rod])
    return bool(found.all()) and sorted(rod) == list(range(truth.sizes["rod"])), float(errors[:, found].mean())


def rod_labels(rods: xr.Dataset, shape: tuple[int, ...]) -> np.ndarray:
    """Each rod's number from 1 on the middle of its face, and 0 elsewhere."""
    distance, nearest = KDTree(np.column_stack([rods.x, rods.y])).query(np.indices(shape[::-1]).T)
    return np.where(distance < 0.7 * rods["radius"].values[nearest], nearest + 1, 0)


def _speed(rods: int, frames: int) -> Iterator[Figure]:
    truth = simulate(_RIG.but(count=rods, interval=_RIG.duration / frames), seed=100)
    camera = Camera(width=640, height=512, drift_x=8.0)
    stack, truth = film(truth, camera), in_pixels(truth, camera)
    labels = rod_labels(truth, (512, 640))
    hotleg.extract(stack.isel(time=slice(2)))  # compiles

    start = time.process_time()
    series = hotleg.extract(stack)
    middle = time.process_time()
    for frame in stack["temperature"].values:
        ndimage.mean(frame, labels, np.arange(1, rods + 1))
    ours, peer = middle - start, time.process_time() - middle

    job = f"{rods} rods in {frames:,} frames of 640 × 512"
    yield Figure(f"{job}: mean error", _judge(series, truth)[1], "K", at_most=1.5)
    yield Figure(f"{job}: extract", ours, "CPU s")
    yield Figure(f"{job}: speed over ndimage.mean", peer / ours, "×", at_least=3 if frames >= 2000 else None)
