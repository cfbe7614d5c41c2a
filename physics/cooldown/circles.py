"""Circles of any size, by a Hough transform on the direction of edges.

An edge's height doesn't count, so a 13 K rim is found beside a 900 K wall. Circles are rows of
(x, y, radius, support), where support is 1 for a plain disc with a clear edge all the way round.
"""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from ..arrays import Array
from ..compiled import compiled
from .frames import noise_level
from .spots import Spots, pixels_at, ring, spots_on, sunflower

_RADII = 3.0 * 2 ** (np.arange(7) / 4.5)  # tried at each level of the pyramid, in that level's pixels
_WAVENUMBERS = np.linspace(0, np.pi * np.sqrt(2), 512)  # out to the corner of a picture's spectrum
_GATE = 6.0  # squared slope, in noise variances, at which an edge counts by half
_FAINTEST = 0.08  # support below which a circle isn't worth listing
_INSIDE = 0.72 * np.sqrt(np.arange(1, 33) / 32) * sunflower(32)
_RIM = ring(24)


def orientations(pictures: Sequence[Array], noise: float) -> Array:
    """The cosine and sine of twice each pixel's edge angle, fading from length 1 on clear edges to 0 in noise.

    Doubling the angle lets pictures of opposite contrast add up instead of cancelling.
    """
    field = np.zeros((2, *pictures[0].shape), dtype=np.float32)
    for picture in pictures:
        _add_directions(field, picture, noise, 2)
    return field / np.float32(len(pictures))


def outlined_circles(pictures: Sequence[Array], noise: float) -> Iterator[Array]:
    """Circles that aligned pictures outline, whichever side is brighter in each: an octave at a time, largest first."""
    for level in _pyramid(pictures, noise):
        edges = orientations(level.pictures, level.noise)
        yield level.enlarged(_discount(_peaks(edges, 2, level.radii), edges, 2, edges))


def bright_circles(picture: Array, noise: float) -> Iterator[Array]:
    """Circles that are brighter than what lies round them: an octave at a time, largest first."""
    for level in _pyramid([picture], noise):
        downhill = np.zeros((2, *level.pictures[0].shape), dtype=np.float32)
        _add_directions(downhill, -level.pictures[0], level.noise, 1)
        edges = orientations(level.pictures, level.noise)
        yield level.enlarged(_discount(_peaks(downhill, 1, level.radii), downhill, 1, edges))


@compiled()
def _add_directions(field: Array, picture: Array, noise: float, order: int) -> None:
    """Add the direction of the picture's slope (Sobel's), or for order 2 its square as a complex number."""
    gate = np.float32(12 * _GATE * noise**2)  # the stencil's weights multiply the noise's variance by 12
    zero = np.float32(0)
    for row in range(1, len(picture) - 1):
        above, here, below = picture[row - 1], picture[row], picture[row + 1]
        cosines, sines = field[0, row], field[1, row]
        for at in range(len(here) - 2):
            falling, rising = below[at + 2] - above[at], above[at + 2] - below[at]
            across, down = here[at + 2] - here[at], below[at + 1] - above[at + 1]
            x, y = falling + rising + across + across, falling - rising + down + down
            scale = np.float32(1) / np.sqrt(x * x + y * y + gate)
            x, y = (x * scale, y * scale) if scale > 0 else (zero, zero)  # NaN shows no edge
            cosines[at + 1] += x if order == 1 else x * x - y * y
            sines[at + 1] += y if order == 1 else (x + x) * y


class _Level(NamedTuple):
    """Pictures shrunk by `scale`."""

    scale: int
    pictures: Sequence[Array]
    noise: float
    radii: Array

    def enlarged(self, circles: Array) -> Array:
        corner = (self.scale - 1) / 2
        return np.asarray(circles * [self.scale, self.scale, self.scale, 1] + [corner, corner, 0, 0])


def _pyramid(pictures: Sequence[Array], noise: float) -> list[_Level]:
    levels = [_Level(1, pictures, noise, _RADII)]
    while min(pictures[0].shape) >= 32:
        pictures = [_halved(picture) for picture in pictures]
        # The noise is never taken to drop, so that supports compare across levels. It rises where there is texture.
        roughness = float(np.fmax(noise, noise_level(pictures[0])))
        levels.append(_Level(2 * levels[-1].scale, pictures, roughness, _RADII[2:]))
    return levels[::-1]


def _halved(picture: Array) -> Array:
    height, width = (size // 2 * 2 for size in picture.shape)
    rows = picture[0:height:2, :width] + picture[1:height:2, :width]
    return (rows[:, 0::2] + rows[:, 1::2]) / 4


def _peaks(field: Array, order: int, radii: Array) -> Array:
    """Centres that have more support, at their best radius, than their eight neighbours."""
    height, width = field.shape[1:]
    layers = [layer[:height, :width] for layer in _ring_means(field, order, radii)]
    best = reduce(np.maximum, layers)
    padded = np.pad(best, 1)
    rows = np.maximum(np.maximum(padded[:-2], padded[2:]), padded[1:-1])
    highest = np.maximum(np.maximum(rows[:, :-2], rows[:, 2:]), rows[:, 1:-1])
    peaks = np.flatnonzero((best == highest) & (best > _FAINTEST))
    # No more than would pack the frame: the rest are noise.
    y, x = np.divmod(peaks[np.argsort(-best.ravel()[peaks], kind="stable")[: 1000 + best.size // 100]], width)
    return np.column_stack([x, y, radii[np.argmax([layer[y, x] for layer in layers], axis=0)], best[y, x]])


def _ring_means(field: Array, order: int, radii: Array) -> Iterator[Array]:
    """For each radius, how squarely a field of (cos mθ, sin mθ) faces away from each centre, round the ring.

    The ring's kernel has the transform iᵐ Jₘ(kr) exp(imφ), so each radius costs one inverse FFT.
    """
    shape = tuple(fft.next_fast_len(size + int(radii[-1]) + 1, real=True) for size in field.shape[1:])
    along, down = fft.rfftfreq(shape[1]).astype(np.float32), fft.fftfreq(shape[0]).astype(np.float32)
    wave = 2 * np.pi * along + 2j * np.pi * down[:, None]
    wavenumber = np.abs(wave)
    turn = (wave * (1 / (wavenumber + np.float32(1e-9)))) ** order
    cosine, sine = fft.rfft2(field, shape)
    spectrum = 1j**order * (turn.real * cosine + turn.imag * sine)
    nearest = (wavenumber * np.float32(1 / _WAVENUMBERS[1]) + np.float32(0.5)).astype(np.intp)
    for radius in radii:
        yield fft.irfft2(spectrum * _bessel(order, radius).take(nearest), shape, overwrite_x=True)


@cache
def _bessel(order: int, radius: float) -> Array:
    return np.asarray(special.jv(order, _WAVENUMBERS * radius), dtype=np.float32)


def _discount(circles: Array, field: Array, order: int, edges: Array) -> Array:
    """The circles, less the support of a rim that lies to one side (a wall) and of edges on the face (a cluster)."""
    lopsided = np.abs(_facing(circles, _RIM, field, order).real.clip(min=0) @ _RIM) / len(_RIM)
    across = _facing(circles, _INSIDE, edges, 2)
    clutter = (np.abs(across) * (np.abs(across) - across.real)).mean(axis=1)
    circles[:, 3] -= 0.8 * lopsided + clutter
    return circles[circles[:, 3] > _FAINTEST]


def _facing(circles: Array, pattern: Spots, field: Array, order: int) -> Spots:
    """The field at a pattern of spots on each circle, as complex numbers that are real where it faces outwards."""
    spots = spots_on(circles, pattern)
    outwards = np.exp(-1j * order * np.angle(pattern)).astype(np.complex64)
    return np.asarray((pixels_at(field[0], spots) + 1j * pixels_at(field[1], spots)) * outwards)
