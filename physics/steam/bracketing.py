"""One root inside a bracket, for a batch of cases in step with each other."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, Integers
from ..compiled import compiled

Residual = Callable[[Array], Array]
Problem = Callable[[Integers | None], Residual]
"""Gives the residual of some of the cases, or of all. A case whose residual is NaN has no root."""

ROUNDING = 1e-12
"""A residual that can't be told from zero."""

_SMALL_STEP, _NEARBY = 5e-8, 1e-3
"""After a relative step this small, on a slope taken from points this near, the error is about 1e-12."""
_MOST_STEPS = 200

# What a search remembers of each case. The slope is between its last two points.
_NEXT, _OPEN, _NEGATIVE, _POSITIVE, _LAST, _RESIDUAL, _OLDER, _SLOPE, _OLDER_STEP, _ROWS = range(10)


def restricted(problem: Problem, cases: Integers) -> Problem:
    """The problem of some of the cases."""
    return lambda some: problem(cases if some is None else cases[some])


def refine(problem: Problem, ends: Array, residuals: Array) -> Array:
    """The root between each case's two positive ends or, where there is none, the end with the smaller residual."""
    search = np.empty((_ROWS, ends.shape[1]))
    open_cases = _start(search, np.ascontiguousarray(ends), np.ascontiguousarray(residuals))
    return _iterate(problem, search, open_cases, _MOST_STEPS)


def _iterate(problem: Problem, search: Array, open_cases: int, steps: int) -> Array:
    residual, cases = problem(None), search.shape[1]
    while steps and open_cases > (0.7 * cases if cases > 500 else 0):
        open_cases, steps = _advance(search, residual(search[_NEXT])), steps - 1
    if open_cases and steps:  # go on with the open cases alone
        slow = np.flatnonzero(search[_OPEN] > 0)
        rest = search.take(slow, axis=1)
        search[_NEXT, slow] = _iterate(restricted(problem, slow), rest, open_cases, steps)
    elif open_cases:
        search[_NEXT, search[_OPEN] > 0] = np.nan
    return np.asarray(search[_NEXT])


@compiled()
def _start(search: Array, ends: Array, residuals: Array) -> int:
    open_cases = 0
    for i in range(search.shape[1]):
        far, near, at_far, at_near = ends[0, i], ends[1, i], residuals[0, i], residuals[1, i]
        if abs(at_far) < abs(at_near):
            far, near, at_far, at_near = near, far, at_near, at_far
        slope = (at_near - at_far) / (near - far)
        is_open = (at_far * at_near < 0) & (abs(at_near) > ROUNDING)
        search[_NEXT, i] = near - at_near / slope if is_open else near
        search[_OPEN, i] = is_open
        search[_NEGATIVE, i], search[_POSITIVE, i] = (near, far) if at_near < 0 else (far, near)
        search[_LAST, i], search[_RESIDUAL, i], search[_OLDER, i] = near, at_near, far
        search[_SLOPE, i], search[_OLDER_STEP, i] = slope, np.inf
        open_cases += is_open
    return open_cases


@compiled()
def _advance(search: Array, residuals: Array) -> int:
    """Step to the root of the parabola through the last three points (Muller), or halve the bracket if that fails.

    There are no branches, only choices between values, so the processor takes several cases at a time.
    """
    open_cases = 0
    for i in range(search.shape[1]):
        x, residual, last_residual = search[_NEXT, i], residuals[i], search[_RESIDUAL, i]
        negative, positive, was_open = search[_NEGATIVE, i], search[_POSITIVE, i], search[_OPEN, i] > 0
        negative, positive = x if residual < 0 else negative, positive if residual < 0 else x

        last_step = x - search[_LAST, i]
        slope = (residual - last_residual) / last_step
        bend = (slope - search[_SLOPE, i]) / (x - search[_OLDER, i])
        slope_here = slope + bend * last_step
        slope_at_root = np.copysign(np.sqrt(slope_here**2 - 4 * residual * bend), positive - negative)
        step = -2 * residual / (slope_here + slope_at_root)

        converged = (abs(step) <= _SMALL_STEP * x) & ((abs(last_step) <= _NEARBY * x) | (abs(residual) <= ROUNDING))
        is_sound = ((x + step - negative) * (x + step - positive) < 0) & (abs(step) < 0.5 * search[_OLDER_STEP, i])
        middle = np.sqrt(negative * positive)  # some brackets span decades
        inside = min(max(x + step, min(negative, positive)), max(negative, positive))
        following = inside if converged | is_sound else middle
        is_open = was_open & (not converged) & (abs(negative - positive) > 1e-15 * x)

        search[_NEXT, i], search[_OPEN, i] = following if was_open else x, is_open
        search[_NEGATIVE, i], search[_POSITIVE, i] = negative, positive
        search[_LAST, i], search[_RESIDUAL, i], search[_OLDER, i] = x, residual, search[_LAST, i]
        search[_SLOPE, i], search[_OLDER_STEP, i] = slope, abs(last_step)
        open_cases += is_open
    return open_cases
