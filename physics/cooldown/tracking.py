"""Follow the scene as the camera drifts or is knocked.

Landmarks are points on the scene's edges. A shift is scored by how well the frame's own edges run through them,
whichever side is brighter, so one set of landmarks serves a whole cooldown.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Integers
from ..compiled import compiled

LANDMARKS = 640
_STENCIL = 1  # [pixels] from a landmark to each side of its edge
_WITNESSES = 64  # groups of landmarks that vouch for a match independently
_CLEAR = 4.6  # deviations by which a match must stand above chance
_STEADY = 0.85  # a match that changes by more than this factor may have slipped: search the whole reach again
_RETRY = 16  # after this many frames in which nothing can be seen, only one in so many is searched


class _Peak(NamedTuple):
    column: int
    row: int
    shift: tuple[float, float]  # the same, to a fraction of a pixel
    match: float


@dataclass(frozen=True)
class Landmarks:
    """Points on the crests of a scene's edges."""

    points: Integers  # rows of (x, y, step in x, step in y) [pixels], each step crossing the edge
    ceiling: float  # a greater rise than this is a faulty pixel's

    @classmethod
    def on(cls, pictures: Sequence[Array], edges: Array) -> "Landmarks":
        """Landmarks spread over aligned pictures, whose `circles.orientations` are `edges`."""
        margin = _STENCIL + 1
        clarity = np.hypot(*edges)[margin:-margin, margin:-margin]
        clear = np.flatnonzero(clarity >= 0.5 * np.quantile(clarity.ravel()[::7], 0.995))
        tried = np.random.default_rng(0).permutation(clear)[: 8 * LANDMARKS]
        y, x = np.add(np.unravel_index(tried, clarity.shape), margin)
        angle = np.arctan2(edges[1, y, x], edges[0, y, x]) / 2
        across = np.array([np.cos(angle), np.sin(angle)])
        (dx, dy), (nudge_x, nudge_y) = np.rint([_STENCIL * across, across]).astype(int)
        row, column = y + np.outer([-1, 0, 1], nudge_y), x + np.outer([-1, 0, 1], nudge_x)
        rises = np.nan_to_num([abs(view[row + dy, column + dx] - view[row - dy, column - dx]) for view in pictures])
        before, height, after = rises.mean(axis=0)
        crests = np.flatnonzero((height >= np.maximum(before, after)) & (height > 0))
        # The highest edges place the scene best, and the others remain when those fade.
        highest = crests[np.argsort(-height[crests], kind="stable")[: LANDMARKS // 2]]
        chosen = np.union1d(highest, crests[: LANDMARKS // 2])
        chosen = chosen[np.argsort(tried[chosen])]  # in the order of memory
        ceiling = 2 * np.quantile(rises[:, 1, chosen], 0.95, axis=1).max() if len(chosen) else 0.0
        return cls(np.column_stack([x, y, dx, dy])[chosen].astype(np.int64), float(ceiling))

    def follow(self, frames: Iterable[Array], start: Array) -> Iterator[tuple[Array, tuple[float, float]]]:
        """Each frame with its shift (x, y) [pixels], searched for from `start`; NaN where the scene can't be seen."""
        x, y = (round(value) for value in start)
        expected, unseen = math.nan, 0
        for frame in frames:
            peak = self._climb(frame, x, y)
            steady = _STEADY * expected < peak.match < expected / _STEADY
            if not steady and (unseen < _RETRY or unseen % _RETRY == 0):
                peak = self._climb(frame, *self._search(frame, x, y))
                expected = peak.match if self._convincing(frame, peak.column, peak.row) else math.nan
            if math.isnan(expected):
                unseen += 1
                yield frame, (math.nan, math.nan)
            else:
                x, y, unseen = peak.column, peak.row, 0
                yield frame, peak.shift

    def _search(self, frame: Array, x: int, y: int) -> tuple[int, int]:
        """The best shift within a jump's reach."""
        reach = max(frame.shape) // 5 + 16
        matches = _matches(frame, self.points[::4].copy(), self.ceiling, x, y, reach)
        row, column = divmod(int(matches.argmax()), len(matches))
        return x + column - reach, y + row - reach

    def _climb(self, frame: Array, x: int, y: int) -> _Peak:
        """The nearest shift that matches better than its eight neighbours."""
        while True:
            around = _matches(frame, self.points, self.ceiling, x, y, 1).ravel().tolist()
            if around[4] == max(around):
                return _Peak(x, y, (x + _summit(*around[3:6]), y + _summit(*around[1::3])), around[4])
            row, column = divmod(around.index(max(around)), 3)
            x, y = x + column - 1, y + row - 1

    def _convincing(self, frame: Array, x: int, y: int) -> bool:
        """Whether the landmarks agree on a shift more than noise would make them."""
        votes = [_matches(frame, group, self.ceiling, x, y, 0) for group in np.array_split(self.points, _WITNESSES)]
        return bool(np.sign(votes).sum() > _CLEAR * np.sqrt(_WITNESSES))


def _summit(before: float, peak: float, after: float) -> float:
    """Where the parabola through three equally spaced values peaks, from the middle one."""
    bend = 2 * peak - before - after
    return (after - before) / (2 * bend) if bend > 0 else 0.0


@compiled()
def _matches(frame: Array, points: Integers, ceiling: float, x: int, y: int, reach: int) -> Array:
    """How well the landmarks fit the frame at each shift within `reach` of (x, y)."""
    rows, columns = frame.shape
    pixels = frame.reshape(-1)
    most = np.float32(ceiling)
    side = 2 * reach + 1
    matches = np.zeros((side, side), dtype=np.float32)
    for point in range(len(points)):
        left, top = points[point, 0] + x - reach, points[point, 1] + y - reach
        over = points[point, 3] * columns + points[point, 2]
        along = points[point, 2] * columns - points[point, 3]
        first, last = max(0, _STENCIL - left), min(side, columns - _STENCIL - left)
        for row in range(max(0, _STENCIL - top), min(side, rows - _STENCIL - top)):
            for column in range(first, last):
                # Unsigned indices spare the test for wrapping round, which lets the loop be vectorised.
                at = (top + row) * columns + left + column
                rise = np.float32(abs(pixels[np.uint64(at + over)] - pixels[np.uint64(at - over)]))
                slant = np.float32(abs(pixels[np.uint64(at + along)] - pixels[np.uint64(at - along)]))
                match = rise - slant
                matches[row, np.uint64(column)] += match if abs(match) <= most else np.float32(0)  # NaN fails too
    return matches
