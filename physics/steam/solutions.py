"""One solver for every triple: follow its plan step by step, through every root, and keep what stays in range."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..arrays import Array, Integers, Mask
from .bracketing import Problem, Residual, refine
from .closure import Step, Triple, plan
from .limits import LIMITS
from .quantities import QUANTITIES, Status
from .roots import ZERO, Samples, roots, sample
from .searches import SOLVED_AS, Search, is_linear, search_for
from .state import Model, State, needs


@dataclass(frozen=True)
class Candidates:
    """One would-be solution for each of some cases, with the first fault found in each, or zero."""

    cases: Integers
    state: State
    faults: Integers

    def fail(self, where: Mask, status: Status | Integers) -> None:
        if where.any():
            self.faults[:] += (where & (self.faults == 0)) * np.asarray(status, np.int8)

    def take(self, some: Integers) -> "Candidates":
        return Candidates(self.cases[some], self.state.take(some), self.faults[some])

    def given(self, state: State) -> "Candidates":
        return Candidates(self.cases, state, self.faults)


def candidates(model: Model, known: Mapping[str, Array], unknowns: Triple, cases: int) -> Iterator[Candidates]:
    """Every solution of a batch of cases, and every dead end.

    A case's solutions come in descending order of steam pressure. At one pressure, the likeliest comes first.
    """
    start = Candidates(np.arange(cases), State(model, known), np.zeros(cases, np.int8))
    for name, values in known.items():
        start.fail(QUANTITIES[name].is_impossible(values), Status.BAD_INPUT)
    steps = plan(unknowns)
    return _follow(start, steps, _limits_by_step(model, frozenset(known), steps))


Limits = Sequence[tuple[Status, Callable[..., Mask]]]


@cache
def _limits_by_step(model: Model, known: frozenset[str], steps: tuple[Step, ...]) -> list[Limits]:
    """The limits to check before each step and after the last: each as soon as its quantities are known."""
    found_at = dict.fromkeys(known, 0)
    for count, step in enumerate(steps, start=1):
        found_at |= {_variable(part): count for part in (step, *step.inner)}

    def ready_at(condition: Callable[..., Mask]) -> int:
        return max(found_at[source] for name in needs(condition) for source in model.sources(name, frozenset(found_at)))

    return [[limit for limit in LIMITS if ready_at(limit[1]) == count] for count in range(len(steps) + 1)]


def _follow(found: Candidates, steps: Sequence[Step], limits: Sequence[Limits]) -> Iterator[Candidates]:
    for status, condition in limits[0]:
        found.fail(~found.state.evaluate(condition), status)
    if not steps or found.faults.all():
        yield found
        return
    for further in _take_step(found, steps[0]):
        yield from [further] if further.faults.all() else _follow(further, steps[1:], limits[1:])


def _take_step(found: Candidates, step: Step) -> Iterator[Candidates]:
    if is_linear(step):
        yield found.given(_solve_linear(found.state, step))
        return

    cases, search = len(found.cases), search_for(step, found.state)
    problem = _problem(found.state, step, search)
    samples = sample(problem, search.points, cases)
    samples.residuals[:, np.flatnonzero(found.faults)] = np.nan

    if len(search.points) == 2:  # one root at most, so the cases can stay together
        first, last = samples.residuals
        _fail(found, search, samples, ~((np.minimum(first, last) <= ZERO) & (np.maximum(first, last) >= -ZERO)))
        yield _settle(found, step, search, refine(problem, *samples))
        return
    rootless = np.ones(cases, bool)
    for some, root in roots(problem, samples, search.rises):
        rootless[some] = False
        yield _settle(found.take(some), step, search, root)
    if rootless.any():
        _fail(found, search, samples, rootless)
        yield found.take(np.flatnonzero(rootless))


def _fail(found: Candidates, search: Search, samples: Samples, rootless: Mask) -> None:
    found.fail(rootless & (samples.residuals[0] < 0), search.if_negative)
    found.fail(rootless, search.if_positive)


def _settle(found: Candidates, step: Step, search: Search, root: Array) -> Candidates:
    """Take a root, and redo the inner steps at it. They must now be met, which no trial value demanded."""
    found = found.given(found.state.replace(**{_variable(step): search.value(found.state, root)}))
    for inner in step.inner:
        (found,) = _take_step(found, inner)
    return found


def _problem(state: State, step: Step, search: Search) -> Problem:
    def of_cases(some: Integers | None) -> Residual:
        known = state if some is None else state.take(some)

        def residual(x: Array) -> Array:
            trial = known.replace(**{_variable(step): search.value(known, x)})
            for inner in step.inner:
                trial = _come_closest(trial, inner)
            return trial[step.balance]

        return residual

    return of_cases


def _come_closest(state: State, step: Step) -> State:
    """Meet an inner step's balance, or stop at the end of its range, so that the outer residual has no gaps."""
    if is_linear(step):
        return _solve_linear(state, step)
    search = search_for(step, state)
    problem = _problem(state, step, search)
    cases = max(np.size(state[name]) for name in state.given)
    return state.replace(**{_variable(step): refine(problem, *sample(problem, search.points, cases))})


def _solve_linear(state: State, step: Step) -> State:
    name = _variable(step)
    typical = QUANTITIES[name].nominal
    at_zero, at_typical = (state.replace(**{name: np.array(value)})[step.balance] for value in (0.0, typical))
    return state.replace(**{name: typical * at_zero / (at_zero - at_typical)})


def _variable(step: Step) -> str:
    return SOLVED_AS.get(step.unknown, step.unknown)
