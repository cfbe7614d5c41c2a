"""The steam generator's quantities, and the verdicts that a case can get."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from ..arrays import Array, Mask


@dataclass(frozen=True)
class Quantity:
    """One quantity, with its default unit and the paper's symbols for it."""

    name: str
    description: str
    unit: str
    symbols: tuple[str, ...]
    nominal: float
    """The paper's reference unit (Tables 1 and 2). For an optional quantity, its default."""
    possible: tuple[float, float]
    """Far wider than any steam generator's. An input outside is a mistake, most often in its unit."""

    def is_impossible(self, values: Array) -> Mask:
        return ~((values >= self.possible[0]) & (values <= self.possible[1]))


_ELEVEN = (
    Quantity("power", "thermal power", "MW", ("Q",), 733.0, (1e-3, 2e4)),
    Quantity("primary_flow", "primary flow at cold-leg density", "m³/h", ("Vp",), 20404.7, (1e-3, 1e7)),
    Quantity("t_hot", "primary inlet temperature", "°C", ("tin", "tin,p"), 316.7, (0, 400)),
    Quantity("t_cold", "primary outlet temperature", "°C", ("tout", "tout,p"), 285.623, (0, 400)),
    Quantity("tube_diameter", "tube outer diameter", "mm", ("do",), 22.23, (1, 1e3)),
    Quantity("tube_wall", "tube wall thickness", "mm", ("δ", "delta"), 1.27, (0.06, 100)),
    Quantity("area", "outer heat transfer area", "m²", ("A",), 4127.68, (1e-3, 1e6)),
    Quantity("tubes", "number of tubes", "1", ("N",), 3260.0, (1, 1e7)),
    Quantity("steam_pressure", "absolute steam pressure", "MPa", ("ps",), 5.5724, (1e-3, 22.064)),
    Quantity("steam_flow", "steam flow", "kg/s", ("ws",), 401.31, (1e-4, 2e4)),
    Quantity("t_feed", "feedwater temperature", "°C", ("tf",), 223.9, (0, 400)),
)
_OPTIONAL = (
    Quantity("primary_pressure", "absolute primary pressure", "MPa", ("Pp",), 15.51, (1e-3, 100)),
    Quantity("fouling", "fouling resistance", "m²·K/W", ("RF",), 5.28e-5, (-1e-3, 1e-2)),
    Quantity("tube_conductivity", "tube thermal conductivity", "W/(m·K)", ("λ", "lambda", "λtube"), 18.8, (0.1, 1e3)),
)
_EXTRAS = (
    Quantity("plugging", "fraction of the tubes that are plugged", "1", (), 0.0, (0, 0.9)),
    Quantity("blowdown", "blowdown flow", "kg/s", (), 0.0, (0, 1e3)),
    Quantity("moisture", "fraction of the steam flow that is liquid", "1", (), 0.0, (0, 0.2)),
)
MASS_FLOW = Quantity("primary_mass_flow", "primary flow by mass", "kg/s", ("wp",), 4271.0, (1e-4, 2e6))
"""May stand in for `primary_flow`."""

QUANTITIES = {quantity.name: quantity for quantity in (*_ELEVEN, *_OPTIONAL, *_EXTRAS, MASS_FLOW)}
NAMES = tuple(quantity.name for quantity in _ELEVEN)
"""The eleven quantities of which any solvable three may be unknown."""
OPTIONAL = tuple(quantity.name for quantity in _OPTIONAL)
"""Constants in the paper, which may vary by case here."""
EXTRAS = tuple(quantity.name for quantity in _EXTRAS)
"""Effects that the paper leaves out. Each is zero unless given."""
FORWARD = ("t_cold", "steam_pressure", "steam_flow")
"""The unknowns of the paper's own model."""

_TABLE_2_FACTORS = {
    "power": (0.90, 2.40),
    "primary_flow": (0.95, 1.70),
    "t_hot": (0.92, 1.02),
    "tube_diameter": (0.75, 1.05),
    "tube_wall": (0.75, 1.05),
    "area": (0.95, 2.30),
    "tubes": (0.95, 3.10),
    "t_feed": (0.95, 1.05),
}
TABLE_2_RANGES = {
    name: (low * QUANTITIES[name].nominal, high * QUANTITIES[name].nominal)
    for name, (low, high) in _TABLE_2_FACTORS.items()
}
"""Lowest and highest value of each input of the forward problem, in default units."""


def place_of(name: str) -> str:
    """The name itself, except that a flow by mass takes the place of the flow by volume."""
    return "primary_flow" if name == MASS_FLOW.name else name


def is_temperature(name: str) -> bool:
    return QUANTITIES[name].unit == "°C"


class Status(IntEnum):
    """The verdict on one case. From 2 up there is no solution, and `reason` says why."""

    reason: str

    def __new__(cls, code: int, reason: str = "") -> Self:
        status = int.__new__(cls, code)
        status._value_, status.reason = code, reason
        return status

    SOLVED = 0, "solved"
    TWO_SOLUTIONS = 1, "solved, and a second solution exists"
    BAD_INPUT = 2, "an input is missing, infinite, or not a possible value"
    FEEDWATER_BOILS = 3, "the steam would be no hotter than the feedwater, so the feedwater would boil"
    PRIMARY_BOILS = 4, "the primary side would boil"
    TEMPERATURES_CROSS = 5, "the temperatures cross: t_hot must exceed t_cold, and t_cold the steam's temperature"
    LAMINAR_TUBES = 6, "the flow in the tubes would not be turbulent (Reynolds number under 10,000)"
    THICK_WALL = 7, "the tube diameter would be under seven walls"
    TOO_HOT = 8, "the primary side would be above 350 °C, the limit of the water properties"
    TOO_COLD = 9, "a temperature would be below the model's range: 100 °C for steam, 1 °C for feedwater"
    PRESSURE_OUT_OF_RANGE = 10, "the primary pressure is outside the model's range, 1 to 25 MPa"
    TOO_LITTLE_TRANSFER = 11, "the tubes can't pass this much power, whatever the unknowns"
    TOO_MUCH_TRANSFER = 12, "the tubes would pass more than this power, whatever the unknowns"
    TOO_LITTLE_FLOW = 13, "the primary flow is too small to carry this power"
    STEAM_BALANCE_UNMET = 14, "no steam state matches this power, steam flow and feedwater temperature"
    NEGATIVE_RESISTANCE = 15, "the negative fouling would outweigh the whole resistance of the tube wall"
    UNDETERMINED = 16, "the quantities that are given don't determine the others"
    IRRECONCILABLE = 17, "the measurements are too far from the balances to be reconciled"


def status_attributes() -> dict[str, object]:
    """The CF attributes of a `status` variable."""
    return {
        "long_name": "verdict on the case",
        "units": "1",
        "flag_values": np.array(list(Status), dtype=np.int8),
        "flag_meanings": " ".join(status.name.lower() for status in Status),
    }
