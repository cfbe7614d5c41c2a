"""The steam generator's three balances (Eqs. 1 to 7 of the paper), and the formulas that lead up to them.

Each parameter is the quantity of that name in its default unit, or the result of the formula of that name.
"""

from functools import cache

import numpy as np

from ..arrays import Array
from . import water
from .boiling import BoilingLaw
from .exponential import exp, expm1
from .state import Formula, Model

_FORMULAS: dict[str, Formula] = {}


def formula(function: Formula) -> Formula:
    _FORMULAS[function.__name__] = function
    return function


@cache
def model(boiling: BoilingLaw) -> Model:
    """The formulas of this module, with one boiling law."""
    return Model(_FORMULAS | {"boiling_resistance": boiling.resistance})


@formula
def primary_balance(power: Array, primary_mass_flow: Array, hot_enthalpy: Array, cold_enthalpy: Array) -> Array:
    """Heat that the primary side gives up, less the power [MW] (Eq. 1)."""
    return 1e-3 * primary_mass_flow * (hot_enthalpy - cold_enthalpy) - power


@formula
def steam_balance(
    power: Array, steam_flow: Array, blowdown: Array, outlet_enthalpy: Array, feed_enthalpy: Array, t_steam: Array
) -> Array:
    """Heat that the feedwater takes up, less the power [MW] (Eq. 3). Blowdown leaves as boiling water."""
    heat = steam_flow * (outlet_enthalpy - feed_enthalpy)
    if blowdown.any():
        heat = heat + blowdown * (water.boiling_enthalpy(t_steam) - feed_enthalpy)
    return 1e-3 * heat - power


@formula
def transfer_balance(cold_approach: Array, primary_drop: Array, heat_flux: Array, resistance: Array) -> Array:
    """The temperature difference at the cold end, less the one that the power needs [K].

    This is Eq. 7, Q = K A Δt, with the log mean turned inside out. In this form it is nearly straight, and it stays
    smooth where the temperatures cross.
    """
    needed_mean = np.maximum(heat_flux * resistance, 1e-300)  # negative fouling can outweigh the other resistances
    return cold_approach - primary_drop / expm1(primary_drop / needed_mean)


# The primary side. Either flow follows from the other, whichever is given.


@formula
def primary_mass_flow(primary_flow: Array, cold_density: Array) -> Array:
    """[kg/s] (Eq. 2)."""
    return primary_flow / 3600 * cold_density


@formula
def primary_flow(primary_mass_flow: Array, cold_density: Array) -> Array:
    return 3600 * primary_mass_flow / cold_density


@formula
def cold_density(t_cold: Array, primary_pressure: Array) -> Array:
    return water.density(t_cold, primary_pressure)


@formula
def hot_enthalpy(t_hot: Array, primary_pressure: Array) -> Array:
    return water.enthalpy(t_hot, primary_pressure)


@formula
def cold_enthalpy(t_cold: Array, primary_pressure: Array) -> Array:
    return water.enthalpy(t_cold, primary_pressure)


@formula
def t_primary_limit(primary_pressure: Array) -> Array:
    """The hottest that the primary side can be [°C]: where it boils, or where the water properties end."""
    return water.saturation_temperature(primary_pressure)


@formula
def t_mean(t_hot: Array, t_cold: Array) -> Array:
    return 0.5 * (t_hot + t_cold)


@formula
def primary_drop(t_hot: Array, t_cold: Array) -> Array:
    return t_hot - t_cold


# The steam side. Its pressure and temperature follow from each other.


@formula
def steam_pressure(t_steam: Array) -> Array:
    return water.saturation_pressure(t_steam)


@formula
def t_steam(steam_pressure: Array) -> Array:
    return water.saturation_temperature(steam_pressure)


@formula
def outlet_enthalpy(t_steam: Array, moisture: Array) -> Array:
    """Of the steam with the water that it carries over [kJ/kg]."""
    dry = water.steam_enthalpy(t_steam)
    return dry - moisture * (dry - water.boiling_enthalpy(t_steam)) if moisture.any() else dry


@formula
def feed_enthalpy(t_feed: Array, steam_pressure: Array) -> Array:
    return water.enthalpy(t_feed, steam_pressure)


# The tubes. Resistances are in m² K/W, on the outer surface.


@formula
def bore(tube_diameter: Array, tube_wall: Array) -> Array:
    """Inner diameter [mm]."""
    return tube_diameter - 2 * tube_wall


@formula
def heat_flux(power: Array, area: Array, plugging: Array) -> Array:
    """On the tubes that are in service [W/m²]."""
    return 1e6 / (1 - plugging) * power / area


@formula
def mass_flux(primary_mass_flow: Array, tubes: Array, plugging: Array, bore: Array) -> Array:
    """In the tubes that are in service [kg/(m² s)] (Eq. 4)."""
    return primary_mass_flow / (1e-6 * np.pi / 4 * (1 - plugging) * tubes * bore * bore)


@formula
def reynolds(mass_flux: Array, bore: Array, t_mean: Array, primary_pressure: Array) -> Array:
    return 1e-3 * bore * mass_flux / water.viscosity(t_mean, primary_pressure)


@formula
def convection_group(t_mean: Array, primary_pressure: Array) -> Array:
    return water.convection_group(t_mean, primary_pressure)


@formula
def primary_coefficient(mass_flux: Array, bore: Array, convection_group: Array) -> Array:
    """0.023 Re^0.8 Pr^0.4 λ / d [W/(m² K)] on the inner surface, for Re ≥ 10,000 (Dittus and Boelter; Eq. 5)."""
    return 0.023 * convection_group * mass_flux / exp(0.2 * np.log(1e-3 * bore * mass_flux))


@formula
def primary_resistance(primary_coefficient: Array, tube_diameter: Array, bore: Array) -> Array:
    return tube_diameter / (bore * primary_coefficient)


@formula
def wall_resistance(tube_diameter: Array, bore: Array, tube_conductivity: Array) -> Array:
    return 0.5e-3 / tube_conductivity * tube_diameter * np.log(tube_diameter / bore)


@formula
def resistance(primary_resistance: Array, wall_resistance: Array, fouling: Array, boiling_resistance: Array) -> Array:
    """1 / K (Eq. 6)."""
    return primary_resistance + wall_resistance + fouling + boiling_resistance


@formula
def cold_approach(t_cold: Array, t_steam: Array) -> Array:
    """[K]."""
    return t_cold - t_steam


@formula
def log_mean_difference(cold_approach: Array, primary_drop: Array) -> Array:
    """[K] (Eq. 7), without the loss of digits that the textbook form has when the two ends are nearly equal.

    >>> log_mean_difference(np.array([20.0]), np.array([1e-13])).round(9)
    array([20.])
    """
    return primary_drop / np.log1p(primary_drop / cold_approach)
