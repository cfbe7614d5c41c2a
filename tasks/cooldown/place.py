"""The units of work of a placement. They hand on stores in the folder `work`."""

from pathlib import Path

import numpy as np
import xarray as xr

from ...infra.cooldown.loggers import load_series
from ...infra.cooldown.placement_report import Check, placement_report, sensor_table
from ...infra.cooldown.position_tables import read_positions
from ...infra.exports import write_table
from ...infra.report import Report
from ...infra.stores import open_store, write_dataset
from ...learning.cooldown.placement import place_sensors, trial_of
from ...learning.cooldown.scoring import DEFAULT, SVR, attempt
from ...learning.cooldown.svr import SIXTY_EIGHT_RODS
from ...learning.cooldown.trials import hidden, is_fully_measured, thinned
from ...physics.cooldown.contacts import complete_geometry

CHECKED_COUNTS = 6
SVR_DRAWS = 3
SVR_BODIES = 200  # beyond this, a sensor on every other body is no real alternative


def read_assembly(source: Path, positions: Path | None, unit: str | None, day_first: bool | None) -> xr.Dataset:
    """An example cooldown or, from a table that stands alone, only the bodies' positions."""
    if source.is_dir() or positions:
        return thinned(load_series(source, positions, unit=unit, day_first=day_first))
    return read_positions(source)


def choose(
    source: Path, positions: Path | None, unit: str | None, day_first: bool | None, sensors: int, work: Path, out: Path
) -> list[tuple[str, int, int]]:
    """Place the sensors. Return the checks, as (method, sensors, seed), that a fully measured example allows."""
    assembly = read_assembly(source, positions, unit, day_first)
    placement = place_sensors(assembly, sensors)
    write_dataset(work / "assembly.zarr", assembly, kind="series")
    write_dataset(out / "placement.zarr", placement, kind="placement")
    write_table(sensor_table(assembly, placement), out / "sensors.csv")
    if "temperature" not in assembly or not is_fully_measured(assembly):
        return []
    most, bodies = placement.sizes["sensors"], assembly.sizes["rod"]
    counts = {sensors, *np.geomspace(min(4, most), most, CHECKED_COUNTS - 1).round().astype(int).tolist()}
    draws = range(SVR_DRAWS if bodies <= SVR_BODIES else 0)
    return [(DEFAULT, count, 0) for count in sorted(counts)] + [(SVR, bodies // 2, seed) for seed in draws]


def check(plan: tuple[str, int, int], work: Path, out: Path) -> Check:
    """The mean error [K] on the example's other bodies: by default from placed sensors, by the SVR from random ones."""
    method, count, seed = plan
    assembly = open_store(work / "assembly.zarr").load()
    placed = open_store(out / "placement.zarr")["body"].values
    order = placed if method == DEFAULT else np.random.default_rng(seed).permutation(assembly.sizes["rod"])
    trial = trial_of(assembly, order[:count])
    errors = attempt(trial, 0, method, {SVR: SIXTY_EIGHT_RODS})[0] - trial["temperature"].values[hidden(trial, 0)]
    return Check(method, count, float(np.abs(errors).mean()) if errors.size else np.nan)


def describe(checks: list[Check], work: Path, out: Path) -> Report:
    assembly = complete_geometry(open_store(work / "assembly.zarr").load())
    return placement_report(assembly, open_store(out / "placement.zarr").load(), checks)
