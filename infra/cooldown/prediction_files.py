"""What a prediction leaves beside its report: a store with everything, and tables for a spreadsheet."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ...physics.cooldown.series import labels
from ..exports import write_table
from ..stores import write_dataset

MAX_CELLS = 2_000_000  # past this no spreadsheet is of use, and the store serves alone
_VALUES_PER_CHUNK = 1_000_000


def write_prediction(prediction: xr.Dataset, out: Path) -> None:
    chunks = {"time": max(1, _VALUES_PER_CHUNK // prediction.sizes["rod"])}
    write_dataset(out / "prediction.zarr", prediction, kind="series", chunks=chunks)
    write_table(_hottest_table(prediction), out / "hottest.csv")
    if prediction["temperature"].size <= MAX_CELLS:
        write_table(_side_by_side(prediction, "corrected"), out / "temperatures.csv")
        write_table(_side_by_side(prediction, "uncertainty"), out / "uncertainties.csv")


def write_scores(scores: pd.DataFrame, out: Path) -> None:
    write_table(scores.round(4).reset_index(names="Method"), out / "scores.csv")


def _hottest_table(prediction: xr.Dataset) -> pd.DataFrame:
    columns = {"hottest": "temperature [K]", "hottest_low": "95% low [K]", "hottest_high": "95% high [K]"}
    return pd.DataFrame(
        {
            "time [s]": prediction["time"].values,
            "body": np.array(labels(prediction))[prediction["hottest_rod"].values],
            **{header: prediction[name].values.round(2) for name, header in columns.items()},
        }
    )


def _side_by_side(prediction: xr.Dataset, name: str) -> pd.DataFrame:
    table = pd.DataFrame(prediction[name].values.round(2), columns=[f"{body} [K]" for body in labels(prediction)])
    table.insert(0, "time [s]", prediction["time"].values)
    return table
