"""The tube round the rods: two concentric edges beyond the outermost of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import ndimage

from ..arrays import Array, Integers
from .spots import Spots, ring

_RAYS = ring(96)
_ROUND = 0.45  # share of the rays whose strongest edge must lie on one circle
_STEP = 0.5  # [pixels] along a ray


@dataclass(frozen=True)
class Tube:
    """A tube's centre and radii [pixels]. `outer` is NaN where only the bore can be seen."""

    x: float
    y: float
    bore: float
    outer: float

    def clearance(self, x: Array | Integers, y: Array | Integers) -> Array:
        """How far inside the bore these points lie [pixels]."""
        return np.asarray(self.bore - np.hypot(x - self.x, y - self.y))

    def holding(self, rods: Array) -> "Tube":
        """With the bore widened to the rods that lean on it: blur pushes a thin wall's two edges apart."""
        excess = rods[:, 2] - self.clearance(rods[:, 0], rods[:, 1])
        leaning = excess[excess > -0.5]
        widening = float(np.median(leaning)) if len(leaning) >= 3 else 0.0
        return replace(self, bore=self.bore + widening) if 0.3 < widening < self.outer - self.bore else self


def find_tube(pictures: Sequence[Array], noise: float, rods: Array) -> Tube | None:
    """The tube round rows of (x, y, radius), which need be neither exact nor complete; None if there is none."""
    centres = rods[:, 0] + 1j * rods[:, 1]
    for picture, beyond in product((pictures[0], pictures[-1]), (0.7, 0.97)):
        centre, radius = _best_circle(_strongest_edges(picture, centres, beyond))
        reach = np.abs(centres - centre) + 0.6 * rods[:, 2]
        if np.mean(inside := reach < radius) > 0.5:
            nearest = np.clip(np.quantile(reach[inside], 0.8), 0.6 * radius, 0.85 * radius)
            radii = np.arange(nearest - 2, 1.5 * radius + 4, _STEP)
            edges = _concentric_edges(pictures, noise, centre, radii, np.quantile(reach[inside], 0.95) - 1)
            if len(edges):
                return Tube(centre.real, centre.imag, *np.append(edges, np.nan)[:2].tolist())
    return None


def _slopes(pictures: Sequence[Array], spots: Spots) -> Array:
    """The rise over two pixels along rays of complex spots, as (picture, ray, spot); NaN out of view."""
    where = [spots.imag, spots.real]
    values = np.array([ndimage.map_coordinates(picture, where, order=1, cval=np.nan) for picture in pictures])
    slopes = np.full_like(values, np.nan)
    slopes[..., 2:-2] = values[..., 4:] - values[..., :-4]
    return slopes


def _strongest_edges(picture: Array, centres: Spots, beyond: float) -> Spots:
    """On rays that start `beyond` this share of the rods, the spot where the picture changes most."""
    middle = centres.mean()
    start = np.quantile(((centres[:, None] - middle) / _RAYS).real, beyond, axis=0)
    spots = middle + _RAYS[:, None] * (start[:, None] + np.arange(0, min(picture.shape) / 1.5, _STEP))
    strength = np.nan_to_num(np.abs(_slopes([picture], spots)[0]))
    return np.asarray(spots[np.arange(len(spots)), strength.argmax(axis=1)])


def _best_circle(spots: Spots) -> tuple[complex, float]:
    """The circle through three spots that meets most others, fitted to them all; of radius 0 if it meets too few."""
    rays = len(spots)
    triples = np.arange(rays)[:, None, None] + np.outer([rays // 3, rays // 5, rays // 8], [0, 1, 2])
    centres, radii = _circles_through(spots[triples.reshape(-1, 3) % rays])
    for _ in range(3):
        met = np.abs(np.abs(spots - centres[:, None]) - radii[:, None]) < 0.75 + 0.008 * radii[:, None]
        on_circle = met[met.sum(axis=1).argmax()]
        if on_circle.mean() < _ROUND / 2:
            break
        centres, radii = _circles_through(spots[None, on_circle])
    return complex(centres[0]), float(radii[0]) if on_circle.mean() >= _ROUND else 0.0


def _circles_through(spots: Spots) -> tuple[Spots, Array]:
    """The least-squares circle through each row of complex spots (Kåsa, 1976)."""
    middle = spots.mean(axis=1)
    offsets = spots - middle[:, None]
    squares = np.abs(offsets) ** 2
    x, y = (np.linalg.pinv(2 * np.stack([offsets.real, offsets.imag], axis=-1)) @ squares[..., None])[..., 0].T
    return middle + x + 1j * y, np.sqrt(squares.mean(axis=1) + x**2 + y**2)


def _concentric_edges(pictures: Sequence[Array], noise: float, centre: complex, radii: Array, rods_end: float) -> Array:
    """Of these radii, the two or fewer at which an edge runs all the way round, in order.

    Short of `rods_end` an edge must be strong, as a weak one there is the step from one ring of rods to the next.
    """
    slopes = _slopes(pictures, centre + _RAYS[:, None] * radii)
    in_view = np.isfinite(slopes).sum(axis=1, keepdims=True)
    ranked = np.take_along_axis(np.sort(slopes, axis=1), in_view * [[1], [5], [9]] // 10, axis=1)
    low, median, high = np.moveaxis(np.where(in_view >= len(_RAYS) // 3, ranked, 0), 1, 0)
    if np.maximum(low, -high).max() < 2 * noise:  # a ring of rods has breaks, and a tube has none
        return radii[:0]
    profiles = np.abs(median)
    # Sharpening parts the two edges of a thin wall, and scaling lets each picture speak, however hot.
    crests = np.maximum(-ndimage.gaussian_filter1d(profiles, 1.5, order=2) * 8 - 0.8 * noise, 0)
    strength = (crests / (crests.max(axis=1, keepdims=True) + noise)).mean(axis=0)
    least = strength.max() * np.where(radii < rods_end, 0.3, 0.004)
    peaks = np.flatnonzero((strength == ndimage.maximum_filter1d(strength, 7)) & (strength > least))
    peaks = peaks[(peaks > 3) & (peaks < len(radii) - 4)]
    peaks = np.sort(peaks[np.argsort(-strength[peaks])[:2]])
    before, peak, after = strength[peaks - 1], strength[peaks], strength[peaks + 1]
    return np.asarray(radii[peaks] + _STEP * np.nan_to_num((after - before) / (2 * (2 * peak - before - after))))
