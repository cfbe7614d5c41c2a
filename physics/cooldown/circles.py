"""Circles of any size, by a Hough transform on the direction of edges.

An edge's height doesn't count, so a 13 K rim is found beside a 900 K wall. Circles are rows of
(x, y, radius, support), where support is 1 for a plain disc with a clear edge all the way round.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import fft, special

from ..arrays import Array
from .frames import gradient, noise_level

_RADII = 3.0 * 2 ** (np.arange(9) / 5)  # tried at each level of the pyramid, in that level's pixels
_GATE = 6.0  # squared slope, in noise variances, at which an edge counts by half
_FAINTEST = 0.08  # support below which a circle isn't worth listing
# Points spread evenly over the inner part of the unit disc, in a sunflower spiral.
_INSIDE = 0.72 * np.sqrt(np.arange(1, 41) / 40) * np.exp(2.39996j * np.arange(40))
_RIM = np.exp(2j * np.pi * np.arange(24) / 24)


def orientations(pictures: Sequence[Array], noise: float) -> Array:
    """The cosine and sine of twice each pixel's edge angle, fading from length 1 on clear edges to 0 in noise.

    Doubling the angle lets pictures of opposite contrast add up instead of cancelling.
    """
    field = np.zeros((2, *pictures[0].shape), dtype=np.float32)
    for picture in pictures:
        x, y = _directions(picture, noise)
        field[0] += x * x - y * y
        field[1] += 2 * x * y
    return field / np.float32(len(pictures))


def outlined_circles(pictures: Sequence[Array], noise: float) -> Array:
    """Circles that aligned pictures outline, whichever side is brighter in each."""

    def search(level: Sequence[Array], noise: float, radii: Array) -> Array:
        edges = orientations(level, noise)
        return _discount(_peaks(edges, 2, radii), edges, 2, edges)

    return _at_every_scale(search, pictures, noise)


def bright_circles(picture: Array, noise: float) -> Array:
    """Circles that are brighter than what lies round them."""

    def search(level: Sequence[Array], noise: float, radii: Array) -> Array:
        downhill = -np.array(_directions(level[0], noise))
        return _discount(_peaks(downhill, 1, radii), downhill, 1, orientations(level, noise))

    return _at_every_scale(search, [picture], noise)


def _directions(picture: Array, noise: float) -> tuple[Array, Array]:
    x, y = gradient(picture)
    length = np.sqrt(x * x + y * y + np.float32(_GATE * noise**2))
    return x / length, y / length


def _at_every_scale(
    search: Callable[[Sequence[Array], float, Array], Array], pictures: Sequence[Array], noise: float
) -> Array:
    found, scale = [search(pictures, noise, _RADII)], 1
    while min(pictures[0].shape) >= 32:
        scale, pictures = 2 * scale, [_halved(picture) for picture in pictures]
        # The gate never drops with the noise, so supports compare across levels. It rises where there is texture.
        roughness = float(np.fmax(noise, noise_level(pictures[0])))
        found.append(search(pictures, roughness, _RADII[2:]) * [scale, scale, scale, 1])
        found[-1][:, :2] += (scale - 1) / 2
    return np.concatenate(found)


def _halved(picture: Array) -> Array:
    height, width = (size // 2 * 2 for size in picture.shape)
    rows = picture[0:height:2, :width] + picture[1:height:2, :width]
    return (rows[:, 0::2] + rows[:, 1::2]) / 4


def _peaks(field: Array, order: int, radii: Array) -> Array:
    """Centres that have more support, at their best radius, than their eight neighbours."""
    height, width = field.shape[1:]
    layers = np.stack([layer[:height, :width] for layer in _ring_means(field, order, radii)])
    best = layers.max(axis=0)
    padded = np.pad(best, 1)
    rows = np.maximum(np.maximum(padded[:-2], padded[2:]), padded[1:-1])
    highest = np.maximum(np.maximum(rows[:, :-2], rows[:, 2:]), rows[:, 1:-1])
    y, x = np.nonzero((best == highest) & (best > _FAINTEST))
    return np.column_stack([x, y, radii[layers[:, y, x].argmax(axis=0)], best[y, x]])


def _ring_means(field: Array, order: int, radii: Array) -> Iterator[Array]:
    """For each radius, how squarely a field of (cos mθ, sin mθ) faces away from each centre, round the ring.

    The ring's kernel has the transform iᵐ Jₘ(kr) exp(imφ), so each radius costs one inverse FFT.
    """
    shape = tuple(fft.next_fast_len(size + int(radii[-1]) + 1, real=True) for size in field.shape[1:])
    wave = (2 * np.pi * (fft.rfftfreq(shape[1]) + 1j * fft.fftfreq(shape[0])[:, None])).astype(np.complex64)
    wavenumber = np.abs(wave)
    turn = (wave / np.maximum(wavenumber, np.float32(1e-9))) ** order
    cosine, sine = fft.rfft2(field, shape)
    spectrum = 1j**order * (turn.real * cosine + turn.imag * sine)
    table = np.linspace(0, np.pi * np.sqrt(2), 512)
    nearest = np.rint(wavenumber / table[1]).astype(np.intp)
    for radius in radii:
        yield fft.irfft2(spectrum * special.jv(order, table * radius).astype(np.float32)[nearest], shape)


def _discount(circles: Array, field: Array, order: int, edges: Array) -> Array:
    """The circles, less the support of a rim that lies to one side (a wall) and of edges on the face (a cluster)."""
    lopsided = np.abs(_facing(circles, _RIM, field, order).real.clip(min=0) @ _RIM) / len(_RIM)
    across = _facing(circles, _INSIDE, edges, 2)
    clutter = (np.abs(across) * (np.abs(across) - across.real)).mean(axis=1)
    circles[:, 3] -= 0.8 * lopsided + clutter
    return circles[circles[:, 3] > _FAINTEST]


def _facing(circles: Array, pattern: Array, field: Array, order: int) -> Array:
    """The field at a pattern of spots on each circle, as complex numbers that are real where it faces outwards."""
    spots = circles[:, :1] + 1j * circles[:, 1:2] + circles[:, 2:3] * pattern
    y, x = np.rint([spots.imag, spots.real]).astype(np.intp)
    cosine, sine = field.reshape(2, -1).take(np.ravel_multi_index((y, x), field.shape[1:], mode="clip"), axis=1)
    return np.asarray((cosine + 1j * sine) * np.exp(-1j * order * np.angle(pattern)).astype(np.complex64))
