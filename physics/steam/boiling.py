"""Laws for the resistance [m² K/W] of boiling on the tubes, from heat flux [W/m²] and steam pressure [MPa]."""

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ..arrays import Array
from .exponential import exp
from .quantities import QUANTITIES
from .state import Formula


def paper(t_mean: Array, t_steam: Array, steam_pressure: Array) -> Array:
    """Eq. 6 of the paper. Its coefficient is about a hundred times a real one, and its fouling makes up for that.

    >>> paper(np.array([301.0]), np.array([271.0]), np.array([5.6])).round(9)
    array([4.48e-07])
    """
    drive = np.maximum(t_mean - t_steam, 1e-9)  # a search may try steam that is hotter than the primary side
    return (1 / 57.59) / (exp(steam_pressure / 15.5) * drive * drive * drive)


def thom(heat_flux: Array, steam_pressure: Array) -> Array:
    """Thom's wall superheat, 22.65 (q / 1e6)^0.5 exp(-p / 8.7) K, over the heat flux.

    >>> (1e6 * thom(np.array([1e6]), np.array([8.7]))).round(3)
    array([8.332])
    """
    superheat: Array = 22.65 * np.sqrt(heat_flux / 1e6) * exp(steam_pressure / -8.7)
    return superheat / heat_flux


def jens_lottes(heat_flux: Array, steam_pressure: Array) -> Array:
    """Jens and Lottes's wall superheat, 25 (q / 1e6)^0.25 exp(-p / 6.2) K, over the heat flux.

    >>> (1e6 * jens_lottes(np.array([1e6]), np.array([6.2]))).round(3)
    array([9.197])
    """
    superheat: Array = 25 * np.sqrt(np.sqrt(heat_flux / 1e6)) * exp(steam_pressure / -6.2)
    return superheat / heat_flux


@dataclass(frozen=True)
class BoilingLaw:
    resistance: Formula
    fouling: float
    """The default that suits the law: the paper's own, or the one that gives an AP1000 its rated steam pressure."""


LAWS = {
    "paper": BoilingLaw(paper, QUANTITIES["fouling"].nominal),
    "thom": BoilingLaw(thom, 30e-6),
    "jens-lottes": BoilingLaw(jens_lottes, 19e-6),
}


def boiling_law(name: str) -> BoilingLaw:
    """The law of this name, in any letter case."""
    key = str(name).lower().replace("_", "-").replace(" ", "-")
    if key not in LAWS:
        raise InputError(f"There is no boiling law called {name!r}. Choose one of: {', '.join(LAWS)}.")
    return LAWS[key]
