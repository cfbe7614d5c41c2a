"""What an engineer looks at to judge whether an answer is sensible."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from . import water
from .state import State


class Check(NamedTuple):
    name: str
    description: str
    unit: str
    values: Array


def checks(state: State) -> list[Check]:
    """Of whole cases. The primary side's coefficient is on the inner surface, and the others on the outer."""
    total, coefficient = state["resistance"], "W/(m²·K)"
    velocity = state["mass_flux"] / water.density(state["t_mean"], state["primary_pressure"])
    length = state["area"] / (state["tubes"] * np.pi * 1e-3 * state["tube_diameter"])
    return [
        Check("t_steam", "Steam temperature", "°C", state["t_steam"]),
        Check("lmtd", "LMTD (log mean temperature difference)", "K", state["log_mean_difference"]),
        Check("heat_flux", "Heat flux", "kW/m²", 1e-3 * state["heat_flux"]),
        Check("overall_coefficient", "Overall heat transfer coefficient", coefficient, 1 / total),
        Check("primary_coefficient", "Primary side coefficient", coefficient, state["primary_coefficient"]),
        Check("boiling_coefficient", "Boiling side coefficient", coefficient, 1 / state["boiling_resistance"]),
        Check("primary_share", "Resistance of the primary side", "%", 100 * state["primary_resistance"] / total),
        Check("wall_share", "Resistance of the wall", "%", 100 * state["wall_resistance"] / total),
        Check("fouling_share", "Resistance of the fouling", "%", 100 * state["fouling"] / total),
        Check("boiling_share", "Resistance of the boiling side", "%", 100 * state["boiling_resistance"] / total),
        Check("tube_velocity", "Tube velocity", "m/s", velocity),
        Check("reynolds", "Reynolds number", "1", state["reynolds"]),
        Check("tube_length", "Implied tube length", "m", length),
    ]
