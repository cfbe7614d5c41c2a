"""Units of work of a scan."""

from pathlib import Path

import xarray as xr

from ...infra.steam.scans import Tally, create_scan_store
from ...infra.steam.study import CHUNK, Study
from ...infra.stores import write_region
from ...physics.arrays import Array
from ...physics.steam.solver import solve


def lay_out_store(study: Study, store: Path) -> None:
    create_scan_store(store, study, _solve(study, study.unit_points(0)[:, :1]))


def solve_chunk(index: int, study: Study, store: Path) -> Tally:
    """Make, solve and store one chunk of the design. A case that fails keeps its row and its reason."""
    points = study.unit_points(index)
    cases = _solve(study, points)
    write_region(store, cases, "case", index * CHUNK)
    return Tally.of(study, points, cases["status"].values)


def _solve(study: Study, unit_points: Array) -> xr.Dataset:
    return solve(branch=study.branch, boiling=study.boiling, **study.known_at(unit_points))
