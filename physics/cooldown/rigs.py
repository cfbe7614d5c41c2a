"""What can be simulated: stand-ins for the cooldown paper's two rigs, a pebble bed and a prismatic core."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ...errors import InputError
from .adjustable import Adjustable

MAX_BODIES = 500_000
MAX_RODS = 5_000
FEWEST_PEBBLES = 25
MAX_READINGS = 200_000_000


class Rig(Adjustable):
    """Bodies of uniform temperature that cool inside a cylindrical wall. The defaults are the 68 graphite rods.

    Rods are one metre long, so their conductances are per metre.

    >>> RIGS["68-rods"].but(count=200, size_ratio=1.4).count
    200
    """

    bodies: Literal["rods", "pebbles", "blocks"] = "rods"
    count: int = Field(default=68, ge=2, le=MAX_BODIES)
    radius: float = Field(default=2.44e-3, ge=1e-3, le=1, description="m; half the width across the flats for a block")
    size_ratio: float = Field(
        default=1.0, ge=1, le=3, description="every other rod or pebble is this many times as wide"
    )
    heat_capacity: float = Field(default=1750 * 1250.0, ge=1e5, description="J/(m³ K)")
    contact_conductance: float = Field(default=2.0, ge=0, le=1e3, description="W/K, the median of one contact")
    contact_spread: float = Field(default=0.7, ge=0, le=2, description="deviation of the logarithm of that conductance")
    radiation: float = Field(
        default=0.7, ge=0, le=1, description="exchange factor between surfaces that face each other"
    )

    wall_thickness: float = Field(default=2e-3, ge=1e-4, le=2, description="m")
    wall_heat_capacity: float = Field(default=2500 * 750.0, ge=1e5, description="J/(m³ K)")
    wall_conductivity: float = Field(default=1.4, ge=0, le=500, description="W/(m K)")
    wall_emissivity: float = Field(default=0.93, ge=0, le=1)
    wall_cooling: float = Field(default=32.0, ge=0, le=1e4, description="W/(m² K), from the wall to the surroundings")
    wall_unevenness: float = Field(
        default=0.4, ge=0, le=2, description="deviation of the logarithm of the wall's losses"
    )

    start_temperature: float = Field(default=1200.0, ge=200, le=2500, description="K")
    start_spread: float = Field(default=2.0, ge=0, le=30, description="K, deviation between bodies")
    surroundings: float = Field(default=296.0, ge=200, le=2500, description="K")
    power_density: float = Field(
        default=0.0, ge=0, le=2e7, description="W/m³ of solid before shutdown; sets the decay heat"
    )

    duration: float = Field(default=450.0, gt=0, le=1e7, description="s")
    interval: float = Field(default=1.0, ge=1e-4, description="s between readings")
    sensors: int | None = Field(
        default=None, ge=1, le=2_000, description="bodies that are logged; else half, up to 200"
    )

    @property
    def readings(self) -> int:
        """How many times are recorded, from 0 up to but not including the duration."""
        return round(self.duration / self.interval)

    @property
    def logged_bodies(self) -> int:
        return self.sensors or min(200, -(-self.count // 2))

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.bodies == "rods" and self.count > MAX_RODS:
            raise ValueError(f"A bundle holds at most {MAX_RODS:,} rods, not {self.count:,}. Lower the count.")
        if self.bodies == "pebbles" and self.count < FEWEST_PEBBLES:
            raise ValueError(f"A bed needs at least {FEWEST_PEBBLES} pebbles, not {self.count}. Raise the count.")
        if self.bodies == "blocks" and self.size_ratio != 1:
            raise ValueError("Blocks are all of one size. Leave size_ratio at 1.")
        if self.logged_bodies > self.count:
            raise ValueError(f"{self.count:,} {self.bodies} cannot carry {self.sensors:,} sensors. Give fewer.")
        if self.readings < 2:
            raise ValueError(f"{self.duration:g} s holds under two intervals of {self.interval:g} s. Shorten them.")
        if self.readings * self.count > MAX_READINGS:
            raise ValueError(
                f"{self.count:,} bodies at {self.readings:,} times exceed the limit of {MAX_READINGS:,} readings. "
                "Lengthen the interval or lower the count."
            )
        return self


# A graphite reflector that passes heat on to a cavity cooler.
_CORE = Rig().but(
    heat_capacity=1750 * 1700.0,
    wall_thickness=0.1,
    wall_heat_capacity=1750 * 1500.0,
    wall_conductivity=30.0,
    wall_emissivity=0.0,
    wall_cooling=15.0,
    start_temperature=1000.0,
)

RIGS = {
    # Alumina and quartz are from the paper's Table 1; both bundles fill its 46 mm tube.
    "7-rods": Rig().but(
        count=7, radius=7.6e-3, heat_capacity=3800 * 880.0, radiation=0.6, start_temperature=1150.0, duration=1500.0
    ),
    "68-rods": Rig(),
    # 27,000 of these pebbles make 10 MW, as in HTR-10.
    "pebbles": _CORE.but(
        bodies="pebbles",
        count=2000,
        radius=0.03,
        contact_conductance=0.25,
        power_density=3.3e6,
        duration=50_000.0,
        interval=50.0,
    ),
    # Conduction through a block is in series with its gaps, so both coefficients are effective ones.
    "blocks": _CORE.but(
        bodies="blocks",
        count=366,
        radius=0.18,
        contact_conductance=5.0,
        contact_spread=0.4,
        radiation=0.15,
        power_density=2.5e6,
        duration=360_000.0,
        interval=360.0,
    ),
}


def rig_named(name: str) -> Rig:
    if name not in RIGS:
        raise InputError(f"There is no rig {name!r}. Choose from: {', '.join(RIGS)}.")
    return RIGS[name]
