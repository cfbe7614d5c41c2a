"""Simulated films of rod bundles with known truth, drawn without any of the product's code."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy import ndimage
from scipy.spatial import KDTree

AMBIENT = 305.0


@dataclass
class Film:
    stack: xr.Dataset
    centres: np.ndarray  # (x, y) in the first frame
    radii: np.ndarray
    temperature: np.ndarray  # (time, rod)
    wall: np.ndarray  # (time,) mean round the tube
    drift: np.ndarray  # (time, 2)
    bore: float
    middle: np.ndarray = None  # of the tube


def pack(rng, radii, fill, gravity):
    """Centres of discs pushed apart inside a circle that they fill to this fraction, and its radius."""
    bore = np.sqrt((radii**2).sum() / fill)
    turn = np.arange(len(radii)) * 2.39996
    centres = np.sqrt(np.linspace(0, 1, len(radii)))[:, None] * np.c_[np.cos(turn), np.sin(turn)] * 0.9 * bore
    centres += rng.normal(0, 0.4 * radii.mean(), centres.shape)
    speed = np.zeros_like(centres)
    for step in range(700):
        if step % 5 == 0:
            i, j = KDTree(centres).query_pairs(2.8 * radii.max(), output_type="ndarray").T
        apart = centres[i] - centres[j]
        distance = np.hypot(*apart.T)
        push = apart * (np.maximum(radii[i] + radii[j] - distance, 0) / distance)[:, None]
        reach = np.hypot(*centres.T)
        force = -centres * (np.maximum(reach + radii - bore, 0) / reach)[:, None]
        force[:, 1] += gravity * radii.mean() * 0.02 * 0.5 ** (max(step - 150, 0) / 40)
        np.add.at(force, i, push)
        np.add.at(force, j, -push)
        speed = 0.85 * speed + 0.25 * force
        centres += speed
    return centres, bore


def lattice(rings, radius, pitch):
    """A hexagonal bundle, and the radius of the tube that just holds it."""
    a, b = np.mgrid[-rings : rings + 1, -rings : rings + 1].reshape(2, -1)
    spots = (pitch * 2 * radius * (a + b * np.exp(1j * np.pi / 3)) * np.exp(0.2j))[np.abs(a + b) <= rings]
    return np.c_[spots.real, spots.imag], np.abs(spots).max() + radius


def film(
    seed=0, *, rods=68, radius=10.0, sizes=(1.0,), fill=0.76, rings=0, pitch=1.0, missing=0, tube=True, gaps="nearest",
    contrast=(-60.0, -25.0), noise=1.0, blur=1.2, frames=20, drift=0.0, jump=0.0, faulty=12, start=0.0, shape=None,
):  # fmt: skip
    """A cooling bundle. `gaps` picks the renderer; `contrast` is the gaps' excess [K] in the first and last frame.

    "nearest" gaps follow the closest rod, "smooth" ones a blur of the rods, and "flat" ones the bundle's mean.
    """
    rng = np.random.default_rng(seed)
    if rings:
        centres, bore = lattice(rings, radius, pitch)
        radii = np.full(len(centres), float(radius))
    else:
        radii = radius * rng.permutation(np.resize(sizes, rods))
        centres, bore = pack(rng, radii, min(fill, 0.70 if rods < 30 else 1), gravity=1)
    kept = rng.permutation(len(radii))[missing:]
    centres, radii = centres[kept], radii[kept]
    outer = bore + max(4, 0.08 * bore)
    side = int(2 * (outer + 8 + drift + jump))
    shape = shape or (side, side + 30)
    middle = np.array(shape[::-1]) / 2 + rng.uniform(-2, 2, 2)

    age = np.linspace(0, 1, frames)
    lag = 1 + 0.45 * (np.hypot(*centres.T) / bore) ** 2 + 0.1 * centres[:, 1] / bore + rng.normal(0, 0.04, len(radii))
    cooled = (start + age)[:, None]
    temperature = AMBIENT + (895 + rng.normal(0, 2, len(radii))) * np.exp(-0.7 * cooled * lag)
    wall = AMBIENT + 855 * np.exp(-1.2 * cooled[:, 0] ** 0.6)
    heading = np.exp(2j * np.pi * rng.random(2))
    path = drift * age * heading[0] + jump * (age > 0.4) * heading[1]
    path = np.c_[path.real, path.imag]

    y, x = np.indices(shape) - middle[::-1, None, None]
    distance, nearest = KDTree(centres).query(np.stack([x, y], axis=-1), k=7 if len(set(sizes)) > 2 else 3)
    nearest = np.take_along_axis(nearest, (distance - radii[nearest]).argsort(axis=-1), -1)
    cover = np.clip(
        radii[nearest] - np.hypot(x[..., None] - centres[nearest, 0], y[..., None] - centres[nearest, 1]) + 0.5, 0, 1
    )
    in_bore, in_tube = (np.clip(edge - np.hypot(x, y) + 0.5, 0, 1) for edge in (bore, outer))
    pattern = rng.normal(0, 0.3 * noise, shape)
    dead = tuple(rng.integers(0, size, faulty) for size in shape)
    stack = np.empty((frames, *shape), dtype=np.float32)
    for index, now in enumerate(temperature):
        behind = now[nearest[..., 0]]
        if gaps != "nearest":
            behind = ndimage.gaussian_filter(behind, radius) if gaps == "smooth" else np.full(shape, now.mean())
        behind = behind + np.interp(age[index], [0, 1], contrast)
        scene = behind + (cover * (now[nearest] - behind[..., None])).sum(axis=-1)
        if tube:
            around = wall[index] - 30 * age[index] * y / outer
            scene = AMBIENT + in_tube * (around - AMBIENT) + in_bore * (scene - around)
        scene = ndimage.gaussian_filter(scene, blur)
        if path[index].any():
            scene = ndimage.shift(scene, path[index, ::-1], order=1, mode="nearest")
        stack[index] = scene + pattern + rng.normal(0, noise, shape)
        stack[index][dead] = np.resize([0.0, 273.15, 2000.0, np.nan], faulty)
    dataset = xr.Dataset({"temperature": (("time", "y", "x"), stack, {"units": "K"})}, {"time": 450 * age})
    return Film(dataset, centres + middle, radii, temperature, wall, path, bore, middle)
