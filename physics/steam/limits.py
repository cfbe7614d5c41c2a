"""The model's range. A case outside it gets a status, never a number."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, Mask
from . import water
from .quantities import Status

LOWEST_PRIMARY_PRESSURE = 1.0
COLDEST_FEED = 1.0
THINNEST_TUBE = 7.0
"""Diameter in walls. Below it the equations have an absurd second root."""
TURBULENT = 1e4
CLOSEST = 1e-6
"""Temperatures nearer than this [K] count as equal: their difference would be mostly rounding."""

_ROUNDING = 1e-9
"""Slack for the limits that include their edge, so that a state exactly on one can be solved for."""

LIMITS: list[tuple[Status, Callable[..., Mask]]] = []
"""Conditions that a case must meet, with the status of one that doesn't. Parameters are named as in the balances."""


def _otherwise(status: Status) -> Callable[[Callable[..., Mask]], None]:
    return lambda condition: LIMITS.append((status, condition))


@_otherwise(Status.PRESSURE_OUT_OF_RANGE)
def _pressure_is_tabulated(primary_pressure: Array) -> Mask:
    return (primary_pressure >= LOWEST_PRIMARY_PRESSURE) & (primary_pressure <= water.HIGHEST_PRESSURE)


@_otherwise(Status.PRIMARY_BOILS)
def _hot_leg_is_liquid(t_hot: Array, t_primary_limit: Array) -> Mask:
    return t_hot < np.where(is_past_the_tables(t_primary_limit), np.inf, t_primary_limit)


@_otherwise(Status.TOO_HOT)
def _hot_leg_is_tabulated(t_hot: Array) -> Mask:
    return t_hot <= water.HOTTEST + _ROUNDING


@_otherwise(Status.PRIMARY_BOILS)
def _cold_leg_is_liquid(t_cold: Array, t_primary_limit: Array) -> Mask:
    return t_cold < t_primary_limit


@_otherwise(Status.TOO_COLD)
def _feed_is_liquid(t_feed: Array) -> Mask:
    return t_feed >= COLDEST_FEED - _ROUNDING


@_otherwise(Status.TOO_COLD)
def _steam_is_tabulated(t_steam: Array) -> Mask:
    return t_steam >= water.COLDEST_STEAM - _ROUNDING


@_otherwise(Status.TEMPERATURES_CROSS)
def _primary_cools(primary_drop: Array) -> Mask:
    return primary_drop >= CLOSEST


@_otherwise(Status.TEMPERATURES_CROSS)
def _hot_leg_is_above_steam(t_hot: Array, t_steam: Array) -> Mask:
    return t_hot > t_steam


@_otherwise(Status.TEMPERATURES_CROSS)
def _cold_leg_is_above_steam(cold_approach: Array) -> Mask:
    return cold_approach >= CLOSEST


@_otherwise(Status.FEEDWATER_BOILS)
def _cold_leg_is_above_feed(t_cold: Array, t_feed: Array) -> Mask:
    return t_cold > t_feed


@_otherwise(Status.FEEDWATER_BOILS)
def _steam_is_above_feed(t_steam: Array, t_feed: Array) -> Mask:
    return t_steam > t_feed


@_otherwise(Status.STEAM_BALANCE_UNMET)
def _steam_is_raised(steam_flow: Array) -> Mask:
    return steam_flow > 0


@_otherwise(Status.THICK_WALL)
def _wall_is_thin(tube_diameter: Array, tube_wall: Array) -> Mask:
    return tube_diameter >= (THINNEST_TUBE - _ROUNDING) * tube_wall


@_otherwise(Status.NEGATIVE_RESISTANCE)
def _wall_resists(wall_resistance: Array, fouling: Array) -> Mask:
    return wall_resistance + fouling > 0


@_otherwise(Status.LAMINAR_TUBES)
def _flow_is_turbulent(reynolds: Array) -> Mask:
    return reynolds >= TURBULENT * (1 - _ROUNDING)


def is_past_the_tables(t_primary_limit: Array) -> Mask:
    """Whether the water properties end before the primary side boils."""
    return np.greater(t_primary_limit, water.HOTTEST - _ROUNDING)
