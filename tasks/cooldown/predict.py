"""The units of work of a prediction. They hand on stores and arrays in the folder `work`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ...errors import InputError
from ...infra.cooldown.loggers import load_series
from ...infra.cooldown.prediction_files import write_prediction, write_scores
from ...infra.cooldown.prediction_report import prediction_report
from ...infra.files import replacing
from ...infra.report import Report
from ...infra.stores import open_store, write_dataset
from ...learning.cooldown.reconstruction import reconstruct
from ...learning.cooldown.scoring import attempt, scores, with_attempts
from ...learning.cooldown.svr import SVRParameters
from ...learning.cooldown.svr_tuning import Verdict, best_cap, tuning_trial
from ...learning.cooldown.trials import fold_count, plan_trial, visible
from ...physics.cooldown.contacts import complete_geometry

Round = tuple[str, int]  # a method, and the fold that is hidden from it
_GEOMETRY = ["radius", "contacts", "weight", "on_wall"]


def gather_readings(series: Path, positions: Path | None, unit: str | None, day_first: bool | None, work: Path) -> None:
    """The default method gets the series as it came. The SVR and the maps share one completed geometry."""
    readings = load_series(series, positions, unit=unit, day_first=day_first)
    write_dataset(work / "readings.zarr", readings, kind="series")
    geometry = complete_geometry(readings).reset_coords()[_GEOMETRY]
    write_dataset(work / "geometry.zarr", geometry.drop_vars("rod", errors="ignore"), kind="geometry")


def fill_in(causal: bool, work: Path, out: Path) -> None:
    write_prediction(reconstruct(_open(work, "readings"), causal=causal), out)


def hold_out(seed: int, work: Path, out: Path) -> int:
    """Plan the trial on the healthy readings, and return its number of rounds."""
    write_dataset(work / "trial.zarr", trial := plan_trial(_healthy(work, out), seed), kind="trial")
    return fold_count(trial)


def try_kernel(parameters: SVRParameters, work: Path) -> Verdict:
    """The best error [K] with this diffusion kernel and its parameters, found without the first round's readings."""
    return best_cap(tuning_trial(_with_geometry(visible(_open(work, "trial"), 0), work)), parameters)


def fill_in_by_svr(parameters: SVRParameters, work: Path, out: Path) -> None:
    filled = reconstruct(_with_geometry(_healthy(work, out), work), method="svr", **asdict(parameters))
    write_dataset(out / "svr.zarr", filled, kind="series")


def try_method(round_: Round, svrs: Mapping[str, SVRParameters], causal: bool, work: Path) -> str | None:
    """Save one attempt. If the job is beyond this method, return why: the others still stand."""
    method, fold = round_
    trial = _open(work, "trial")
    try:
        answers = attempt(_with_geometry(trial, work) if method in svrs else trial, fold, method, svrs, causal=causal)
    except InputError as error:
        return str(error)
    with replacing(_attempt_path(round_, work)) as path:
        np.save(path, answers)
    return None


def describe(
    outcomes: Mapping[Round, str | None], svrs: Mapping[str, SVRParameters], causal: bool, work: Path, out: Path
) -> Report:
    """Write the scores, and return the report."""
    refusals = {method: reason for (method, _), reason in outcomes.items() if reason}
    attempts: dict[str, list[Any]] = {}
    for method, fold in outcomes:
        if method not in refusals:
            attempts.setdefault(method, []).append(np.load(_attempt_path((method, fold), work)))
    scored = with_attempts(_with_geometry(_open(work, "trial"), work), attempts)
    write_scores(scores(scored), out)
    readings, prediction = _with_geometry(_healthy(work, out), work), open_store(out / "prediction.zarr")
    return prediction_report(readings, prediction, scored, svrs, refusals, causal=causal)


def _open(work: Path, name: str) -> xr.Dataset:
    return open_store(work / f"{name}.zarr").load()


def _with_geometry(series: xr.Dataset, work: Path) -> xr.Dataset:
    return series.assign({name: array.variable for name, array in _open(work, "geometry").items()})


def _healthy(work: Path, out: Path) -> xr.Dataset:
    """A faulty reading would mislead every method, and is no truth to score them by."""
    readings, corrected = _open(work, "readings"), open_store(out / "prediction.zarr")["corrected"].values
    temperature = readings["temperature"].values
    readings["temperature"].values = np.where(temperature == corrected, temperature, np.nan)
    return readings


def _attempt_path(round_: Round, work: Path) -> Path:
    return work / "{} {}.npy".format(*round_)
