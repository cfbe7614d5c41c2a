"""Every root of a function of one positive variable, for a batch of cases at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Integers, Mask
from ..compiled import compiled
from .bracketing import ROUNDING, Problem, refine, restricted

ZERO = 1e-9
"""A residual this small counts as zero, so that rounding can't hide a root at a range's end or at a peak."""

_ZOOM = np.array([0, 1e-4, *np.linspace(0, 1, 13)[1:-1], 1 - 1e-4, 1])[:, None]
"""How to divide an interval. A point just inside each end shows which way the residual sets out."""
_MOST_ZOOMS = 5


class Samples(NamedTuple):
    """A residual's values at ascending points, both as (point, case)."""

    points: Array
    residuals: Array


def sample(problem: Problem, points: Sequence[Array | float], cases: int) -> Samples:
    residual = problem(None)
    samples = Samples(np.empty((len(points), cases)), np.empty((len(points), cases)))
    for row, point in enumerate(points):
        samples.points[row], samples.residuals[row] = point, residual(np.asarray(point))
    return samples


def roots(problem: Problem, samples: Samples, rises: bool) -> Iterator[tuple[Integers, Array]]:
    """The cases that have a root, with their first; then those that have a second; and so on.

    Roots where the residual goes its usual way come before the others, and then larger before smaller.
    """
    cases = samples.points.shape[1]
    for end, inside in ((0, 1), (-1, -2)):
        _make_a_root(samples.residuals[end], samples.residuals[inside], abs(samples.residuals[end]) <= ZERO)
    found = _brackets(problem, samples, np.arange(cases), _MOST_ZOOMS)
    case, ends, residuals = (np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True))
    root = refine(restricted(problem, case), ends, residuals)

    rank = np.where((residuals[1] > residuals[0]) == rises, ends[1], -1 / ends[1])
    while len(case):
        best, chosen = np.full(cases, -np.inf), np.empty(cases)
        np.maximum.at(best, case, rank)
        is_first = rank == best[case]
        chosen[case[is_first]] = root[is_first]
        yield (some := np.flatnonzero(best > -np.inf)), chosen[some]
        case, root, rank = case[~is_first], root[~is_first], rank[~is_first]


def _brackets(
    problem: Problem, samples: Samples, case: Integers, zooms: int
) -> Iterator[tuple[Integers, Array, Array]]:
    """The case, ends and residuals of each interval with one root. Zoom in on those that might hide more."""
    samples.residuals[samples.residuals == 0] = ROUNDING  # a root on a sample must belong to one of its two intervals
    doubtful = np.zeros((len(samples.points) - 1, len(case)), bool)
    if zooms:
        _mark_doubtful(*samples, doubtful)
    else:
        _count_touching_as_crossing(samples.residuals)
    row, column = _where((samples.residuals[1:] * samples.residuals[:-1] < 0) & ~doubtful)
    ends = np.stack([row, row + 1]) * len(case) + column
    yield case[column], samples.points.take(ends), samples.residuals.take(ends)

    row, column = _where(doubtful)
    if len(row):
        low, high = samples.points[row, column], samples.points[row + 1, column]
        points = low * (high / low) ** _ZOOM
        residuals = problem(np.tile(case[column], len(_ZOOM)))(points.ravel()).reshape(points.shape)
        residuals[0], residuals[-1] = samples.residuals[row, column], samples.residuals[row + 1, column]
        yield from _brackets(problem, Samples(points, residuals), case[column], zooms - 1)


def _where(mask: Mask) -> tuple[Integers, Integers]:
    return np.divmod(np.flatnonzero(mask), mask.shape[1])  # several times as quick as np.nonzero


def _count_touching_as_crossing(residuals: Array) -> None:
    before, here, after = residuals[:-2], residuals[1:-1], residuals[2:]
    is_turn = (before * after > 0) & (abs(here) < abs(before)) & (abs(here) <= abs(after))
    _make_a_root(here, before, is_turn & (abs(here) <= ZERO))


def _make_a_root(residuals: Array, neighbours: Array, where: Mask) -> None:
    residuals[where] = -np.copysign(ROUNDING, neighbours[where])


@compiled()
def _mark_doubtful(points: Array, residuals: Array, doubtful: Mask) -> None:
    """Mark the intervals where the samples turn back near zero, or flatten as they pass it."""
    for case in range(points.shape[1]):
        x, r = points[:, case], residuals[:, case]
        low = high = r[0]
        for i in range(1, len(r)):
            low, high = min(low, r[i]), max(high, r[i])
        for i in range(1, len(r) - 1):
            turns_back = (r[i - 1] - r[i]) * r[i] > 0 and (r[i + 1] - r[i]) * r[i] >= 0
            if turns_back and abs(r[i]) < high - low + ZERO:
                doubtful[i - 1, case] = doubtful[i, case] = True
        for i in range(1, len(r) - 2):
            if r[i - 1] * r[i + 2] < 0:
                before = (r[i] - r[i - 1]) / (x[i] - x[i - 1])
                here = (r[i + 1] - r[i]) / (x[i + 1] - x[i])
                after = (r[i + 2] - r[i + 1]) / (x[i + 2] - x[i + 1])
                if before * after > 0 and here / before < 1 and here / after < 1:
                    doubtful[i - 1, case] = doubtful[i, case] = doubtful[i + 1, case] = True
