"""Which body of a table of positions each of a logger's sensors belongs to."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

import xarray as xr

from ...errors import InputError
from ..tables import normal_name
from .position_tables import PositionTable

_MOST_LISTED = 5


def key(name: str) -> str:
    """A name without what typing and spreadsheets change: case, the kind of gap, leading zeros, a guarding quote.

    >>> key("TC-007"), key("tc 7"), key("TC7"), key("T1-10")
    ('tc7', 'tc7', 'tc7', 't1_10')
    """
    name = re.sub(r"(?<![\d.])0+(?=\d)", "", normal_name(name).lstrip("'"))
    return re.sub(r"(?<=[a-z])_(?=\d)", "", name)


def listing(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(f"'{name[:40]}'" for name in names[:_MOST_LISTED]) + more


def match_names(sensors: Mapping[int, str], log: Path, places: PositionTable) -> tuple[xr.Dataset, dict[int, int], str]:
    """The named geometry, each placed sensor's body, and a note if anything looser than their names had to serve."""
    names = list(sensors.values())
    if not places.namings:
        if len(sensors) != places.geometry.sizes["rod"]:
            raise InputError(f"{places.path} names no sensors. Add a column 'sensor' with the names in {log.name}.")
        note = f"{places.path.name} names no sensors, so its rows were taken in the order of the logger's columns."
        return places.named(names), {index: body for body, index in enumerate(sensors)}, note

    for identify in (str, key, _numbers):
        matches = [(_matches(sensors, naming, identify), naming) for naming in _namings(places, identify)]
        bodies, naming = max(matches, key=lambda match: len(match[0]), default=({}, []))
        if bodies and (identify is not str or len(bodies) == len(sensors)):
            _check_distinct(sensors, bodies, log)
            first = next(iter(bodies))
            note = f"Sensors were matched to positions by number, as '{sensors[first]}' to '{naming[bodies[first]]}'."
            return places.named(naming), bodies, note if identify is _numbers else ""
    raise InputError(
        f"No sensor in {log} has a position in {places.path}. The logger has {listing(names) or 'no sensors'}; "
        f"the positions have {listing(places.namings[0])}. Give them the same names."
    )


def _numbers(name: str) -> str:
    return "_".join(re.findall(r"\d+", key(name)))


def _namings(places: PositionTable, identify: Callable[[str], str]) -> list[list[str]]:
    """Those that could name the bodies. Numbers alone are trusted only in the likeliest column, and if they differ."""
    if identify is not _numbers:
        return places.namings
    return [naming for naming in places.namings[:1] if len(set(map(_numbers, naming))) == len(naming)]


def _matches(sensors: Mapping[int, str], naming: list[str], identify: Callable[[str], str]) -> dict[int, int]:
    bodies = {identity: body for body, name in enumerate(naming) if (identity := identify(name))}
    return {index: bodies[identify(name)] for index, name in sensors.items() if identify(name) in bodies}


def _check_distinct(sensors: Mapping[int, str], bodies: dict[int, int], log: Path) -> None:
    body, count = Counter(bodies.values()).most_common(1)[0]
    if count > 1:
        twins = listing([sensors[index] for index in bodies if bodies[index] == body])
        raise InputError(f"{log}: {twins} stand for the same body. Keep one, or give each its own name and position.")
