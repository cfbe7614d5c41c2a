"""The units in which recordings state temperature and time."""

from contextlib import suppress

from ...errors import InputError
from ..units import convert


def temperature_scale(unit: str) -> dict[str, float]:
    """The `scale` and `offset` that turn a unit into kelvin.

    >>> temperature_scale("[°C]"), temperature_scale("kelvin")
    ({'scale': 1.0, 'offset': 273.15}, {'scale': 1.0, 'offset': 0.0})
    """
    if scale := stated_scale(unit):
        return scale
    raise InputError(f"{unit!r} is not a unit of temperature. Use K, degC or degF.")


def stated_scale(unit: str) -> dict[str, float]:
    """Like `temperature_scale`, but empty for a unit such as counts, whose scale the user has to give."""
    unit = unit.strip(" :[]()")
    with suppress(InputError):
        return {"scale": convert(1.0, unit, "K", difference=True), "offset": convert(0.0, unit, "K")}
    return {}


def seconds_per(unit: str) -> float | None:
    """The length of a unit of time, which may go on with "since" and a date."""
    with suppress(InputError):
        return convert(1.0, unit.lower().partition(" since ")[0].strip(), "s")
    return None
