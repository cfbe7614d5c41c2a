"""From the Hough transform's many circles to sure examples of rods, and to candidates for all the rest."""

import numpy as np

from ..arrays import Array
from .circles import outlined_circles
from .spots import neighbour_gaps
from .tube import Tube
from .verdicts import SIZE_RANGE, separate
from .views import Views

FEWEST_RODS = 3
_SIZE_CLASS = 1.3  # radii within this factor count as one size


def outlined_examples(views: Views) -> tuple[Array, Array]:
    """The outlined circles and the examples among them, without the costly finest octave if rods are large."""
    circles: Array = np.empty((0, 4))
    examples = circles
    for octave in outlined_circles(views.pictures, views.noise):
        circles = np.concatenate([circles, octave])
        if octave[:, 2].min(initial=0) < 16:
            examples = commonest_size(circles)
            if len(examples) >= 7 and (np.median(examples[:, 2:], axis=0) > [12, 0.5]).all():
                break
    return circles, examples


def commonest_size(circles: Array) -> Array:
    """The best separate circles of the size that covers most of the scene."""
    circles = circles[np.argsort(-circles[:, 3], kind="stable")]
    classes = []
    for size in np.exp(np.arange(np.log(3.2), np.log(1.3 * circles[:, 2].max(initial=1)), 0.2)):
        alike = circles[np.abs(np.log(circles[:, 2] / size)) < np.log(_SIZE_CLASS)]
        alike = alike[separate(alike, clearance=1.0)]
        if len(alike) >= FEWEST_RODS:
            classes.append(alike[alike[:, 3] >= 0.6 * alike[FEWEST_RODS - 1, 3]])
    return max(classes, key=coverage, default=circles[:0])


def coverage(circles: Array) -> float:
    """The area that the circles convincingly cover, without the best: that one could be the tube."""
    return float(np.sort(circles[:, 3] ** 4 * circles[:, 2] ** 2)[:-1].sum())


def plausible(circles: Array, examples: Array, tube: Tube | None) -> Array:
    """Rows of (x, y, radius) for the circles that could be rods, likeliest first."""
    size, support = np.median(examples[:, 2:], axis=0)
    x, y, radius, _ = circles.T
    alike = np.abs(np.log(radius / size)) < np.log(_SIZE_CLASS)
    keep = (radius > size / SIZE_RANGE) & (circles[:, 3] > np.where(alike, 0.25, 0.6) * support)
    if tube:
        keep &= tube.clearance(x, y) > 0.6 * radius
    # A large circle that holds two examples is a cluster of rods, or their tube.
    large = np.flatnonzero(keep & ~alike & (radius > size))
    distance = np.hypot(x[large, None] - examples[:, 0], y[large, None] - examples[:, 1])
    keep[large] = (distance < radius[large, None]).sum(axis=1) < 2
    circles = circles[keep]
    merit = circles[:, 3] * np.sqrt(np.minimum(circles[:, 2] / size, 1))  # small circles are round by chance more often
    return np.asarray(circles[np.argsort(-merit, kind="stable"), :3] + [0, 0, _shortfall(examples)])


def _shortfall(examples: Array) -> float:
    """How much the Hough radii fall short [pixels]: blur hides the rim wherever rods touch."""
    gap = np.median(neighbour_gaps(examples, 1)[0])
    return float(np.clip(gap / 2, 0, 1.2 + 0.07 * np.median(examples[:, 2])))
