"""Fit blurred discs to aligned pictures.

Round each rod's rim, a picture is modelled as the rod, its neighbours and the gaps between them, each with its own
temperature, seen through a Gaussian blur. The temperatures are linear unknowns and are projected out; the centre,
radius and blur follow by Gauss-Newton steps. Because the neighbours are in the model, contacts don't bias the radius,
and a hole between rods shows no contrast however round it is.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Integers, Mask
from .spots import nearest_rims, pixels_at, spots_on, sunflower
from .tube import Tube

_SHARPEST = 0.4  # [pixels] the blur of a pixel's own area
_MOST_NEIGHBOURS = 16
_SLACK, _SPRING = 0.3, 10.0  # solids overlap freely by so many pixels, and then resist with this inverse variance
_OUTLIER = 40.0  # squared misfit, over the rim's median, at which a pixel is left out


@dataclass(frozen=True)
class Discs:
    """Fitted discs, and the evidence for each."""

    blur: float  # [pixels] one deviation
    circles: Array  # rows of (x, y, radius) [pixels]
    contrast: Array  # (disc, picture): how much warmer than the gaps beside it
    crispness: Array  # the contrast over one pixel's misfit, in the blend of pictures that suits the disc best
    significance: Array  # the same contrast over its own deviation

    def __getitem__(self, which: Mask) -> "Discs":
        return Discs(self.blur, *(array[which] for array in self._arrays))

    def __add__(self, others: "Discs") -> "Discs":
        return Discs(self.blur, *map(np.concatenate, zip(self._arrays, others._arrays, strict=True)))

    @property
    def _arrays(self) -> tuple[Array, ...]:
        return self.circles, self.contrast, self.crispness, self.significance


@dataclass(frozen=True)
class Scene:
    """What discs are fitted to."""

    pixels: Array  # (y, x, picture)
    noise: float
    tube: Tube | None

    def fit(self, circles: Array, blur: float, *, steps: int, first: int = 0) -> Discs:
        """Improve the circles from `first` on. Those before it stay put, as neighbours, and so then does the blur."""
        for remaining in reversed(range(steps)):
            discs = self._step(circles, first, blur, rough=remaining > 1)
            circles, blur = np.concatenate([circles[:first], discs.circles]), discs.blur
        return discs

    def _step(self, circles: Array, first: int, blur: float, *, rough: bool) -> Discs:
        """One Gauss-Newton step. A rough one reads half the pixels, and takes none for wild: a rim may be far off."""
        own = circles[first:]
        width = np.maximum(2.5 * blur, 0.3 * own[:, 2])
        x, y, independent = _rim_pixels(own, width, np.clip(16_000 // len(own), 192, 640) // (1 + rough))
        values, usable = self._read(x, y)
        groups = circles[_neighbours(circles, own, width)]
        basis, slopes = _model(groups, x, y, blur)
        if self.tube:
            depth = (-self.tube.clearance(x, y) / blur).astype(np.float32)
            usable &= depth < (0 if self.tube.outer > 0 else -2)  # a lone edge may be a thin wall's outer one
            # The bore's edge, and its derivatives, which take up errors in its radius and sharpness.
            wall = np.stack([_normal_share(depth), bell := _normal_density(depth), depth * bell], axis=1)
            basis = np.concatenate([basis[:, :-1], wall, basis[:, -1:]], axis=1)

        terms = basis, np.concatenate([values, slopes], axis=1), usable
        levels, misfit, inverse = _project(*terms) if rough else _robust_project(*terms, self.noise)
        misfit, slopes = misfit[:, :-4], misfit[:, -4:]
        contrast = levels[:, :-4, 0] - levels[:, :-4, -1]
        spread = inverse[:, 0, 0] + inverse[:, -1, -1] - 2 * inverse[:, 0, -1]

        weights = self._weights(misfit, np.maximum(usable.sum(axis=1) - basis.shape[1], 1), contrast)
        crispness = np.sqrt((weights[..., 0] * contrast).sum(axis=1))
        normal = (independent * crispness**2)[:, None, None] * (slopes @ slopes.mT + 0.02 * np.eye(4))
        pull = independent[:, None] * (slopes @ (misfit.mT @ weights))[..., 0]

        self._add_solidity(normal, pull, groups)
        own, blur = _stepped(own, blur, normal, pull, float(np.median(circles[:, 2])), blur_is_free=first == 0)
        return Discs(blur, own, contrast, crispness, crispness * np.sqrt(independent / spread))

    def _weights(self, misfit: Array, freedom: Integers, contrast: Array) -> Array:
        """Each disc's weights for the pictures: they favour the blend that its model explains best."""
        covariance = misfit @ misfit.mT / freedom[:, None, None]
        floor = self.noise**2 / 4 + 1e-5 * covariance.trace(axis1=1, axis2=2)[:, None, None]  # noise, and rounding
        return np.linalg.solve(covariance + floor * np.eye(contrast.shape[1]), contrast[..., None])

    def _add_solidity(self, normal: Array, pull: Array, groups: Array) -> None:
        """Add springs that push a disc out of its neighbours and the wall. They only sway a faint one."""
        own, others = groups[:, :1], groups[:, 1:]
        towards = others[..., :2] - own[..., :2]
        overlap = own[..., 2] + others[..., 2] - _SLACK - np.linalg.norm(towards, axis=-1)
        if self.tube:
            towards = np.concatenate([towards, own[..., :2] - [self.tube.x, self.tube.y]], axis=1)
            overlap = np.hstack([overlap, own[..., 2] - _SLACK - self.tube.clearance(own[..., 0], own[..., 1])])
        towards /= np.linalg.norm(towards, axis=-1, keepdims=True) + 1e-9
        slopes = np.dstack([towards, np.ones(overlap.shape)]) * (overlap[..., None] > 0)
        normal[:, :3, :3] += _SPRING * slopes.mT @ slopes
        pull[:, :3] -= _SPRING * (slopes.mT @ overlap[..., None])[..., 0]

    def _read(self, x: Integers, y: Integers) -> tuple[Array, Mask]:
        """The pixels' values about their mean, as (disc, picture, pixel), and which are in view."""
        height, width, _ = self.pixels.shape
        values = np.ascontiguousarray(pixels_at(self.pixels, x + 1j * y).mT)
        usable = (x >= 0) & (x < width) & (y >= 0) & (y < height) & np.isfinite(values.sum(axis=1))
        np.copyto(values, 0, where=~usable[:, None])
        values -= values.sum(axis=2, keepdims=True) / usable.sum(axis=1, dtype=np.float32).clip(min=1)[:, None, None]
        return values, usable


def _stepped(
    circles: Array, blur: float, normal: Array, pull: Array, usual: float, *, blur_is_free: bool
) -> tuple[Array, float]:
    """The circles and their shared blur after a bounded step, from the normal equations in (x, y, radius, blur)."""
    # Rods tend to be of the usual radius. A heavy-tailed prior steadies faint ones and lets clear ones differ.
    stiffness = 6 / ((0.05 * usual) ** 2 + (circles[:, 2] - usual) ** 2)
    normal = normal + 1e-9 * np.eye(4) + stiffness[:, None, None] * np.diag([0, 0, 1, 0])
    pull = (pull + np.outer(stiffness * (usual - circles[:, 2]), [0, 0, 1, 0]))[..., None]

    change = float(np.median(np.linalg.solve(normal, pull)[:, 3])) if blur_is_free else 0.0
    change = float(np.clip(change, max(_SHARPEST - blur, -0.3 * blur), 0.3 * blur))
    step = np.linalg.solve(normal[:, :3, :3], pull[:, :3] - change * normal[:, :3, 3:])[..., 0]
    return circles + np.clip(step, -0.15 * circles[:, 2:], 0.15 * circles[:, 2:]), blur + change


def _rim_pixels(circles: Array, width: Array, count: int) -> tuple[Integers, Integers, Array]:
    """Pixels spread evenly over a band round each rim, and the share of them that aren't repeats."""
    inner, outer = np.maximum(circles[:, 2] - 1.5 * width, 0) ** 2, (circles[:, 2] + width) ** 2
    distance = np.sqrt(inner[:, None] + np.outer(outer - inner, np.linspace(0, 1, count)))
    spots = spots_on(circles, distance / circles[:, 2:] * sunflower(count))
    x, y = np.rint([spots.real, spots.imag]).astype(np.int32)
    return x, y, np.minimum(np.pi * (outer - inner) / count, 1)


def _neighbours(circles: Array, own: Array, width: Array) -> Integers:
    """For each of `own`, itself and then the circles that come nearest its rim."""
    rims, nearest = nearest_rims(circles, own[:, :2], 2 * _MOST_NEIGHBOURS)
    gaps = rims - own[:, 2:]
    gaps[:, 0] = -np.inf
    needed = min((gaps < 1.5 * width[:, None]).sum(axis=1).max(), _MOST_NEIGHBOURS)
    return np.take_along_axis(nearest, gaps.argsort(axis=1)[:, :needed], axis=1)


def _model(groups: Array, x: Integers, y: Integers, blur: float) -> tuple[Array, Array]:
    """The terms of a rim's model (its disc, the neighbours, the gaps' tilt, the gaps), and the disc's derivatives."""
    centre_x, centre_y, radius = np.moveaxis(groups.astype(np.float32), -1, 0)[..., None]
    dx, dy = x[:, None].astype(np.float32) - centre_x, y[:, None].astype(np.float32) - centre_y
    distance = np.sqrt(dx * dx + dy * dy + 1e-6)
    depth = (radius - distance) / blur - blur / (2 * radius)  # blur pulls a curved edge inwards
    cover = _normal_share(depth)
    gaps = 1 - cover.sum(axis=1, keepdims=True)
    dx, dy, distance, depth, radius = (array[:, :1] for array in (dx, dy, distance, depth, radius))
    rim = _normal_density(depth) / blur
    slopes = rim * np.concatenate([dx / distance, dy / distance, np.ones_like(dx), -depth - blur / radius], axis=1)
    return np.concatenate([cover, gaps * dx / radius, gaps * dy / radius, gaps], axis=1), slopes


def _normal_share(z: Array) -> Array:
    """The normal distribution function to 2e-4, many times faster than SciPy's.

    >>> _normal_share(np.array([-1.96, 0.0, 1.0])).round(3)
    array([0.025, 0.5  , 0.841])
    """
    return 0.5 + 0.5 * np.tanh(z * (0.7979 + 0.0357 * z * z))


def _normal_density(z: Array) -> Array:
    return np.asarray(np.exp(-np.minimum(z * z, 40) / 2) / (2 * np.pi) ** 0.5)  # bounded, as underflow is slow


def _robust_project(basis: Array, values: Array, usable: Mask, noise: float) -> tuple[Array, Array, Array]:
    """Like `_project`, done again for any disc that has wild pixels, such as a glint's, without them."""
    levels, misfit, inverse = _project(basis, values, usable)
    squares = np.einsum("dkp,dkp->dp", misfit[:, :-4], misfit[:, :-4])
    tame = squares <= _OUTLIER * (np.median(squares, axis=1, keepdims=True) + noise**2)
    again = ~tame.all(axis=1)
    levels[again], misfit[again], inverse[again] = _project(basis[again], values[again], (usable & tame)[again])
    return levels, misfit, inverse


def _project(basis: Array, values: Array, usable: Mask) -> tuple[Array, Array, Array]:
    """Least squares for each disc: the terms' levels, what they leave over, and the normal matrix's inverse."""
    basis, values = basis * usable[:, None], values * usable[:, None]
    inverse = np.linalg.inv(basis @ basis.mT + 1e-3 * np.eye(basis.shape[1]))
    levels = (values @ basis.mT @ inverse).astype(np.float32)
    return levels, values - levels @ basis, inverse
