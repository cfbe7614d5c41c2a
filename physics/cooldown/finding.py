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
from .candidates import FEWEST_RODS, commonest_size, coverage, outlined_examples, plausible
from .circles import bright_circles
from .discs import Discs, Scene
from .tube import Tube, find_tube
from .vacancies import open_holes, vacancies
from .verdicts import are_rods, separate
from .views import Views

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
    pixels = np.stack(views.pictures, axis=-1)
    circles, examples = _circles_and_examples(views, pixels)
    scene = Scene(pixels, views.noise, find_tube(views.pictures, views.noise, examples))
    candidates = plausible(circles, examples, scene.tube)
    first = separate(candidates)
    if first.sum() < FEWEST_RODS:
        raise _no_rods()
    found = _rods_among(scene.fit(candidates[first], _USUAL_BLUR, steps=4), scene)
    scene = replace(scene, tube=scene.tube and scene.tube.holding(found.circles))
    found = _polished(scene, _fill(scene, found, candidates[~first]))
    _check_bundle(found, circles)
    rods = _in_reading_order(found.circles)
    return Bundle(rods, found.blur, scene.tube, _clearest(found), open_holes(scene, rods))


def bundle_at(views: Views, rods: Array) -> Bundle:
    """The bundle whose rods are given, as rows of (x, y, radius): only its tube and the blur are looked for."""
    tube = find_tube(views.pictures, views.noise, rods)
    discs = Scene(np.stack(views.pictures, axis=-1), views.noise, tube).fit(rods, _USUAL_BLUR, steps=5)
    return Bundle(rods, min(discs.blur, _HAZIEST * rods[:, 2].min()), tube, _clearest(discs), rods[:0])


def _circles_and_examples(views: Views, pixels: Array) -> tuple[Array, Array]:
    outlined, examples = outlined_examples(views)
    if len(examples) < FEWEST_RODS:
        raise _no_rods()
    blended = pixels @ rough_blend(pixels, views.noise, examples)
    bright = np.concatenate(list(bright_circles(blended, views.noise)))
    return np.concatenate([bright, outlined]), max(examples, commonest_size(bright), key=coverage)


def _in_reading_order(rods: Array) -> Array:
    x, y, radius = rods.T
    return rods[np.lexsort((x, (y - y.min()) // (2 * np.median(radius))))]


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


def _fill(scene: Scene, found: Discs, spare: Array) -> Discs:
    """Try the places left free and the spare candidates, until two rounds running bring no more rods."""
    failures: list[Array] = []
    most = 0
    for _ in range(_ROUNDS):
        known = len(found.circles)
        most = max(most, known)
        places = np.concatenate([vacancies(scene, found), spare])
        for failed in failures:
            places = places[np.asarray(KDTree(failed).query(places)[0]) > 0.3 * places[:, 2]]
        offered = np.concatenate([found.circles, places])
        offered = offered[separate(offered, known)]
        if len(offered) == known or len(failures) == 2:
            break
        accepted = _rods_among(found + scene.fit(offered, found.blur, steps=3, first=known), scene)
        if not np.array_equal(accepted.circles, found.circles):
            found = _rods_among(scene.fit(accepted.circles, found.blur, steps=1), scene)
        failures = [] if len(found.circles) > most else [*failures, offered[known:]]
    return found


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
