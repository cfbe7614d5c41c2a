"""Quantities as engineers type them: names and symbols in any case, values with units, and slips in those units."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from ...errors import InputError
from ...physics.arrays import Array, Mask
from ...physics.steam.quantities import MASS_FLOW, QUANTITIES, is_temperature, place_of
from ..units import convert, is_convertible, split_quantity

_TEMPERATURES = "K, °F"
_PRESSURES = "bar, psi, kPa, Pa"
_USUAL = {
    "power": (10, 2500, "W, kW, GW, Btu/h"),
    "primary_flow": (5000, 60_000, "gpm, kg/s, m³/s, kg/h, lb/h"),
    "primary_mass_flow": (1000, 13_000, "t/h, kg/h, lb/h"),
    "t_hot": (220, 360, _TEMPERATURES),
    "t_cold": (220, 340, _TEMPERATURES),
    "tube_diameter": (10, 30, "m, in, cm"),
    "tube_wall": (0.5, 2.5, "m, in, cm, mil"),
    "area": (1000, 16_000, "ft²"),
    "tubes": (1, np.inf, "1"),
    "steam_pressure": (1, 12, _PRESSURES),
    "steam_flow": (30, 1350, "t/h, kg/h, lb/h, Mlb/h"),
    "t_feed": (20, 300, _TEMPERATURES),
    "primary_pressure": (7, 19, _PRESSURES),
    "fouling": (-2e-4, 2e-4, "m²·K/kW, h·ft²·°F/Btu"),
    "tube_conductivity": (5, 500, "kW/(m·K)"),
    "plugging": (0, 0.4, "%"),
    "blowdown": (0, 50, "t/h, kg/h, lb/h"),
    "moisture": (0, 0.03, "%"),
}
"""The range in real plants, in the default unit, and the other units in which each quantity is often quoted."""

_PLUS_MINUS = re.compile(r"±|\+/?-")


def _squeezed(text: str) -> str:
    return re.sub(r"[\s_,.-]", "", unicodedata.normalize("NFKC", text).casefold())


_BY_NAME = {_squeezed(name): name for name in QUANTITIES}
_BY_SYMBOL = {_squeezed(symbol): name for name, quantity in QUANTITIES.items() for symbol in quantity.symbols}


def match_name(text: str, *, symbols: bool = True) -> str | None:
    """The quantity that goes by this name or by this symbol of the paper's, if any.

    >>> match_name("Steam Pressure"), match_name("t_in,p"), match_name("label")
    ('steam_pressure', 't_hot', None)
    """
    return _BY_NAME.get(_squeezed(text)) or (_BY_SYMBOL.get(_squeezed(text)) if symbols else None)


def similar_name(text: str) -> str | None:
    """The quantity of which this might be a misspelling."""
    return next((_BY_NAME[key] for key in get_close_matches(_squeezed(text), _BY_NAME, n=1, cutoff=0.8)), None)


def quantity_named(text: str) -> str:
    """Like `match_name`, where nothing else would do."""
    if name := match_name(text):
        return name
    hint = f"Did you mean {like}?" if (like := similar_name(text)) else f"The quantities are {', '.join(QUANTITIES)}."
    raise InputError(f"There is no quantity called '{text:.60}'. {hint}")


def with_unit(name: str, unit: str | None = None) -> str:
    """A column's header, by default with the unit of the quantity of that name."""
    unit = unit or QUANTITIES[name].unit
    return name if unit == "1" else f"{name} [{unit}]"


@dataclass(frozen=True)
class Typed:
    """A quantity, and the unit that was typed for it, if any."""

    name: str
    typed_unit: str | None = None

    @classmethod
    def of(cls, text: str, unit: str | None) -> "Typed":
        """Check the name and the unit. A primary flow in a unit of mass becomes `primary_mass_flow`."""
        name = quantity_named(text)
        if unit is None:
            return cls(name)
        try:
            for option in (name, MASS_FLOW.name) if name == place_of(MASS_FLOW.name) else (name,):
                if is_convertible(unit, QUANTITIES[option].unit):
                    return cls(option, unit)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        default = QUANTITIES[name].unit
        wanted = "a plain number or %" if default == "1" else f"a unit such as {default}"
        raise InputError(f"{name} is the {QUANTITIES[name].description}, so it can't be in '{unit}'. Use {wanted}.")

    @property
    def unit(self) -> str:
        return self.typed_unit or QUANTITIES[self.name].unit

    def to_default(self, values: Array, *, difference: bool = False) -> Array:
        return convert(values, self.unit, QUANTITIES[self.name].unit, difference=difference)

    def from_default(self, values: Array, *, difference: bool = False) -> Array:
        return convert(values, QUANTITIES[self.name].unit, self.unit, difference=difference)

    def deviation(self, spread: Array, unit: str | None, values: Array) -> Array:
        """A standard deviation in the default unit, from one in `unit`, in this one's, or in % of the `values`."""
        default = QUANTITIES[self.name].unit
        if unit not in ("%", "percent") or default == "1":
            return convert(spread, Typed.of(self.name, unit).unit if unit else self.unit, default, difference=True)
        if is_temperature(self.name):
            raise InputError(f"A percentage of {self.name} depends on the scale. Give its uncertainty in K or °F.")
        return np.asarray(abs(values) * spread / 100)

    def is_unusual(self, values: Array) -> Mask:
        """Of values in the default unit: whether no real plant has such a one."""
        low, high, _ = _USUAL[self.name]
        return (values < low) | (values > high)

    def slip(self, value: float) -> str | None:
        """Advice, if a value in the default unit is unlike any plant's but the number typed fits another unit."""
        if not self.is_unusual(np.array(value)):
            return None
        number, default = self.from_default(np.array(value)), QUANTITIES[self.name].unit
        others = [Typed.of(self.name, unit) for unit in (default, *_USUAL[self.name][2].split(", "))]
        likely = [
            f"{other.unit} ({float(meant):.6g} {QUANTITIES[other.name].unit})".replace(" 1)", ")")
            for other in others
            if not other.is_unusual(meant := other.to_default(number))
        ]
        taken = "a plain number" if self.unit == "1" else f"in {self.unit}"
        if likely and value > 0:
            return f"{self.name} {float(number):.6g} was taken to be {taken}. Did you mean {' or '.join(likely)}?"
        return None


@dataclass(frozen=True)
class Reading:
    """One typed value and its standard deviation, in the default unit."""

    typed: Typed
    value: float
    deviation: float | None = None


def parse_reading(name: str, text: str) -> Reading:
    """From a text such as `733`, `602 degF` or `733 MW ± 1%`.

    >>> reading = parse_reading("Q", "733000 kW +- 2%")
    >>> reading.typed.name, round(reading.value), round(reading.deviation, 2)
    ('power', 733, 14.66)
    """
    try:
        (number, unit), *spread = map(split_quantity, _PLUS_MINUS.split(text, maxsplit=1))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    typed = Typed.of(name, unit)
    value = typed.to_default(np.array(number))
    if not spread:
        return Reading(typed, float(value))
    size, its_unit = spread[0]
    if unit is None and its_unit not in (None, "%", typed.unit):
        raise InputError(f"In {name}={text}, the unit might be meant for both numbers. Give each its own.")
    return Reading(typed, float(value), float(typed.deviation(np.array(size), its_unit, value)))


def possible_reading(name: str, text: str) -> Reading:
    """Like `parse_reading`, but a value that no steam generator could have is refused, with the unit likely meant."""
    reading = parse_reading(name, text)
    if QUANTITIES[reading.typed.name].is_impossible(np.array(reading.value)):
        raise InputError(why_impossible(reading.typed, reading.value))
    return reading


def why_impossible(typed: Typed, value: float) -> str:
    """Of a value in the default unit."""
    number, low, high = typed.from_default(np.array([value, *QUANTITIES[typed.name].possible]))
    unit = "" if typed.unit == "1" else f" {typed.unit}"
    return typed.slip(value) or f"{typed.name} is {number:.6g}{unit}, but must be from {low:.3g} to {high:.6g}{unit}."
