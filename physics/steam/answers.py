"""Answers to steam generator questions, on bare arrays."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from itertools import pairwise
from typing import Literal

import numpy as np

from ...errors import InputError
from ..arrays import Array, Integers
from .balances import model
from .boiling import boiling_law
from .closure import Triple, unknowns_of
from .quantities import EXTRAS, MASS_FLOW, OPTIONAL, QUANTITIES, Status, place_of
from .solutions import Candidates, candidates
from .state import State, pick

Branch = Literal["high", "low"]

_BLOCK = 28_000
"""Cases solved together: enough to hide Python's overhead, and few enough to stay in the processor's cache."""


def check_names(names: Collection[str]) -> None:
    """Refuse a name that isn't a quantity's, and a primary flow that is given twice."""
    for name in names:
        if name not in QUANTITIES:
            likely = get_close_matches(name.lower(), QUANTITIES, n=1)
            hint = f"Did you mean {likely[0]}?" if likely else f"The quantities are {', '.join(QUANTITIES)}."
            raise InputError(f"There is no quantity called {name!r}. {hint}")
    if "primary_flow" in names and MASS_FLOW.name in names:
        raise InputError("The primary flow is given both by volume and by mass. Leave out one of them.")


def check_deviations(deviations: Mapping[str, Array], given: Collection[str]) -> None:
    """Refuse a standard deviation that is negative, or that belongs to no given value."""
    for name, deviation in deviations.items():
        if name not in given:
            check_names([name])
            raise InputError(f"{name} has an uncertainty but no value. Give its value, or leave out its uncertainty.")
        if (deviation < 0).any():
            raise InputError(f"The uncertainty of {name} is negative. Give one standard deviation.")


def question(names: Collection[str]) -> Triple:
    """The three unknowns that these known quantities leave."""
    check_names(names)
    return unknowns_of(map(place_of, names))


def with_defaults(known: Mapping[str, Array], boiling: str) -> dict[str, Array]:
    """The known quantities, and a default for each optional one that is absent."""
    defaults = {name: QUANTITIES[name].nominal for name in OPTIONAL + EXTRAS} | {
        "fouling": boiling_law(boiling).fouling
    }
    return {name: np.array(value) for name, value in defaults.items()} | dict(known)


def state_of(values: Mapping[str, Array], boiling: str) -> State:
    """Whole cases, from which any formula of the balances can be read."""
    return State(model(boiling_law(boiling)), with_defaults(values, boiling))


def answer(
    known: Mapping[str, Array], branch: Branch = "high", boiling: str = "paper"
) -> tuple[dict[str, Array], Integers]:
    """The unknowns and the status of each case. Each known is one value for all, or a flat array with one per case."""
    if branch not in ("high", "low"):
        raise InputError(f"branch must be 'high' or 'low', not {branch!r}.")
    unknowns, formulas = question(known), model(boiling_law(boiling))
    known = with_defaults(known, boiling)
    cases = next((len(values) for values in known.values() if values.ndim), 1)
    wanted = (*unknowns, "primary_flow") if MASS_FLOW.name in known else unknowns
    found: dict[str, Array] = {name: np.empty(cases) for name in wanted}
    status = np.empty(cases, np.int8)

    with np.errstate(all="ignore"):  # a faulty case goes through the arithmetic with the others
        for block in blocks(cases, _BLOCK):
            choice = _Choice({name: values[block] for name, values in found.items()}, status[block], branch)
            inputs = {name: pick(values, block) for name, values in known.items()}
            for some in candidates(formulas, inputs, unknowns, len(choice.status)):
                choice.consider(some)
    return found, status


def blocks(cases: int, most: int) -> list[slice]:
    """As few as can be, and of equal size."""
    edges = np.linspace(0, cases, -(-cases // most) + 1).round().astype(int).tolist()
    return [slice(*ends) for ends in pairwise(edges)]


def every_solution(known: Mapping[str, Array], boiling: str = "paper") -> list[dict[str, float]]:
    """All the solutions of one case, the high branch first. Each holds the unknowns."""
    unknowns = question(known)
    with np.errstate(all="ignore"):
        found = candidates(model(boiling_law(boiling)), with_defaults(known, boiling), unknowns, cases=1)
        return [{name: some.state[name].item() for name in unknowns} for some in found if not some.faults[0]]


class _Choice:
    """Keeps one solution of each case, or its first reason for having none, as the candidates come in."""

    def __init__(self, values: Mapping[str, Array], status: Integers, branch: Branch) -> None:
        self.values, self.status, self.branch = values, status, branch
        status[:] = -1
        for column in values.values():
            column[:] = np.nan
        self.pressure = np.empty(len(status))
        """Of the solution that is kept."""

    def consider(self, some: Candidates) -> None:
        cases = slice(None) if len(some.cases) == len(self.status) else some.cases
        before, valid = self.status[cases], some.faults == 0
        another = valid & ((before == Status.SOLVED) | (before == Status.TWO_SOLUTIONS))
        keep = valid & ~another
        if self.branch == "low" and valid.any():
            pressure = some.state["steam_pressure"]
            keep |= another & ((before == Status.SOLVED) | (pressure < self.pressure[cases]))
            self.pressure[cases] = np.where(keep, pressure, self.pressure[cases])
        if keep.any():
            for name, column in self.values.items():
                column[cases] = np.where(keep, some.state[name], column[cases])
        self.status[cases] = np.where(valid, another, np.where(before < 0, some.faults, before))
