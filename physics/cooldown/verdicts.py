"""Which fitted discs are rods, and which are holes, stretches of wall or noise."""

import numpy as np

from ..arrays import Array, Integers, Mask
from ..compiled import compiled
from .blends import fine_blend
from .discs import Discs, Scene
from .spots import neighbour_gaps

SIZE_RANGE = 6.0  # no rod is this many times smaller than the usual ones
_SMALLEST = 3.0  # [pixels] radius


def are_rods(discs: Discs, scene: Scene) -> Mask:
    """The discs that stand out from the gaps as the clearest ones do, and that overlap no clearer one.

    On the scale where the median rod's contrast is 1, holes lie within about 0.2 of zero.
    """
    significance, radius = discs.significance, discs.circles[:, 2]
    clearest = significance >= np.sort(significance)[::-1][: max(6, len(radius) // 2)][-1]
    clarity = significance / max(np.median(significance[clearest]), 1.0)
    contrast = discs.contrast @ fine_blend(scene.pixels, scene.noise, discs[clearest])
    # Rods by the wall cool unlike the clearest, so the blend is chosen again to suit them too.
    likely = clearest | ((contrast > 0.2) & (contrast < 2.5) & (clarity > 0.15))
    contrast = discs.contrast @ fine_blend(scene.pixels, scene.noise, discs[likely])

    smallest, largest = np.quantile(radius[clearest], [0.1, 0.9])
    not_small = radius > smallest / 1.15
    usual_size = not_small & (radius < 1.15 * largest)
    visible = usual_size & (discs.crispness > 2) & (significance > 9) & (np.abs(contrast) > 0.05)
    props = _props(discs.circles, visible | likely, scene)
    # The less of its rim faces a gap, the less contrast a rod may show.
    alike = (contrast < 3) & (clarity > 0.05)
    rods = alike & usual_size & (contrast > np.where(props >= 2, 0.27, 0.45)) & (significance > 5)
    rods |= alike & (contrast > 0.65) & (significance > 10)
    # A rod of another material or temperature can have any contrast, but must then be plain to see, or wedged in.
    rods |= not_small & (discs.crispness > 10) & (significance > 20) & (clarity > 0.4)
    rods |= visible & (props >= 3) & (clarity > 0.12)  # a hole is seldom the very size of a rod

    rods &= radius > max(_SMALLEST, largest / SIZE_RANGE)
    rods &= ((discs.circles[:, :2] > -0.5) & (discs.circles[:, :2] < scene.pixels.shape[1::-1])).all(axis=1)
    if scene.tube:  # only a clear rod may pass through the wall, as it seems to in a slanted view
        inside = scene.tube.clearance(*discs.circles[:, :2].T) > 0.75 * radius - 1.5
        rods &= inside | (usual_size & (contrast > 0.65) & (clarity > 0.3))
    best_first = np.flatnonzero(rods)[np.argsort(-significance[rods], kind="stable")]
    rods[best_first] = separate(discs.circles[best_first])
    return np.asarray(rods)


def separate(circles: Array, settled: int = 0, clearance: float = 0.8) -> Mask:
    """The first `settled` circles, and each later one that is `clearance` times two radii from all kept before it."""
    return _first_come(np.ascontiguousarray(circles[:, :3]), settled, clearance)


def _props(circles: Array, solid: Mask, scene: Scene) -> Integers:
    """How many solid circles each one just touches, counting the wall; none if it cuts any."""
    gaps, nearest = neighbour_gaps(circles, 11)
    gaps[~solid[nearest]] = np.inf
    if scene.tube:
        gaps = np.column_stack([gaps, scene.tube.clearance(*circles[:, :2].T) - circles[:, 2]])
    gaps /= 0.1 * circles[:, 2:] + 0.3
    return np.asarray((np.abs(gaps) < 1).sum(axis=1) * (gaps > -1.5).all(axis=1))


@compiled()
def _first_come(circles: Array, settled: int, clearance: float) -> Mask:
    kept = np.ones(len(circles), dtype=np.bool_)
    places = np.zeros(len(circles), dtype=np.int64)
    count = 0
    for new in range(len(circles)):
        for old in places[: count if new >= settled else 0]:
            squared = (circles[new, 0] - circles[old, 0]) ** 2 + (circles[new, 1] - circles[old, 1]) ** 2
            if squared < (clearance * (circles[new, 2] + circles[old, 2])) ** 2:
                kept[new] = False
                break
        places[count] = new
        count += kept[new]
    return kept
