"""Water and steam properties: tables fitted to the iapws package (IAPWS-IF97) in memory, on first use.

Temperatures are in °C and pressures in MPa. Liquid runs from 0 to 350 °C and from saturation to 25 MPa, and steam from
100 to 350 °C. Beyond that a property keeps its value at the edge, so that a search may pass through there; the
model's limits refuse any case that ends there.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from iapws import _ThCond, _Viscosity
from iapws.iapws97 import _PSat_T, _Region1, _Region2, _TSat_P
from numpy.polynomial import Chebyshev
from scipy.optimize import bisect

from ..arrays import Array
from .splines import Curve, Surface, sample_points

HOTTEST = 350.0
"""The top of IF97's liquid region."""
COLDEST_STEAM = 100.0
HIGHEST_PRESSURE = 25.0

_KELVIN = 273.15
_LIQUID = (0.0, HOTTEST)
_STEAM = (COLDEST_STEAM, HOTTEST)
_COMPRESSION = (0.0, HIGHEST_PRESSURE)
"""Liquid is tabulated against its pressure above saturation, which makes its region a rectangle."""


def saturation_pressure(temperature: Array) -> Array:
    """Boiling pressure [MPa].

    >>> saturation_pressure(np.array([300.0])).round(5)
    array([8.58771])
    """
    return _saturation().pressure(temperature)


def saturation_temperature(pressure: Array) -> Array:
    """Boiling temperature [°C]; 350 °C for any pressure above 16.53 MPa."""
    return np.minimum(_saturation().temperature(np.sqrt(np.sqrt(pressure))), HOTTEST)


def steam_enthalpy(temperature: Array) -> Array:
    """Enthalpy [kJ/kg] of dry saturated steam."""
    return _saturation().steam_enthalpy(temperature)


def boiling_enthalpy(temperature: Array) -> Array:
    """Enthalpy [kJ/kg] of saturated liquid."""
    return _saturation().boiling_enthalpy(temperature)


def enthalpy(temperature: Array, pressure: Array) -> Array:
    """Enthalpy [kJ/kg] of liquid."""
    return _look_up(_liquid().enthalpy, temperature, pressure)


def density(temperature: Array, pressure: Array) -> Array:
    """Density [kg/m³] of liquid."""
    return _look_up(_liquid().density, temperature, pressure)


def viscosity(temperature: Array, pressure: Array) -> Array:
    """Dynamic viscosity [Pa s] of liquid."""
    return _look_up(_liquid().viscosity, temperature, pressure)


def convection_group(temperature: Array, pressure: Array) -> Array:
    """λ Pr^0.4 / μ^0.8 [SI] of liquid above 100 °C: all that Dittus and Boelter's correlation needs of the fluid."""
    return _look_up(_convection(), temperature, pressure)


Property = Callable[[Array, Array], Array]
"""A function of temperature and of pressure above saturation."""


def _look_up(table: Property, temperature: Array, pressure: Array) -> Array:
    if pressure.ndim == 0:
        return _isobar(table, float(pressure))(temperature)
    return table(temperature, pressure - saturation_pressure(temperature))


@lru_cache(maxsize=64)
def _isobar(table: Property, pressure: float) -> Curve:
    """Cases that share a pressure need only one slice of a table, which is four times as quick."""
    hottest = float(np.fmax(saturation_temperature(np.array(pressure)), COLDEST_STEAM))
    return Curve.fit(lambda t: table(t, pressure - saturation_pressure(t)), (0.0, hottest), cells=512)


class _Saturation(NamedTuple):
    pressure: Curve
    temperature: Curve
    steam_enthalpy: Curve
    boiling_enthalpy: Curve


@cache
def _saturation() -> _Saturation:
    pressure = np.vectorize(lambda t: _PSat_T(t + _KELVIN))
    temperature = np.vectorize(lambda root: _TSat_P(root**4) - _KELVIN)  # nearly straight against p^(1/4)

    def saturated(region: Callable[[float, float], dict[str, float]]) -> Curve:
        sample = np.vectorize(lambda t: region(t + _KELVIN, _PSat_T(t + _KELVIN))["h"])
        return Curve.fit(Chebyshev.interpolate(sample, 56, _STEAM), _STEAM)

    return _Saturation(
        Curve.fit(pressure, _LIQUID),
        Curve.fit(temperature, (float(pressure(1.0)) ** 0.25, float(pressure(HOTTEST)) ** 0.25)),
        saturated(_Region2),
        saturated(_Region1),
    )


def _liquid_at(temperature: float, compression: float) -> SimpleNamespace:
    """What iapws's `IAPWS97` works out for a liquid, without the properties that take most of its time."""
    kelvin = temperature + _KELVIN
    state = _Region1(kelvin, _PSat_T(kelvin) + compression)
    rho = 1 / state["v"]
    return SimpleNamespace(
        T=kelvin,
        h=state["h"],
        rho=rho,
        cp=state["cp"],
        cp_cv=state["cp"] / state["cv"],
        mu=_Viscosity(rho, kelvin),
        drhodP_T=rho * state["kt"],
    )


class _Liquid(NamedTuple):
    enthalpy: Property
    density: Property
    viscosity: Property


@cache
def _liquid() -> _Liquid:
    states = [[_liquid_at(t, p) for p in sample_points(_COMPRESSION, 18)] for t in sample_points(_LIQUID, 48)]

    def fit(name: str) -> Surface:
        samples = np.array([[getattr(state, name) for state in row] for row in states])
        return Surface.fit(samples, _LIQUID, _COMPRESSION, cells=(96, 20))

    return _Liquid(fit("h"), fit("rho"), fit("mu"))


@cache
def _convection() -> Property:
    """Conductivity gains its critical enhancement near 160 °C, like a square root, which no polynomial can follow.

    So each side of that onset is fitted on its own, and the hot side against the root of the distance from it.
    """
    onset = Curve.fit(Chebyshev.interpolate(np.vectorize(_enhancement_onset), 3, _COMPRESSION), _COMPRESSION, cells=1)

    @np.vectorize
    def group(temperature: float, compression: float) -> float:
        liquid = _liquid_at(temperature, compression)
        conductivity = _ThCond(liquid.rho, liquid.T, liquid)
        return float(conductivity * (1e3 * liquid.cp * liquid.mu / conductivity) ** 0.4 / liquid.mu**0.8)

    def fit_side(end: float, power: int, points: tuple[int, int], cells: tuple[int, int]) -> Array:
        distance, compression = sample_points((0, 1), points[0])[:, None], sample_points(_COMPRESSION, points[1])
        temperature = onset(compression) + (end - onset(compression)) * distance**power
        ordered = group(temperature, compression)[:: 1 if end == HOTTEST else -1]
        return Surface.fit(ordered, (0, 1), _COMPRESSION, cells).coefficients

    sides = fit_side(COLDEST_STEAM, 1, (10, 5), (48, 12)), fit_side(HOTTEST, 2, (36, 14), (48, 12))
    surface = Surface((-1.0, 1.0), _COMPRESSION, np.concatenate(sides))

    def look_up(temperature: Array, compression: Array) -> Array:
        start = onset(compression)
        past = temperature - start
        distance = np.where(past > 0, np.sqrt(np.abs(past) / (HOTTEST - start)), past / (start - COLDEST_STEAM))
        return surface(distance, compression)

    return look_up


def _enhancement_onset(compression: float) -> float:
    def is_enhanced(temperature: float) -> float:
        liquid = _liquid_at(temperature, compression)
        return 1.0 if _ThCond(liquid.rho, liquid.T, liquid) > _ThCond(liquid.rho, liquid.T) else -1.0

    return float(bisect(is_enhanced, 140.0, 200.0, xtol=1e-4))
