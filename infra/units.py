"""Units as engineers spell them, converted by pint."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from ..errors import InputError
from ..physics.arrays import Array

if TYPE_CHECKING:
    import pint

Values = TypeVar("Values", float, Array)

_SPELLINGS = {
    "degC": "c oc celsius centigrade",
    "degF": "f of fahrenheit",
    "degR": "r rankine",
    "kelvin": "k kelvin",
    "MW": "mw mwt mwth",
    "kW": "kw kwt kwth",
    "GW": "gw gwt gwth",
    "MPa": "mpa",
    "kPa": "kpa",
    "Pa": "pa",
    "W": "w",
    "Btu": "btu",
    "kBtu": "kbtu",
    "MBtu": "mbtu mmbtu",
    "lb": "lb lbm lbs",
    "klb": "klb klbm klbs",
    "Mlb": "mlb mlbm mlbs mmlb",
    "metric_ton": "t te tonne tonnes",
    "thou": "mil mils",  # pint's mil is an angle
    "inch": 'in "',
    "hour": "h hr hrs",
    "liter": "l",
    "percent": "% pct",
} | {name: name for name in ("kg", "m", "mm", "cm", "ft", "s", "sec", "min", "bar", "psi", "atm", "gal")}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
"""Pint's names by spellings in lower case. Pint alone takes C for coulombs and mpa for nothing."""

_REWRITES = (
    (r"(?:\bdeg(?:rees?)?[ ._]*|°\s*)(celsius|fahrenheit|kelvin|rankine|[cfkr])\b", r" \1"),
    (r"^([kmg]?w) ?\(th?\)$", r"\1"),
    (r"^(k?)gpm$", r"\1gal/min"),
    (r"^pph$", "lb/h"),
    (r"^kpph$", "klb/h"),
    (r"^mpph$", "Mlb/h"),
    (r"^tph$", "t/h"),
    (r"\bsq[ .]*(m|ft)\b", r"\g<1>2"),
    (r"^kgf?/cm\^?2$", "kgf/cm2"),
    (r"(?<=/)(\(?m)(k)\b", r"\1 \2"),  # W/mK is not per millikelvin
    (r"^(?:-|1|count)$", ""),
)
_PRESSURE = re.compile(r"(psi|bar|[km]?pa|kgf?/cm\^?2)[ _-]*\(?(?:(g|gauge|gage)|a|abs|absolute)\)?", re.IGNORECASE)
_MULTIPLE = re.compile(r"(?:1e|10\^|10\*\*)(-?\d\d?)[ *x·]*(.*)", re.IGNORECASE)
_FACTOR = re.compile(r'[ *·⋅.()-]*([^\W\d]+|[%"])(?:(?:\^|\*\*| \*\* )?(-?\d)(?!\d))?[ )]*')
NUMBER_AND_UNIT = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?![\s\d.,])(.*?)\s*")


@dataclass(frozen=True)
class _Unit:
    """A reading of x in this unit is `multiple` × x in pint's `unit`, above the atmosphere if `is_gauge`."""

    unit: "pint.Unit"
    multiple: float
    is_gauge: bool

    def reading(self, value: float) -> Any:
        return _registry().Quantity(value * self.multiple, self.unit)


def convert(values: Values, unit: str, to: str, *, difference: bool = False) -> Values:
    """Values in another unit. A `difference`, such as an uncertainty, ignores where the two scales start.

    >>> round(convert(895.0, "psig", "MPa"), 5), round(convert(610.0, "°F", "degC"), 3)
    (6.27213, 321.111)
    >>> round(convert(1.8, "F", "K", difference=True), 9)
    1.0
    """
    if unit == to:
        return values
    if not is_convertible(unit, to):
        raise InputError(f"'{unit}' can't be converted to {to}: it measures something else. Check the unit.")
    return values * _scale(unit, to) + (0.0 if difference else _offset(unit, to))


def is_convertible(unit: str, to: str) -> bool:
    """Whether two units measure the same thing. A unit that isn't known is an error."""
    return unit == to or _parse(unit).unit.dimensionality == _parse(to).unit.dimensionality


def split_quantity(text: str) -> tuple[float, str | None]:
    """The number in a text, and its unit if it has one.

    >>> split_quantity("733 MW"), split_quantity("5.28e-5"), split_quantity("602degF")
    ((733.0, 'MW'), (5.28e-05, None), (602.0, 'degF'))
    """
    if not (match := NUMBER_AND_UNIT.fullmatch(text.replace("−", "-"))):
        raise InputError(
            f"'{text:.60}' is not a number with an optional unit. Write it like 20404.7 or '733 MW', "
            "with a decimal point and no thousands separators."
        )
    return float(match[1]), match[2].strip("[]") or None


@cache
def _registry() -> "pint.UnitRegistry[Any]":
    import pint  # a third of a second, which values in their default units need not pay

    return pint.UnitRegistry()


@cache
def _scale(unit: str, to: str) -> float:
    source, target = _parse(unit), _parse(to)
    return float((source.reading(1) - source.reading(0)) / (target.reading(1) - target.reading(0)))


@cache
def _offset(unit: str, to: str) -> float:
    from pint import DimensionalityError

    source, target = _parse(unit), _parse(to)
    try:
        offset = source.reading(0).m_as(target.unit)
    except DimensionalityError:
        raise InputError(f"'{unit}' is a difference, not a reading on a scale such as {to}. Check the unit.") from None
    if source.is_gauge != target.is_gauge:
        offset += (1 if source.is_gauge else -1) * _parse("atm").reading(1).m_as(target.unit)
    return float(offset / target.multiple)


@cache
def _parse(text: str) -> _Unit:
    # Raised digits after a 10 must not join it, as 10⁶ would in NFKC.
    spelled = unicodedata.normalize("NFKC", re.sub("10(?=[⁻⁰¹²³⁴-⁹])", "10^", text)).replace("−", "-").strip()
    multiple, is_gauge = 1.0, False
    if match := _MULTIPLE.fullmatch(spelled):
        multiple, spelled = 10.0 ** int(match[1]), match[2]
    if match := _PRESSURE.fullmatch(spelled):
        spelled, is_gauge = match[1], bool(match[2])
    for pattern, replacement in _REWRITES:
        spelled = re.sub(pattern, replacement, spelled, flags=re.IGNORECASE)

    # All that follows a slash divides: W/m K is W/(m K).
    above, *below = spelled.split("/")
    factors = _factors(above.removeprefix("1"), text)
    factors += [(name, -power) for part in below for name, power in _factors(part, text)]
    unit = _registry().Unit("")
    for name, power in factors:
        is_interval = name.startswith("deg") and name[3:].isupper() and len(factors) > 1
        unit *= _registry().Unit(f"delta_{name}" if is_interval else name) ** power
    return _Unit(unit, multiple, is_gauge)


def _factors(product: str, text: str) -> list[tuple[str, int]]:
    """Pint's name and the power of each factor in a text such as `hr-ft2-F`."""
    factors = [(_NAMES.get(name.lower(), name), int(power or 1)) for name, power in _FACTOR.findall(product)]
    if any(name.lower() in ("ton", "tons") for name, _ in factors):
        raise InputError(f"In '{text}', a ton could be metric or short. Write t or short_ton.")
    if len(text) > 80 or _FACTOR.sub("", product).strip() or not all(_is_defined(name) for name, _ in factors):
        raise InputError(
            f"'{text:.80}' is not a unit that hotleg knows. Write it like MW, m3/h, kg/s, degF, psig, ft2 or W/(m K)."
        )
    return factors


def _is_defined(name: str) -> bool:
    from pint import PintError

    try:
        return name in _registry()
    except PintError:  # such as a prefix on a degree
        return False
