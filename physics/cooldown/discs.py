"""Fit blurred discs to aligned pictures.

Round each rod's rim, a picture is modelled as the rod, its neighbours and the gaps between them, each with its own
temperature, seen through a Gaussian blur. The temperatures are linear unknowns and are projected out; the centre,
radius and blur follow by Gauss-Newton steps. Because the neighbours are in the model, a contact doesn't bias the radius,
and a hole between rods shows no contrast however round it is.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Array, Integers
from .tube import Tube

_SHARPEST = 0.4  # [pixels] the blur of a pixel's own area
_MOST_NEIGHBOURS = 16
_OUTLIER = 40.0  # squared misfit, over the rim's median, at which a pixel is left out


@dataclass(frozen=True)
class Discs:
    """Fitted discs, and the evidence for each."""

    circles: Array  # rows of (x, y, radius) [pixels]
    blur: float  # [pixels] one deviation
    contrast: Array  # (disc, picture): how much warmer than the gaps beside it
    significance: Array  # of the contrast, in deviations of what the model leaves unexplained


@dataclass(frozen=True)
class Scene:
    """What discs are fitted to."""

    pixels: Array  # (y, x, picture)
    noise: float
    tube: Tube | None

    def fit(self, circles: Array, blur: float, *, steps: int, first: int = 0) -> Discs:
        """Improve the circles from `first` on. Those before it stay put, as neighbours, and so then does the blur."""
        circles = circles[:, :3].copy()
        contrast, significance = np.empty((0, self.pixels.shape[-1])), np.empty(0)
        for _ in range(steps if first < len(circles) else 0):
            (step, blur_step), contrast, significance = self._step(circles, first, blur)
            largest = 0.15 * circles[first:, 2:]
            circles[first:] += np.clip(step, -largest, largest)
            blur = max(_SHARPEST, float(np.clip(blur + blur_step, 0.7 * blur, 1.3 * blur)))
        return Discs(circles[first:], blur, contrast, significance)

    def _step(self, circles: Array, first: int, blur: float) -> tuple[tuple[Array, float], Array, Array]:
        """A Gauss-Newton step in (x, y, radius, blur) for each disc, its contrast, and that one's significance."""
        own = circles[first:]
        width = np.maximum(2.5 * blur, 0.3 * own[:, 2])
        x, y, independent = _rim_pixels(own, width)
        values, usable = self._read(x, y, blur)
        basis, slopes = _model(circles[_neighbours(circles, own, width)], x, y, blur)

        _, misfit, _ = _project(basis, values, usable)
        squares = np.einsum("dkp,dkp->dp", misfit, misfit)
        usable &= squares <= _OUTLIER * (np.median(squares, axis=1, keepdims=True) + self.noise**2)
        levels, misfit, inverse = _project(basis, np.concatenate([values, slopes], axis=1), usable)
        misfit, slopes = misfit[:, :-4], misfit[:, -4:]
        contrast = levels[:, :-4, 0] - levels[:, :-4, -1]

        # Weighting by the misfit's covariance favours the blend of pictures that the model explains best.
        covariance = misfit @ misfit.mT / np.maximum(usable.sum(axis=1) - basis.shape[1], 1)[:, None, None]
        weights = np.linalg.solve(covariance + self.noise**2 / 4 * np.eye(contrast.shape[1]), contrast[..., None])
        weights *= independent[:, None, None]
        information = (weights[..., 0] * contrast).sum(axis=1)
        normal = information[:, None, None] * (slopes @ slopes.mT + 0.02 * np.eye(4)) + 1e-9 * np.eye(4)
        pull = (slopes @ (misfit.mT @ weights))[..., 0]

        # Rods tend to be of one size. A heavy-tailed prior steadies faint ones and lets clear ones differ.
        usual = np.median(circles[:, 2])
        stiffness = 6 / ((0.05 * usual) ** 2 + (own[:, 2] - usual) ** 2)
        normal[:, 2, 2] += stiffness
        pull[:, 2] += stiffness * (usual - own[:, 2])

        spread = inverse[:, 0, 0] + inverse[:, -1, -1] - 2 * inverse[:, 0, -1]
        return _solve(normal, pull, blur_is_free=first == 0), contrast, np.sqrt(information / spread)

    def _read(self, x: Integers, y: Integers, blur: float) -> tuple[Array, Array]:
        """The pixels' values about their mean, as (disc, picture, pixel), and which are in view and clear of the wall."""
        height, width, _ = self.pixels.shape
        values = self.pixels[y.clip(0, height - 1), x.clip(0, width - 1)]
        usable = (x >= 0) & (x < width) & (y >= 0) & (y < height) & np.isfinite(values.sum(axis=-1))
        if self.tube:
            usable &= self.tube.clearance(x, y) > (2 if self.tube.outer > 0 else 3.5) * blur
        values[~usable] = 0
        mean = values.sum(axis=1, keepdims=True) / np.maximum(usable.sum(axis=1), 1)[:, None, None]
        return (values - mean.astype(np.float32)).mT, usable


def _solve(normal: Array, pull: Array, *, blur_is_free: bool) -> tuple[Array, float]:
    """Each disc's step in (x, y, radius), and the one step in blur that they share."""
    blur = float(np.median(np.linalg.solve(normal, pull[..., None])[:, 3])) if blur_is_free else 0.0
    return np.linalg.solve(normal[:, :3, :3], pull[:, :3, None] - blur * normal[:, :3, 3:])[..., 0], blur


def _rim_pixels(circles: Array, width: Array) -> tuple[Array, Array, Array]:
    """Pixels spread evenly over a band round each rim, and the share of them that aren't repeats."""
    count = int(np.clip(20_000 // len(circles), 224, 800))
    inner, outer = np.maximum(circles[:, 2] - 1.5 * width, 0) ** 2, (circles[:, 2] + width) ** 2
    distance = np.sqrt(inner[:, None] + np.outer(outer - inner, np.linspace(0, 1, count)))
    spots = circles[:, :1] + 1j * circles[:, 1:2] + distance * np.exp(2.39996j * np.arange(count))
    x, y = np.rint([spots.real, spots.imag]).astype(np.int32)
    return x, y, np.minimum(np.pi * (outer - inner) / count, 1)


def _neighbours(circles: Array, own: Array, width: Array) -> Integers:
    """For each of `own`, itself and then the circles that come nearest its rim."""
    ranks = np.arange(1, min(len(circles), 2 * _MOST_NEIGHBOURS) + 1)
    distance, nearest = KDTree(circles[:, :2]).query(own[:, :2], k=ranks)
    gaps = distance - circles[nearest, 2] - own[:, 2:]
    gaps[:, 0] = -np.inf
    needed = min((gaps < 1.5 * width[:, None]).sum(axis=1).max(), _MOST_NEIGHBOURS)
    return np.take_along_axis(nearest, gaps.argsort(axis=1)[:, :needed], axis=1)


def _model(groups: Array, x: Integers, y: Integers, blur: float) -> tuple[Array, Array]:
    """The terms of a rim's model (its disc, the neighbours, the gaps' tilt, the gaps), and the disc's derivatives."""
    centre_x, centre_y, radius = np.moveaxis(groups.astype(np.float32), -1, 0)[..., None]
    dx, dy = x[:, None].astype(np.float32) - centre_x, y[:, None].astype(np.float32) - centre_y
    distance = np.sqrt(dx * dx + dy * dy + 1e-6)
    depth = (radius - distance) / blur - blur / (2 * radius)  # blur pulls a curved edge inwards
    cover = 0.5 + 0.5 * np.tanh(depth * (0.7979 + 0.0357 * depth * depth))  # the normal distribution, to 2e-4
    gaps = 1 - cover.sum(axis=1, keepdims=True)
    dx, dy, distance, depth, radius = (array[:, :1] for array in (dx, dy, distance, depth, radius))
    rim = np.exp(-np.minimum(depth * depth, 40) / 2) / (blur * (2 * np.pi) ** 0.5)
    slopes = rim * np.concatenate([dx / distance, dy / distance, np.ones_like(dx), -depth - blur / radius], axis=1)
    return np.concatenate([cover, gaps * dx / radius, gaps * dy / radius, gaps], axis=1), slopes


def _project(basis: Array, values: Array, usable: Array) -> tuple[Array, Array, Array]:
    """Least squares for each disc: the terms' levels, what they leave over, and the normal matrix's inverse."""
    basis, values = basis * usable[:, None], values * usable[:, None]
    inverse = np.linalg.inv(basis @ basis.mT + 1e-3 * np.eye(basis.shape[1]))
    levels = (values @ basis.mT @ inverse).astype(np.float32)
    return levels, values - levels @ basis, inverse
