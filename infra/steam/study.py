"""A study: which quantities vary over what ranges, which are fixed, which three are unknown, and the design."""

from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, field_validator, model_validator

from ...errors import InputError
from ...physics.arrays import Array
from ...physics.steam.answers import Branch, question
from ...physics.steam.boiling import boiling_law
from ...physics.steam.design import PAPER_LEVELS, grid_points, latin_hypercube_points, sobol_points
from ...physics.steam.quantities import FORWARD, NAMES, QUANTITIES, TABLE_2_RANGES, place_of
from ..files import read_toml, validating
from .typed import possible_reading, quantity_named

DEFAULT_CASES = 65_536
MAX_CASES = 2_000_000_000
CHUNK = 2**18  # cases in each task, and in each chunk of the store

Levels = Annotated[int, Field(ge=2, strict=True)]


class Study(BaseModel):
    """Values may be typed with units, and are held in default units. An unmentioned known takes Table 2's range.

    >>> study = Study(ranges={"t_hot": ["590 degF", "608 degF"]}, fixed={"area": 4127.7}, cases=1000)
    >>> [round(bound) for bound in study.varied["t_hot"]], len(study.varied)
    ([310, 320], 7)
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    design: Literal["sobol", "latin-hypercube", "grid", "M1", "M2", "M3"] = "sobol"
    cases: int | None = Field(default=None, ge=1, le=MAX_CASES, strict=True)
    levels: dict[str, Levels] = {}  # of a grid
    seed: int = Field(default=0, ge=0, strict=True)
    unknown: tuple[str, ...] = FORWARD
    branch: Branch = "high"
    boiling: str = "paper"
    ranges: dict[str, tuple[FiniteFloat, FiniteFloat]] = {}
    fixed: dict[str, FiniteFloat] = {}

    @property
    def varied(self) -> dict[str, tuple[float, float]]:
        settled = {*self.unknown, *map(place_of, self.fixed), *map(place_of, self.ranges)}
        ranges = {name: bounds for name, bounds in TABLE_2_RANGES.items() if name not in settled} | self.ranges
        return {name: ranges[name] for name in QUANTITIES if name in ranges}

    @property
    def grid(self) -> dict[str, int]:
        """The levels of each varied quantity, or nothing if the design is no grid."""
        if self.design in ("sobol", "latin-hypercube"):
            return {}
        levels = PAPER_LEVELS.get(self.design, {}) | self.levels
        return {name: levels.get(place_of(name), 3) for name in self.varied}

    @property
    def size(self) -> int:
        return prod(self.grid.values()) if self.grid else self.cases or DEFAULT_CASES

    @property
    def chunks(self) -> range:
        return range(-(-self.size // CHUNK))

    def unit_points(self, chunk: int) -> Array:
        """One chunk of the design, as (varied quantity, case) between 0 and 1."""
        block = range(chunk * CHUNK, min((chunk + 1) * CHUNK, self.size))
        if self.grid:
            return grid_points(block, list(self.grid.values()))
        if self.design == "sobol":
            return sobol_points(block, len(self.varied), self.seed)
        return latin_hypercube_points(block, len(self.varied), self.size, self.seed)

    def known_at(self, unit_points: Array) -> dict[str, Any]:
        ranges = zip(self.varied.items(), unit_points, strict=True)
        varied = {name: low + (high - low) * share for (name, (low, high)), share in ranges}
        return varied | {name: np.array(value) for name, value in self.fixed.items()}

    @field_validator("design", mode="before")
    @classmethod
    def _in_any_spelling(cls, design: object) -> str:
        name = str(design).lower().replace("_", "-").replace(" ", "-")
        return {"lhs": "latin-hypercube", "m1": "M1", "m2": "M2", "m3": "M3"}.get(name, name)

    @field_validator("boiling")
    @classmethod
    def _is_a_law(cls, name: str) -> str:
        boiling_law(name)
        return name

    @field_validator("unknown")
    @classmethod
    def _is_a_solvable_triple(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(map(quantity_named, names))
        if len(names) != 3 or len(set(names) & set(NAMES)) != 3:
            raise ValueError(f"name three different quantities out of {', '.join(NAMES)}")
        return question([name for name in NAMES if name not in names])

    @field_validator("levels")
    @classmethod
    def _levels_by_name(cls, levels: dict[str, int]) -> dict[str, int]:
        return _once_each([(place_of(quantity_named(key)), count) for key, count in levels.items()])

    @field_validator("fixed", mode="before")
    @classmethod
    def _values_in_default_units(cls, fixed: Any) -> Any:
        if not isinstance(fixed, dict):
            return fixed
        return _once_each([_value(name, value) for name, value in fixed.items()])

    @field_validator("ranges", mode="before")
    @classmethod
    def _ranges_in_default_units(cls, ranges: Any) -> Any:
        return _once_each([_range(*item) for item in ranges.items()]) if isinstance(ranges, dict) else ranges

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        mentioned = [*self.unknown, *map(place_of, self.ranges), *map(place_of, self.fixed)]
        if twice := [name for name in mentioned if mentioned.count(name) > 1]:
            raise ValueError(f"{twice[0]} is in more than one of unknown, ranges and fixed; keep it in one")
        if missing := [name for name in NAMES if name not in mentioned and name not in TABLE_2_RANGES]:
            raise ValueError(f"{missing[0]} is not unknown and has no default range; put it in ranges or fixed")
        if not self.varied:
            raise ValueError("nothing varies; give a range, or use `hotleg sg solve` for one case")
        if self.levels and self.design != "grid":
            raise ValueError(f'levels go with design = "grid", not with {self.design}')
        if idle := [name for name in self.levels if name not in map(place_of, self.varied)]:
            raise ValueError(f"levels: {idle[0]} is not one of the varied quantities, {', '.join(self.varied)}")
        if self.grid and self.cases not in (None, self.size):
            raise ValueError(f"this grid has {self.size:,} cases, not {self.cases:,}; leave out cases, or set levels")
        if self.size > MAX_CASES:
            raise ValueError(f"this grid has {self.size:,} cases, and the limit is {MAX_CASES:,}; use fewer levels")
        return self


def load_study(path: Path | None, **overrides: object) -> Study:
    """The study in a file, or the default one. An override that is not None replaces the file's key."""
    keys = (read_toml(path) if path else {}) | {key: value for key, value in overrides.items() if value is not None}
    with validating(path or "The study"):
        return Study.model_validate(keys)


def _range(key: str, bounds: object) -> tuple[str, tuple[float, float]]:
    if not isinstance(bounds, list | tuple) or len(bounds) != 2:
        raise InputError(f'{key} needs its lowest and highest value, as in ["660 MW", "1760 MW"]')
    if len({isinstance(bound, str) for bound in bounds}) > 1:
        raise InputError(f"{key} has a unit on one bound only; give both theirs")
    (name, low), (other, high) = (_value(key, bound) for bound in bounds)
    if name != other:
        raise InputError(f"{key} has one bound by mass and one by volume; give both the same way")
    if not low < high:
        raise InputError(f"{key} must rise from its first bound to its second; put a single value under [fixed]")
    return name, (low, high)


def _value(key: str, value: object) -> tuple[str, float]:
    reading = possible_reading(key, str(value))
    if reading.deviation is not None:
        raise InputError(f"{key} has a ± part, which a study does not take; give it a range instead")
    return reading.typed.name, reading.value


def _once_each(items: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [name for name, _ in items]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{twice[0]} is given twice, under two spellings; keep one")
    return dict(items)
