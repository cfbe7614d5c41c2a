"""Find the rods and the tube in a few aligned pictures, with no count, size or sign of contrast given.

1. A Hough transform lists circles of every size. The size that covers most of the scene gives sure examples of rods.
2. The examples show which blend of the pictures makes rods stand out best, and that blend is searched again.
3. Circles are packed in, best first, and fitted as blurred discs. Those with no contrast against the gaps are dropped,
   and the room that they leave is offered to the rest.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ...errors import InputError
from ..arrays import Array, Mask
from ..compiled import compiled
from .blends import fine_blend, rough_blend
from .circles import bright_circles, outlined_circles
from .discs import Discs, Scene
from .tube import Tube, find_tube
from .vacancies import vacancies
from .views import Views

FEWEST_RODS = 3
_SIZE_CLASS = 1.3  # radii within this factor count as one size
_SIZE_RANGE = 6.0  # no rod is this many times smaller than the commonest size
_ROUNDS = 12
_USUAL_BLUR = 1.2  # [pixels] where the fit starts


@dataclass(frozen=True)
class Bundle:
    """Where the rods and their tube lie [pixels]."""

    rods: Array  # rows of (x, y, radius)
    blur: float  # one deviation
    tube: Tube | None
    clearest: int  # the view that shows the rods best


def find_bundle(views: Views) -> Bundle:
    """The bundle that the views show, with its rods in reading order."""
    outlined = outlined_circles(views.pictures, views.noise)
    examples = _commonest_size(outlined)
    if len(examples) < FEWEST_RODS:
        raise _no_rods()
    pixels = np.stack(views.pictures, axis=-1)
    blend = rough_blend(pixels, views.noise, examples)
    bright = bright_circles(pixels @ blend, views.noise)
    examples = max(examples, _commonest_size(bright), key=_coverage)
    scene = Scene(pixels, views.noise, find_tube(views.pictures, views.noise, examples))
    candidates = _plausible(np.concatenate([bright, outlined]), examples, scene.tube)[:, :3]
    candidates[:, 2] += _shortfall(examples)
    first = _separate(candidates, 0, 0.8)
    discs = scene.fit(candidates[first], _USUAL_BLUR, steps=4)
    discs = discs[_real(discs, scene)]
    discs = _fill(scene, discs, candidates[~first])
    x, y, radius = discs.circles.T
    row = np.floor((y - y.min()) / (2 * np.median(radius)))
    return Bundle(discs.circles[np.lexsort((x, row))], discs.blur, scene.tube, _clearest(discs))


def bundle_at(views: Views, rods: Array) -> Bundle:
    """The bundle whose rods are given, as rows of (x, y, radius): only its tube and the blur are looked for."""
    tube = find_tube(views.pictures, views.noise, rods)
    discs = Scene(np.stack(views.pictures, axis=-1), views.noise, tube).fit(rods, _USUAL_BLUR, steps=5)
    return Bundle(rods, discs.blur, tube, _clearest(discs))


def _clearest(discs: Discs) -> int:
    return int(np.quantile(np.abs(discs.contrast), 0.25, axis=0).argmax())


def _no_rods() -> InputError:
    return InputError(
        f"The frames show no bundle of at least {FEWEST_RODS} rods. They must face the rods' ends, in focus, with each "
        "rod at least 4 pixels in radius. If they do, give the rods' positions in a table (--rods)."
    )


def _commonest_size(circles: Array) -> Array:
    """The best separate circles of the size that covers most of the scene."""
    circles = circles[np.argsort(-circles[:, 3], kind="stable")]
    classes = []
    for size in np.exp(np.arange(np.log(3.2), np.log(1.3 * circles[:, 2].max(initial=1)), 0.2)):
        alike = circles[np.abs(np.log(circles[:, 2] / size)) < np.log(_SIZE_CLASS)]
        alike = alike[_separate(alike, 0, 1.0)]
        if len(alike) >= FEWEST_RODS:
            classes.append(alike[alike[:, 3] >= 0.6 * alike[FEWEST_RODS - 1, 3]])
    return max(classes, key=_coverage, default=circles[:0])


def _coverage(circles: Array) -> float:
    """The area that the circles convincingly cover, without the best: that one could be the tube."""
    return float(np.sort(circles[:, 3] ** 4 * circles[:, 2] ** 2)[:-1].sum())


def _plausible(circles: Array, examples: Array, tube: Tube | None) -> Array:
    """The circles that could be rods, likeliest first."""
    size, support = np.median(examples[:, 2:], axis=0)
    x, y, radius, _ = circles.T
    alike = np.abs(np.log(radius / size)) < np.log(_SIZE_CLASS)
    keep = (radius > size / _SIZE_RANGE) & (circles[:, 3] > np.where(alike, 0.25, 0.6) * support)
    if tube:
        keep &= tube.clearance(x, y) > 0.6 * radius
    large = np.flatnonzero(keep & ~alike & (radius > size))
    distance = np.hypot(x[large, None] - examples[:, 0], y[large, None] - examples[:, 1])
    keep[large] = (distance < radius[large, None]).sum(axis=1) < 2
    circles = circles[keep]
    return circles[np.argsort(-circles[:, 3] * np.sqrt(np.minimum(circles[:, 2] / size, 1)), kind="stable")]


def _shortfall(examples: Array) -> float:
    """How much the Hough radii fall short [pixels]: blur hides the rim wherever rods touch."""
    distance, nearest = KDTree(examples[:, :2]).query(examples[:, :2], k=2)
    gap = np.median(distance[:, 1] - examples[nearest, 2].sum(axis=1))
    return float(np.clip(gap / 2, 0, 1.2 + 0.07 * np.median(examples[:, 2])))


def _fill(scene: Scene, found: Discs, spare: Array) -> Discs:
    """Try the places left free and the spare candidates, until two rounds running bring no more rods."""
    failures: list[Array] = []
    most = 0
    for _ in range(_ROUNDS):
        known = len(found.circles)
        most = max(most, known)
        places = np.concatenate([vacancies(scene, found), spare])
        for failed in failures:
            places = places[KDTree(failed).query(places)[0] > 0.3 * places[:, 2]]
        offered = np.concatenate([found.circles, places])
        offered = offered[_separate(offered, known, 0.8)]
        if len(offered) == known or len(failures) == 2:
            break
        tried = found + scene.fit(offered, found.blur, steps=3, first=known)
        real = _real(tried, scene)
        if real[known:].any():
            found = scene.fit(tried.circles[real], found.blur, steps=1)
            found = found[_real(found, scene)]
        failures = [] if len(found.circles) > most else [*failures, offered[known:]]
    return scene.fit(found.circles, found.blur, steps=1)


def _real(discs: Discs, scene: Scene) -> Mask:
    """Which discs are rods: they stand out from the gaps as the clearest ones do, and overlap no clearer one."""
    clearest = discs.significance >= np.sort(discs.significance)[::-1][: max(6, len(discs.circles) // 2)][-1]
    contrast = discs.contrast @ fine_blend(scene.pixels, scene.noise, discs[clearest])
    clarity = discs.significance / np.median(discs.significance[clearest])
    radius = discs.circles[:, 2]
    smallest, largest = np.quantile(radius[clearest], [0.1, 0.9])
    usual_size = (radius > smallest / 1.15) & (radius < largest * 1.15)
    real = np.where(
        usual_size, (contrast > 0.4) & (discs.significance > 4), (contrast > 0.65) & (discs.significance > 10)
    )
    real &= (contrast < 3) & (clarity > 0.05)
    real |= (discs.crispness > 8) & (discs.significance > 20) & (clarity > 0.3)
    real &= radius > max(3.0, largest / _SIZE_RANGE)
    if scene.tube:
        real &= scene.tube.clearance(*discs.circles[:, :2].T) > 0.75 * radius - 1.5
    order = np.flatnonzero(real)[np.argsort(-clarity[real], kind="stable")]
    real[order] = _separate(discs.circles[order], 0, 0.8)
    if real.sum() < FEWEST_RODS:
        raise _no_rods()
    return real


def _separate(circles: Array, settled: int, clearance: float) -> Mask:
    return _first_come(np.ascontiguousarray(circles[:, :3]), settled, clearance)


@compiled()
def _first_come(circles: Array, settled: int, clearance: float) -> Mask:
    """The first `settled` circles, and each later one that lies `clearance` times two radii from all kept before it."""
    kept = np.zeros(len(circles), dtype=np.bool_)
    places = np.zeros(len(circles), dtype=np.int64)
    count = 0
    for new in range(len(circles)):
        kept[new] = True
        for place in range(count if new >= settled else 0):
            old = places[place]
            squared = (circles[new, 0] - circles[old, 0]) ** 2 + (circles[new, 1] - circles[old, 1]) ** 2
            if squared < (clearance * (circles[new, 2] + circles[old, 2])) ** 2:
                kept[new] = False
                break
        places[count] = new
        count += kept[new]
    return kept
