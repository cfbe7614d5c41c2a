"""From what a detector reads to the temperature of a surface. Every correction acts on radiance, never on kelvin."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.constants import physical_constants, zero_Celsius

from ...errors import InputError
from ..arrays import Array, Integers

COLDEST, HOTTEST = 100.0, 4000.0  # K: beyond these, a value is a slip of units or a fault
ROOM = 293.15

SETTING_UNITS = {
    **dict.fromkeys(["planck_r1", "planck_r2", "planck_f", "planck_o", "lowest_reading", "highest_reading"], "1"),
    **dict.fromkeys(["emissivity", "window_transmission", "humidity", "air_x"], "1"),
    **dict.fromkeys(["planck_b", "scale", "offset", "saturation_temperature"], "K"),
    **dict.fromkeys(["reflected_temperature", "air_temperature", "window_temperature"], "K"),
    **dict.fromkeys(["air_alpha1", "air_alpha2", "air_beta1", "air_beta2"], "m^-0.5"),
    **dict.fromkeys(["band_start", "band_end"], "µm"),
    "distance": "m",
}

_SECOND_RADIATION_CONSTANT = 1e6 * physical_constants["second radiation constant"][0]  # µm K


@dataclass(frozen=True)
class Planck:
    """A FLIR detector, on which a black body gives R1 / (R2 (exp(B/T) - F)) - O counts.

    >>> Planck(21106.77, 0.012545258, 1501, 1, -7340).signal(296.15).round(2)
    np.float64(17994.06)
    """

    planck_r1: float
    planck_r2: float
    planck_b: float
    planck_f: float
    planck_o: float

    def __post_init__(self) -> None:
        if not (self.planck_r1 > 0 and self.planck_r2 > 0 and self.planck_b > 0 and np.isfinite(self.signal(ROOM))):
            raise InputError("The camera's Planck constants are missing or damaged. Export it again as radiometric.")

    def signal(self, temperature: ArrayLike) -> Array:
        with np.errstate(all="ignore"):
            occupancy = 1 / (np.exp(np.divide(self.planck_b, temperature)) - self.planck_f)
            return np.asarray(self.planck_r1 / self.planck_r2 * occupancy - self.planck_o)

    def temperature(self, signal: Array) -> Array:
        """NaN for a signal that no black body gives."""
        glow = np.where(signal + self.planck_o > 0, signal + self.planck_o, np.nan)
        with np.errstate(all="ignore"):
            return np.asarray(self.planck_b / np.log(self.planck_r1 / (self.planck_r2 * glow) + self.planck_f))

    def signal_of_reading(self, reading: Array) -> Array:
        return reading

    def reading(self, temperature: float) -> float:
        return float(self.signal(temperature))


@dataclass(frozen=True)
class Band:
    """A detector whose readings are linear in black-body temperature, with an even response between two wavelengths."""

    scale: float  # K per unit of the reading
    offset: float  # K at a reading of zero
    band_start: float = 7.5  # µm
    band_end: float = 13.0

    def __post_init__(self) -> None:
        if not (0 < self.scale < math.inf and math.isfinite(self.offset)):
            raise InputError(f"scale must be above zero and offset finite, not {self.scale:g} and {self.offset:g}.")
        if not 0.5 <= self.band_start < self.band_end <= 100:
            raise InputError(
                f"The band cannot run from {self.band_start:g} to {self.band_end:g} µm. "
                "Give band_start and band_end in rising order, between 0.5 and 100 µm."
            )

    def signal(self, temperature: ArrayLike) -> Array:
        kelvin, radiance = _band_radiance(self.band_start, self.band_end)
        return np.asarray(np.interp(np.asarray(temperature), kelvin, radiance, np.nan, np.nan))

    def temperature(self, signal: Array) -> Array:
        kelvin, radiance = _band_radiance(self.band_start, self.band_end)
        return np.asarray(np.interp(signal, radiance, kelvin, np.nan, np.nan))

    def signal_of_reading(self, reading: Array) -> Array:
        return self.signal(reading * self.scale + self.offset)

    def reading(self, temperature: float) -> float:
        return (temperature - self.offset) / self.scale


@dataclass(frozen=True)
class Optics:
    """What lies between a surface and the detector. The defaults change nothing. In K, metres and fractions."""

    emissivity: float = 1.0
    reflected_temperature: float = ROOM
    distance: float = 0.0
    air_temperature: float = ROOM
    humidity: float = 0.5
    window_transmission: float = 1.0
    window_temperature: float = ROOM
    air_alpha1: float = 0.006569
    air_alpha2: float = 0.01262
    air_beta1: float = -0.002276
    air_beta2: float = -0.00667
    air_x: float = 1.9

    def __post_init__(self) -> None:
        for name in "emissivity", "window_transmission":
            if not 0 < (value := getattr(self, name)) <= 1:
                raise InputError(f"{name} is {value:g}. Give it as a fraction above 0 and at most 1.")
        if not 0 <= self.humidity <= 1:
            raise InputError(f"humidity is {self.humidity:g}. Give it as a fraction from 0 to 1, not in percent.")
        if not self.distance >= 0:
            raise InputError(f"distance is {self.distance:g}. Give it in metres, from 0 up.")
        in_use = {
            "reflected_temperature": self.emissivity < 1,
            "air_temperature": self.distance > 0,
            "window_temperature": self.window_transmission < 1,
        }
        for name, used in in_use.items():
            if used and not COLDEST <= (value := getattr(self, name)) <= HOTTEST:
                raise InputError(f"{name} is {value:g}. Give it in kelvin: 20 °C is {ROOM} K.")
        if not 0 < self.air_transmission < 2:
            raise InputError(
                f"The camera's model of air fails over {self.distance:g} m at {self.air_temperature:g} K. "
                "Check that distance is in metres and air_temperature in kelvin, or give a distance of 0."
            )

    @property
    def air_transmission(self) -> float:
        """FLIR's two-exponential model, applied once over the whole distance.

        >>> round(Optics(distance=1).air_transmission, 4)
        0.9939
        """
        if self.distance == 0:
            return 1.0
        celsius = self.air_temperature - zero_Celsius
        with np.errstate(all="ignore"):
            water = self.humidity * np.exp(np.polyval([6.8455e-7, -2.7816e-4, 0.06939, 1.5587], celsius))
            first = np.exp(-np.sqrt(self.distance) * (self.air_alpha1 + self.air_beta1 * np.sqrt(water)))
            second = np.exp(-np.sqrt(self.distance) * (self.air_alpha2 + self.air_beta2 * np.sqrt(water)))
            return float(self.air_x * first + (1 - self.air_x) * second)

    @property
    def layers(self) -> list[tuple[float, float]]:
        """From the camera outwards: the share that each layer passes, and the temperature at which the rest glows."""
        layers = [
            (self.window_transmission, self.window_temperature),
            (self.air_transmission, self.air_temperature),
            (self.emissivity, self.reflected_temperature),
        ]
        return [(passed, temperature) for passed, temperature in layers if passed != 1]


@dataclass(frozen=True)
class Limits:
    """Readings at or beyond these are clipped, and say nothing of the temperature."""

    lowest_reading: float = -math.inf
    highest_reading: float = math.inf
    saturation_temperature: float = math.inf  # K, of a black body

    def __post_init__(self) -> None:
        if not self.saturation_temperature > COLDEST:
            raise InputError(f"saturation_temperature is {self.saturation_temperature:g}. Give it in kelvin.")


@dataclass(frozen=True)
class Calibration:
    """Everything that turns one frame's readings into temperatures."""

    detector: Planck | Band
    optics: Optics
    limits: Limits

    @classmethod
    def of(cls, settings: Mapping[str, float]) -> Self:
        """From the fields of its parts, by name."""

        def given(part: type[Planck | Band | Optics | Limits]) -> dict[str, float]:
            return {field.name: settings[field.name] for field in fields(part) if field.name in settings}

        detector = Planck if "planck_b" in settings else Band
        return cls(detector(**given(detector)), Optics(**given(Optics)), Limits(**given(Limits)))

    @property
    def settings(self) -> dict[str, float]:
        return vars(self.detector) | vars(self.optics) | vars(self.limits)

    @property
    def ceiling(self) -> float:
        """The lowest reading that is saturated."""
        at_saturation = self.detector.reading(self.limits.saturation_temperature)
        # With F above 1 the curve has a pole, beyond which no reading stands for the saturation temperature.
        if not at_saturation > self.detector.reading(COLDEST):
            return self.limits.highest_reading
        return min(self.limits.highest_reading, at_saturation)

    def temperature(self, readings: Array | Integers) -> Array:
        """Surface temperature [K] as float32; NaN where the reading is clipped or stands for no temperature.

        >>> detector = Planck(21106.77, 0.012545258, 1501, 1, -7340)
        >>> optics = Optics(emissivity=0.96, distance=1, window_transmission=0.7)
        >>> round(float(Calibration(detector, optics, Limits()).temperature(np.uint16([19852]))[0]) - 273.15, 3)
        38.367
        """
        if readings.dtype == np.uint16:
            return _table(self).take(readings.view(np.uint16), mode="wrap")  # skips the bounds check
        return self._convert(readings)

    def _convert(self, readings: Array | Integers) -> Array:
        values: Array = readings.astype(np.float64)
        if isinstance(self.detector, Band) and not self.optics.layers:
            kelvin = values * self.detector.scale + self.detector.offset
        else:
            signal = self.detector.signal_of_reading(values)
            for passed, temperature in self.optics.layers:
                signal = (signal - (1 - passed) * self.detector.signal(temperature)) / passed
            kelvin = self.detector.temperature(signal)
        sound = (readings > self.limits.lowest_reading) & (readings < self.ceiling) & (kelvin > 0) & (kelvin < 1e6)
        return np.where(sound, kelvin, np.nan).astype(np.float32)


@lru_cache(maxsize=16)
def _table(calibration: Calibration) -> Array:
    return calibration._convert(np.arange(1 << 16))


@cache
def _band_radiance(start: float, end: float) -> tuple[Array, Array]:
    """Planck's law over a band, to a constant factor, at temperatures close enough to interpolate to 0.001 K."""
    kelvin = np.geomspace(COLDEST, HOTTEST, 8192)
    nodes, weights = np.polynomial.legendre.leggauss(32)
    wavelength = start + (nodes + 1) * (end - start) / 2
    return kelvin, (wavelength**-5 / np.expm1(_SECOND_RADIATION_CONSTANT / (wavelength * kelvin[:, None]))) @ weights
