"""Units of work of a sensitivity analysis."""

from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from ...infra.exports import write_table
from ...infra.report import Report
from ...infra.steam.sensitivity_report import sensitivity_report, sobol_table
from ...infra.steam.study import Study
from ...infra.stores import write_dataset
from ...physics.arrays import Array
from ...physics.steam.answers import answer
from ...physics.steam.quantities import QUANTITIES
from ...physics.steam.sensitivity import local_sensitivities, sobol_indices

KIND = "steam generator sensitivities"


def analyse(study: Study, samples: int, out: Path) -> Report:
    found = sensitivities(study, samples)
    write_dataset(out / "sensitivity.zarr", found, kind=KIND)
    write_table(found["local"].to_dataframe("sensitivity").reset_index(), out / "local.csv")
    write_table(sobol_table(found).reset_index(), out / "sobol.csv")
    return sensitivity_report(study, found)


def sensitivities(study: Study, samples: int) -> xr.Dataset:
    """Local sensitivities at the paper's three points, and Sobol indices over the study's ranges."""
    response, points = partial(_response, study), _points(study)
    local = [local_sensitivities(response, point).expand_dims(point=[name]) for name, point in points.items()]
    return sobol_indices(response, study.varied, samples, study.seed).assign(
        local=xr.concat(local, "point"), at=(("point", "input"), [list(point.values()) for point in points.values()])
    )


def _response(study: Study, inputs: dict[str, Array]) -> dict[str, Array]:
    found, _ = answer(
        inputs | {name: np.array(value) for name, value in study.fixed.items()}, study.branch, study.boiling
    )
    return {name: found[name] for name in study.unknown}


def _points(study: Study) -> dict[str, dict[str, float]]:
    """The nominal point is the paper's reference unit where the ranges hold it, and otherwise their middle."""
    lower, upper = ({name: bounds[side] for name, bounds in study.varied.items()} for side in (0, 1))
    nominal = {name: QUANTITIES[name].nominal for name in study.varied}
    if not all(lower[name] <= value <= upper[name] for name, value in nominal.items()):
        nominal = {name: (lower[name] + upper[name]) / 2 for name in study.varied}
    return {"nominal": nominal, "lower": lower, "upper": upper}
