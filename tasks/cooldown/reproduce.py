"""The cooldown paper's experiments, each rerun from a simulated film."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from ...infra.cooldown.paper_report import SEVEN, SIXTY_EIGHT, paper_report
from ...infra.report import Report
from ...infra.stores import open_store, write_dataset
from ...learning.cooldown.scoring import SVR, attempt, methods, with_attempts
from ...learning.cooldown.svr import SEVEN_RODS, SIXTY_EIGHT_RODS
from ...learning.cooldown.trials import halves, hiding
from ...physics.cooldown.camera import Camera, film
from ...physics.cooldown.contacts import complete_geometry
from ...physics.cooldown.extraction import extract
from ...physics.cooldown.rigs import RIGS
from ...physics.cooldown.simulator import simulate

Experiment = tuple[str, int]  # a rig, and the seed of its packing and of the choice of hidden rods

SEVEN_RODS_OPENING = 300.0  # s
_CAMERAS = {SEVEN: Camera().but(width=96, height=96, dead_pixels=2), SIXTY_EIGHT: Camera().but(width=200, height=200)}
_TABLE_2 = {SEVEN: replace(SEVEN_RODS, theta0=0.0095), SIXTY_EIGHT: replace(SIXTY_EIGHT_RODS, theta0=0.0095)}


def rerun(experiment: Experiment, work: Path) -> None:
    """Cool a rig, film it, find its rods, hide some, and predict them (Sections 2 to 4)."""
    rig, seed = experiment
    stack = film(simulate(RIGS[rig], seed), _CAMERAS[rig], seed=seed)
    series = complete_geometry(extract(stack)).drop_vars("surroundings", errors="ignore")  # Table 2's θ₀ stands in
    trial = _one_of_seven(series, seed) if rig == SEVEN else halves(series, seed)

    svrs = {SVR: _TABLE_2[rig]}
    scored = with_attempts(trial, {method: [attempt(trial, 0, method, svrs)] for method in methods(svrs)})
    frame = stack["temperature"].isel(time=stack.sizes["time"] // 2)
    scored["frame"] = (("row", "column"), frame.values, {"units": "K", "time": float(frame["time"])})
    write_dataset(_path(experiment, work), scored, kind="trial")


def describe(experiments: list[Experiment], work: Path) -> Report:
    runs: dict[str, list[xr.Dataset]] = {}
    for experiment in experiments:
        runs.setdefault(experiment[0], []).append(open_store(_path(experiment, work)).load())
    return paper_report(runs, _TABLE_2)


def _one_of_seven(series: xr.Dataset, seed: int) -> xr.Dataset:
    rod = np.random.default_rng(seed).choice(series.sizes["rod"], 1)
    return hiding(series, rod, SEVEN_RODS_OPENING)


def _path(experiment: Experiment, work: Path) -> Path:
    return work / "{}-{}.zarr".format(*experiment)
