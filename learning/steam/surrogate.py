"""A trained ensemble behind the same call as `solve`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from pydantic import BaseModel

from ...errors import InputError
from ...physics.arrays import Array, Integers, Mask
from ...physics.steam.answers import Branch, question, state_of
from ...physics.steam.boiling import boiling_law
from ...physics.steam.closure import Triple
from ...physics.steam.labels import flatten
from ...physics.steam.limits import LIMITS
from ...physics.steam.quantities import (
    EXTRAS,
    MASS_FLOW,
    NAMES,
    OPTIONAL,
    QUANTITIES,
    Status,
    place_of,
    status_attributes,
)
from ...physics.steam.state import State, needs
from .ensemble import Answer, Ensemble, with_slack
from .syllabus import Syllabus

_DOUBT = 4  # spreads by which an answer must miss the model's range before the case is refused
_LEAST_DOUBT = 0.002  # of the value


class Scope(BaseModel):
    """What the training cases covered."""

    ranges: dict[str, tuple[float, float]]  # of the eleven and of every condition, in default units
    boiling: str
    limits: list[Status]  # those of hotleg's model that every case kept to; another code's cases may not

    @classmethod
    def of(cls, cases: Mapping[str, Array], boiling: str) -> "Scope":
        broken = {status for status, kept in _verdicts(state_of(cases, boiling)) if not kept.all()}
        return cls(
            ranges={name: (values.min(), values.max()) for name, values in cases.items()},
            boiling=boiling,
            limits=sorted({status for status, _ in LIMITS} - broken),
        )

    @cached_property
    def syllabus(self) -> Syllabus:
        return Syllabus.of(self.ranges)


@dataclass(frozen=True)
class Surrogate:
    ensemble: Ensemble
    scope: Scope

    def predict(self, *, branch: Branch = "high", boiling: str | None = None, **known: ArrayLike) -> xr.Dataset:
        """Like `solve`, from the networks. It adds `<name>_spread` for each unknown, `extrapolated` and `soft`.

        The spread is one deviation, sized on cases like the training ones, so it means little where `extrapolated`.
        A condition that was the same in every training case, such as fouling, defaults to that value.
        Status 1 means that the training ranges hold a second solution.
        """
        values, layout = flatten(known)
        unknowns = self._check(values, branch, boiling)
        given = self._conditions() | values
        columns = {name: np.broadcast_to(value, int(np.prod(layout.shape))) for name, value in given.items()}
        in_range = self._is_in_range(columns)
        with np.errstate(all="ignore"):  # a faulty case goes through the arithmetic with the others
            answer = self._answer(columns, unknowns, branch)
            found, spread = (_named(part, unknowns) for part in (answer.values, answer.spread))
            status, impossible = self._status(columns, found, spread, trusted=in_range & ~answer.soft)
        solved = status == Status.SOLVED
        status[solved & answer.two_solutions] = Status.TWO_SOLUTIONS
        extrapolated = answer.extrapolated | impossible | ~in_range

        quantities = {name: value for name, value in given.items() if name in known or name not in EXTRAS}
        for name, value in _named(answer.values, [name for name in NAMES if name not in known]).items():
            quantities[name] = np.where(solved, value, np.nan)
        spreads = {
            f"{name}_spread": layout.variable(
                np.where(solved, value, np.nan), {"units": QUANTITIES[name].unit, "long_name": "one deviation"}
            )
            for name, value in spread.items()
        }
        return layout.dataset(
            quantities,
            status=layout.variable(status, status_attributes()),
            **spreads,
            extrapolated=layout.variable(extrapolated, {"units": "1", "long_name": "unlike the training cases"}),
            soft=layout.variable(answer.soft, {"units": "1", "long_name": "the knowns barely fix steam pressure"}),
        )

    def _check(self, values: Mapping[str, Array], branch: str, boiling: str | None) -> Triple:
        if branch not in ("high", "low"):
            raise InputError(f"branch must be 'high' or 'low', not {branch!r}.")
        if boiling and boiling_law(boiling) != boiling_law(self.scope.boiling):
            raise InputError(f"These networks learned the {self.scope.boiling} boiling law. Ask for that, or retrain.")
        unknowns = question(values)
        if constant := [name for name in unknowns if name not in self.scope.syllabus.varying]:
            raise InputError(
                f"{constant[0]} was {self.scope.ranges[constant[0]][0]:g} in every training case, so the networks "
                "can't solve for it. Give it, or train on cases in which it varies."
            )
        return unknowns

    def _conditions(self) -> dict[str, Array]:
        usual, varying = state_of({}, self.scope.boiling), self.scope.syllabus.varying
        return {
            name: usual[name] if name in varying else np.array(self.scope.ranges[name][0]) for name in OPTIONAL + EXTRAS
        }

    def _answer(self, columns: Mapping[str, Array], unknowns: Triple, branch: Branch) -> Answer:
        """The networks know flow by volume. A mass flow needs the cold leg's density, and so perhaps a few rounds."""
        by_mass = MASS_FLOW.name in columns
        hidden = np.full(len(columns["fouling"]), np.nan)
        t_cold = columns.get("t_cold", np.full_like(hidden, np.mean(self.scope.ranges["t_cold"])))
        for _ in range(4 if by_mass and "t_cold" in unknowns else 1):
            state = state_of({**columns, "t_cold": t_cold}, self.scope.boiling)
            rows = [hidden if name in unknowns else state[name] for name in self.scope.syllabus.columns]
            answer = self.ensemble.answer_many(np.column_stack(rows), branch == "low")
            t_cold = answer.values[:, NAMES.index("t_cold")]
        return answer

    def _status(
        self, columns: Mapping[str, Array], found: Mapping[str, Array], spread: Mapping[str, Array], trusted: Mask
    ) -> tuple[Integers, Mask]:
        """Each case's status, and whether its answer lies outside the model's range.

        Such an answer is only refused where the networks are `trusted`, and miss the range by more than their error.
        """
        status = self._faults(columns)
        for name, value in columns.items():
            status[QUANTITIES[name].is_impossible(value)] = Status.BAD_INPUT
        status[(status == Status.SOLVED) & ~np.isfinite(list(found.values())).all(axis=0)] = Status.BAD_INPUT

        faults = self._faults({**columns, **found})
        if (suspects := np.flatnonzero((faults > 0) & trusted & (status == Status.SOLVED))).size:
            status[suspects] = faults[suspects]
            given = {name: value[suspects] for name, value in columns.items()}
            doubt = {name: (_LEAST_DOUBT * found[name] + _DOUBT * spread[name])[suspects] for name in found}
            for signs in product((-1, 0, 1), repeat=len(found)):
                nudges = zip(found, signs, strict=True)
                nudged = {name: found[name][suspects] + sign * doubt[name] for name, sign in nudges}
                status[suspects[self._faults(given | nudged) == Status.SOLVED]] = Status.SOLVED
        return status, faults > 0

    def _faults(self, cases: Mapping[str, Array]) -> Integers:
        """The first limit that each case breaks, of those that can be judged from the quantities at hand."""
        faults = np.zeros(len(cases["fouling"]), np.int8)
        for status, kept in _verdicts(state_of(cases, self.scope.boiling)):
            if status in self.scope.limits:
                faults[~kept & (faults == Status.SOLVED)] = status
        return faults

    def _is_in_range(self, columns: Mapping[str, Array]) -> Mask:
        """Of the given quantities. This covers the conditions that never varied, which the networks do not see."""
        inside = np.ones(len(columns["fouling"]), bool)
        for name in columns.keys() & self.scope.ranges.keys():
            low, high = with_slack(*self.scope.ranges[name])
            inside &= (columns[name] >= low) & (columns[name] <= high)
        return inside


def _named(table: Array, names: Sequence[str]) -> dict[str, Array]:
    return {name: np.ascontiguousarray(table[:, NAMES.index(name)]) for name in names}


def _verdicts(state: State) -> Iterator[tuple[Status, Mask]]:
    """Which cases keep to each limit that needs no absent quantity."""
    absent = frozenset(NAMES) - set(map(place_of, state.given))
    for status, condition in LIMITS:
        if all(state.model.sources(name, state.given | absent).isdisjoint(absent) for name in needs(condition)):
            yield status, state.evaluate(condition)
