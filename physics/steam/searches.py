"""Where to look for each unknown: over the model's whole range, so that no guess is needed and no root is missed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Integers
from . import water
from .closure import Step
from .limits import CLOSEST, COLDEST_FEED, THINNEST_TUBE, is_past_the_tables
from .quantities import Status
from .state import State

SOLVED_AS = {"steam_pressure": "t_steam", "primary_flow": "primary_mass_flow"}
"""Unknowns that are found through their twins, in which the balances are straighter."""

_INSIDE = 1 + 1e-4
"""A point just inside each end of a range shows which way the residual sets out, so that no turn goes unseen."""
_ENTHALPY_PEAK = 233.0


@dataclass(frozen=True)
class Search:
    """Points that divide an unknown's range, and the verdicts if the residual is negative or positive at all of them.

    Two points are enough for a residual that only rises or only falls.
    """

    points: Sequence[Array | float]
    if_negative: Status | Integers = Status.TOO_LITTLE_TRANSFER
    if_positive: Status | Integers = Status.TOO_MUCH_TRANSFER
    value: Callable[[State, Array], Array] = lambda state, x: x
    """The unknown at a point."""
    rises: bool = False
    """Whether the residual rises through its root in a real steam generator. Of several roots, that one comes first."""


def is_linear(step: Step) -> bool:
    """The two heat balances are straight lines in the power and the flows, which therefore need no search."""
    return step.balance != "transfer_balance" and step.unknown in ("power", "primary_flow", "steam_flow")


def search_for(step: Step, state: State) -> Search:
    """The search that a step needs, given what is known so far."""
    match step.balance, step.unknown:
        case "primary_balance", "t_cold":
            return Search([water.COLDEST_STEAM, state["t_hot"]], if_negative=Status.TOO_LITTLE_FLOW)
        case "primary_balance", "t_hot":
            return Search([state["t_cold"], state["t_primary_limit"]], if_negative=_too_hot(state))
        case "steam_balance", "t_feed":
            return Search([COLDEST_FEED, state["t_steam"]], Status.TOO_COLD, Status.FEEDWATER_BOILS)
        case "steam_balance", "steam_pressure":
            return _either_side_of_the_enthalpy_peak(state)
        case _, "steam_pressure":
            hottest = state["t_cold" if "t_cold" in state.given else "t_hot"]
            coldest, too_cold = _coldest_steam(state)
            return Search([coldest, np.maximum(hottest, coldest)], too_cold, Status.TEMPERATURES_CROSS)
        case _, "t_cold" if "t_hot" in state.given:
            return Search([state["t_steam"], state["t_hot"] - CLOSEST])
        case _, "t_cold":
            return Search([state["t_steam"], state["t_primary_limit"] - CLOSEST], if_negative=_too_hot(state))
        case _, "t_hot":
            return _along_the_primary_drop(state)
        case _, "primary_flow":
            return Search([1e-9, 1e7])
        case _, "area":
            return Search([1e-9, 1e3], value=lambda state, x: 1 / x)
        case _, "tubes":
            return Search([1.0, 1e8], value=lambda state, x: x * np.sqrt(np.sqrt(x)))  # resistance goes as N^0.8
        case _, "tube_diameter":  # a wider tube slows the flow, and a narrower one has a more resistant wall
            points = [THINNEST_TUBE, THINNEST_TUBE * _INSIDE, 12.0, 30.0, 1e5]
            return Search(points, value=lambda state, walls: walls * state["tube_wall"])
        case _:  # a thicker wall resists more, but speeds up the flow
            thickest = THINNEST_TUBE / (THINNEST_TUBE - 2)
            points = [1 + 1e-9, _INSIDE, 1.1, 1.2, thickest / _INSIDE, thickest]
            return Search(points, if_positive=Status.THICK_WALL, value=_wall_from_diameter_ratio)


def _wall_from_diameter_ratio(state: State, outer_to_inner: Array) -> Array:
    return 0.5 * (1 - 1 / outer_to_inner) * state["tube_diameter"]


def _either_side_of_the_enthalpy_peak(state: State) -> Search:
    coldest, _ = _coldest_steam(state)
    low = coldest * _INSIDE
    peak = np.maximum(low * _INSIDE, _ENTHALPY_PEAK)
    points: list[Array | float] = [coldest, low, peak, 0.7 * peak + 0.3 * water.HOTTEST, water.HOTTEST]
    return Search(points, Status.STEAM_BALANCE_UNMET, Status.STEAM_BALANCE_UNMET)


def _along_the_primary_drop(state: State) -> Search:
    """A hotter inlet drives more heat, but it also means less flow or more power, so there may be three roots."""
    room = state["t_primary_limit"] - state["t_cold"]

    def points(count: int) -> list[Array | float]:
        return [CLOSEST, *(room * (i / count) ** 4 for i in range(1, count)), room / _INSIDE, room]

    def t_hot(state: State, drop: Array) -> Array:
        return np.minimum(state["t_cold"] + drop, state["t_primary_limit"])  # not past it by a rounding error

    if "power" in state.given:
        return Search(points(8), if_negative=_too_hot(state), value=t_hot, rises=True)
    # At low power the paper's boiling law adds a sharp bend, which takes more points to see.
    return Search(points(13), if_positive=_too_hot(state), value=t_hot)


def _coldest_steam(state: State) -> tuple[Array, Integers]:
    t_feed = state["t_feed"] if "t_feed" in state.given else np.array(COLDEST_FEED)
    verdict = np.where(t_feed >= water.COLDEST_STEAM, Status.FEEDWATER_BOILS, Status.TOO_COLD)
    return np.maximum(t_feed, water.COLDEST_STEAM), verdict


def _too_hot(state: State) -> Integers:
    return np.where(is_past_the_tables(state["t_primary_limit"]), Status.TOO_HOT, Status.PRIMARY_BOILS)
