"""Every root of a function of one variable, for a batch of cases at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Integers
from ..compiled import compiled

Residual = Callable[[Array], Array]
Problem = Callable[[Integers | None], Residual]
"""Gives the residual of some of the cases, or of all. A case whose residual is NaN has no root."""

ZERO = 1e-9
"""A residual this small counts as zero, so that rounding can't hide a root at a range's end or at a peak."""

_ROUNDING = 1e-12
_SMALL_STEP, _NEARBY = 2e-8, 1e-3
"""After a relative step this small, on a slope taken from points this near, the error is about 1e-12."""
_MOST_STEPS = 200
_NUDGE = 1e-5


@dataclass(frozen=True)
class Samples:
    """A residual's values at ascending points, both as (point, case)."""

    points: Array
    residuals: Array


def sample(problem: Problem, points: Sequence[Array | float], cases: int) -> Samples:
    """Sample the residual. Where it turns back towards zero between the points, also find how far it gets."""
    residual = problem(None)
    samples = Samples(np.empty((len(points), cases)), np.empty((len(points), cases)))
    for row, point in enumerate(points):
        samples.points[row], samples.residuals[row] = point, residual(np.asarray(point))
    if len(points) > 2:
        _sample_turns(problem, samples)
    return samples


def _sample_turns(problem: Problem, samples: Samples) -> None:
    before, here, after = samples.residuals[:-2], samples.residuals[1:-1], samples.residuals[2:]
    row, case = np.nonzero(((before - here) * here > 0) & ((after - here) * here >= 0))
    if not len(case):
        return

    def slope(some: Integers | None) -> Residual:
        residual = problem(case if some is None else case[some])
        return lambda x: residual(x * (1 + _NUDGE)) - residual(x * (1 - _NUDGE))

    low, high = samples.points[row, case] * (1 + _NUDGE), samples.points[row + 2, case] * (1 - _NUDGE)
    everywhere = slope(None)
    turn = refine(slope, Samples(np.stack([low, high]), np.stack([everywhere(low), everywhere(high)])))
    extreme, side = problem(case)(turn), np.sign(here[row, case])
    reached = side * extreme < ZERO
    row, case, side = row[reached], case[reached], side[reached]
    samples.points[row + 1, case] = turn[reached]
    samples.residuals[row + 1, case] = -side * np.maximum(-side * extreme[reached], _ROUNDING)


def roots(problem: Problem, samples: Samples, rises: bool) -> Iterator[tuple[Integers, Array]]:
    """The cases that have a root, with their first; then those that have a second; and so on.

    Roots where the residual goes its usual way come before the others, and then larger before smaller.
    """
    positive = samples.residuals > 0
    crossing = positive[1:] != positive[:-1]
    crossing[0] |= abs(samples.residuals[0]) <= ZERO
    crossing[-1] |= abs(samples.residuals[-1]) <= ZERO
    intervals = len(crossing)
    is_usual = (samples.residuals[1:] > samples.residuals[:-1]) == rises
    rank = crossing * (np.arange(1, intervals + 1, dtype=np.int8)[:, None] + is_usual * np.int8(intervals))
    while len(case := np.flatnonzero(best := rank.max(axis=0))):
        row = (best[case] - 1) % intervals
        rank[row, case] = 0
        ends = np.stack([row, row + 1])
        bracket = Samples(samples.points[ends, case], samples.residuals[ends, case])
        yield case, refine(_restricted(problem, case), bracket)


def _restricted(problem: Problem, cases: Integers) -> Problem:
    return lambda some: problem(cases if some is None else cases[some])


def refine(problem: Problem, bracket: Samples) -> Array:
    """The root between two samples or, where there is none, the sample with the smaller residual."""
    search = np.empty((_ROWS, bracket.points.shape[1]))
    open_cases = _start(search, np.ascontiguousarray(bracket.points), np.ascontiguousarray(bracket.residuals))
    return _iterate(problem, search, open_cases, _MOST_STEPS)


def _iterate(problem: Problem, search: Array, open_cases: int, steps: int) -> Array:
    residual, cases = problem(None), search.shape[1]
    while steps and open_cases > (cases // 3 if cases > 256 else 0):
        open_cases, steps = _advance(search, residual(search[_NEXT])), steps - 1
    if open_cases and steps:  # most are done: go on with the stragglers alone
        slow = np.flatnonzero(search[_OPEN])
        search[_NEXT, slow] = _iterate(_restricted(problem, slow), search.take(slow, axis=1), open_cases, steps)
    elif open_cases:
        search[_NEXT, search[_OPEN] > 0] = np.nan
    return np.asarray(search[_NEXT])


# What a search remembers of each case. Its slope is that of x against the residual, between the last two points.
_NEXT, _OPEN, _NEGATIVE, _POSITIVE, _LAST, _RESIDUAL, _OLDER_RESIDUAL, _SLOPE, _OLDER_STEP, _ROWS = range(10)


@compiled()
def _start(search: Array, points: Array, residuals: Array) -> int:
    open_cases = 0
    for i in range(search.shape[1]):
        far, near, at_far, at_near = points[0, i], points[1, i], residuals[0, i], residuals[1, i]
        if abs(at_far) < abs(at_near):
            far, near, at_far, at_near = near, far, at_near, at_far
        slope = (near - far) / (at_near - at_far)
        is_open = at_far * at_near < 0 and abs(at_near) > _ROUNDING
        search[_NEXT, i] = near - at_near * slope if is_open else near
        search[_OPEN, i] = is_open
        search[_NEGATIVE, i], search[_POSITIVE, i] = (near, far) if at_near < 0 else (far, near)
        search[_LAST, i], search[_RESIDUAL, i], search[_OLDER_RESIDUAL, i] = near, at_near, at_far
        search[_SLOPE, i], search[_OLDER_STEP, i] = slope, np.inf
        open_cases += is_open
    return open_cases


@compiled()
def _advance(search: Array, residuals: Array) -> int:
    """Take one step of inverse quadratic interpolation, or halve the bracket where that leaves it or stalls."""
    open_cases = 0
    for i in range(search.shape[1]):
        if not search[_OPEN, i]:
            continue
        x, residual, last_residual = search[_NEXT, i], residuals[i], search[_RESIDUAL, i]
        negative = x if residual < 0 else search[_NEGATIVE, i]
        positive = search[_POSITIVE, i] if residual < 0 else x

        last_step = x - search[_LAST, i]
        slope = last_step / (residual - last_residual)
        bend = (slope - search[_SLOPE, i]) / (residual - search[_OLDER_RESIDUAL, i])
        step = residual * (last_residual * bend - slope)

        converged = abs(step) <= _SMALL_STEP * x and (abs(last_step) <= _NEARBY * x or abs(residual) <= _ROUNDING)
        inside = (x + step - negative) * (x + step - positive) < 0
        if not (converged or (inside and abs(step) < 0.5 * search[_OLDER_STEP, i])):
            step = np.sqrt(negative * positive) - x  # every unknown is positive, and some span decades
            converged = abs(step) <= 1e-15 * x

        search[_NEXT, i], search[_OPEN, i] = x + step, not converged
        search[_NEGATIVE, i], search[_POSITIVE, i] = negative, positive
        search[_LAST, i], search[_RESIDUAL, i], search[_OLDER_RESIDUAL, i] = x, residual, last_residual
        search[_SLOPE, i], search[_OLDER_STEP, i] = slope, abs(last_step)
        open_cases += not converged
    return open_cases
