"""Find the rods and the tube in a few aligned pictures, with no count, size or sign of contrast given.

1. A Hough transform lists circles of every size. The size that covers most of the scene gives sure examples of rods.
2. The examples show which blend of the pictures makes rods stand out best, and that blend is searched again.
3. Circles are packed in, best first, and fitted as blurred discs. Those with no contrast against the gaps are dropped,
   and the room that they leave is offered to the rest.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ...errors import InputError
from ..arrays import Array
from .blends import rough_blend
from .circles import bright_circles, outlined_circles
from .discs import Discs, Scene
from .tube import Tube, find_tube
from .vacancies import open_holes, vacancies
from .verdicts import SIZE_RANGE, are_rods, separate
from .views import Views

FEWEST_RODS = 3
_SIZE_CLASS = 1.3  # radii within this factor count as one size
_HAZIEST = 0.4  # blur over radius; discs any hazier are just the blobs of a smooth pattern
_ROUNDS = 12
_USUAL_BLUR = 1.2  # [pixels] where the fit starts


@dataclass(frozen=True)
class Bundle:
    """Where the rods and their tube lie [pixels]."""

    rods: Array  # rows of (x, y, radius)
    blur: float  # one deviation
    tube: Tube | None
    clearest: int  # the view that shows the rods best
    holes: Array  # like `rods`, for the places that have room for one and show none


def find_bundle(views: Views) -> Bundle:
    """The bundle that the views show, with its rods in reading order."""
    outlined, examples = _first_examples(views)
    if len(examples) < FEWEST_RODS:
        raise _no_rods()
    pixels = np.stack(views.pictures, axis=-1)
    blend = rough_blend(pixels, views.noise, examples)
    bright = np.concatenate(list(bright_circles(pixels @ blend, views.noise)))
    examples = max(examples, _commonest_size(bright), key=_coverage)
    scene = Scene(pixels, views.noise, find_tube(views.pictures, views.noise, examples))
    circles = np.concatenate([bright, outlined])
    candidates = _plausible(circles, examples, scene.tube)[:, :3]
    candidates[:, 2] += _shortfall(examples)
    first = separate(candidates)
    discs = _rods_among(scene.fit(candidates[first], _USUAL_BLUR, steps=4), scene)
    scene = replace(scene, tube=scene.tube and scene.tube.holding(discs.circles))
    discs = _fill(scene, discs, candidates[~first])
    _check_bundle(discs, circles)
    x, y, radius = discs.circles.T
    row = np.floor((y - y.min()) / (2 * np.median(radius)))
    return Bundle(
        discs.circles[np.lexsort((x, row))], discs.blur, scene.tube, _clearest(discs), open_holes(scene, discs.circles)
    )


def bundle_at(views: Views, rods: Array) -> Bundle:
    """The bundle whose rods are given, as rows of (x, y, radius): only its tube and the blur are looked for."""
    tube = find_tube(views.pictures, views.noise, rods)
    discs = Scene(np.stack(views.pictures, axis=-1), views.noise, tube).fit(rods, _USUAL_BLUR, steps=5)
    return Bundle(rods, discs.blur, tube, _clearest(discs), rods[:0])


def _clearest(discs: Discs) -> int:
    return int(np.quantile(np.abs(discs.contrast), 0.25, axis=0).argmax())


def _no_rods() -> InputError:
    return InputError(
        f"The frames show no bundle of at least {FEWEST_RODS} rods. They must face the rods' ends, in focus, with each "
        "rod at least 4 pixels in radius. If they do, give the rods' positions in a table (--rods)."
    )


def _check_bundle(discs: Discs, circles: Array) -> None:
    """Refuse discs that merely tile some texture or edge: most true rods are plain to see, and round."""
    distance = KDTree(circles[circles[:, 3] > 0.2, :2]).query(discs.circles[:, :2])[0]
    if np.median(discs.significance) < 9 or np.mean(distance < 0.4 * discs.circles[:, 2]) < 0.3:
        raise _no_rods()


def _first_examples(views: Views) -> tuple[Array, Array]:
    """The outlined circles and the examples among them, without the costly finest octave if rods are large."""
    circles = examples = np.empty((0, 4))
    for octave in outlined_circles(views.pictures, views.noise):
        circles = np.concatenate([circles, octave])
        if octave[:, 2].min(initial=0) < 16:
            examples = _commonest_size(circles)
            if len(examples) >= 7 and (np.median(examples[:, 2:], axis=0) > [12, 0.5]).all():
                break
    return circles, examples


def _commonest_size(circles: Array) -> Array:
    """The best separate circles of the size that covers most of the scene."""
    circles = circles[np.argsort(-circles[:, 3], kind="stable")]
    classes = []
    for size in np.exp(np.arange(np.log(3.2), np.log(1.3 * circles[:, 2].max(initial=1)), 0.2)):
        alike = circles[np.abs(np.log(circles[:, 2] / size)) < np.log(_SIZE_CLASS)]
        alike = alike[separate(alike, clearance=1.0)]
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
    keep = (radius > size / SIZE_RANGE) & (circles[:, 3] > np.where(alike, 0.25, 0.6) * support)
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
        offered = offered[separate(offered, known)]
        if len(offered) == known or len(failures) == 2:
            break
        accepted = _rods_among(found + scene.fit(offered, found.blur, steps=3, first=known), scene)
        if not np.array_equal(accepted.circles, found.circles):
            found = _rods_among(scene.fit(accepted.circles, found.blur, steps=1), scene)
        failures = [] if len(found.circles) > most else [*failures, offered[known:]]
    return _polished(scene, found)


def _polished(scene: Scene, found: Discs) -> Discs:
    """One more step for every rod, and several for the few that are still moving."""
    better = scene.fit(found.circles, found.blur, steps=1)
    moving = np.abs(better.circles - found.circles).max(axis=1) > 0.02 * found.circles[:, 2] + 0.05
    if not moving.any():
        return better
    still = better[~moving]
    circles = np.concatenate([still.circles, better.circles[moving]])
    return still + scene.fit(circles, better.blur, steps=4, first=len(still.circles))


def _rods_among(discs: Discs, scene: Scene) -> Discs:
    rods = are_rods(discs, scene) if len(discs.circles) >= FEWEST_RODS else np.zeros(0, dtype=bool)
    if rods.sum() < FEWEST_RODS or discs.blur > _HAZIEST * np.median(discs.circles[rods, 2]):
        raise _no_rods()
    return discs[rods]
