"""The few units in which recordings state temperature and time."""

import re

from scipy.constants import zero_Celsius

from ...errors import InputError

_SCALES = {"k": (1.0, 0.0), "c": (1.0, zero_Celsius), "f": (5 / 9, zero_Celsius - 32 * 5 / 9)}
_TEMPERATURE = re.compile(r"\W*(?:deg(?:rees?)?)?[\W_]*(k(?:elvins?)?|c(?:elsius)?|f(?:ahrenheit)?)\W*", re.IGNORECASE)
_SECONDS = {
    spelling: seconds
    for seconds, spellings in {
        1e-9: "ns nanosecond",
        1e-6: "us µs microsecond",
        1e-3: "ms millisecond",
        1.0: "s sec second",
        60.0: "min minute",
        3600.0: "h hr hour",
        86400.0: "d day",
    }.items()
    for spelling in spellings.split()
}


def temperature_scale(unit: str) -> dict[str, float]:
    """The `scale` and `offset` that turn a unit into kelvin.

    >>> temperature_scale("°C"), temperature_scale("kelvin")
    ({'scale': 1.0, 'offset': 273.15}, {'scale': 1.0, 'offset': 0.0})
    """
    if not (match := _TEMPERATURE.fullmatch(unit)):
        raise InputError(f"{unit!r} is not a unit of temperature. Use K, degC or degF.")
    scale, offset = _SCALES[match[1][0].lower()]
    return {"scale": scale, "offset": offset}


def stated_scale(unit: str) -> dict[str, float]:
    """Like `temperature_scale`, but empty for a unit such as counts, whose scale the user has to give."""
    return temperature_scale(unit) if _TEMPERATURE.fullmatch(unit) else {}


def seconds_per(unit: str) -> float | None:
    """The length of a unit of time, which may go on with "since" and a date."""
    name = unit.lower().partition(" since ")[0].strip()
    return _SECONDS.get(name) or _SECONDS.get(name.removesuffix("s"))
