from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from hotleg.flows.cooldown.predict import predict
from hotleg.flows.cooldown.reproduce import reproduce
from hotleg.infra.report import Plot, Report
from hotleg.infra.stores import write_dataset
from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate

EXAMPLES = Path(__file__).parents[3] / "examples"
LOG, POSITIONS = EXAMPLES / "cooldown_log.csv", EXAMPLES / "cooldown_positions.csv"
AS_TEXT = {"strings_to_formulas": False}


def captions(report):
    return [block.caption for section in report.sections for block in section.blocks if isinstance(block, Plot)]


def predicted(series, folder, **options):
    write_dataset(folder / "series.zarr", series, kind="series")
    return predict(folder / "series.zarr", folder / "out", **options)


def test_from_a_loggers_file_with_a_stuck_sensor_to_the_report(services, hotleg_cli, tmp_path):
    label = "=<b>$x_$"
    log = pd.read_csv(LOG, skiprows=1).rename(columns={"R5 [°C]": f"{label} [°C]"})
    log.iloc[30:, 3] = log.iloc[30, 3]
    log.iloc[50, 7] += 900
    log.to_excel(tmp_path / "log.xlsx", index=False, engine="xlsxwriter", engine_kwargs={"options": AS_TEXT})
    (tmp_path / "positions.csv").write_text(POSITIONS.read_text().replace("R5,", f"{label},"))
    out = tmp_path / "out"

    run = hotleg_cli(
        "cooldown", "predict", tmp_path / "log.xlsx", "--positions", tmp_path / "positions.csv", "--out", out
    )

    assert run.exit_code == 0
    assert f"{label} (stuck)" in run.stdout
    assert "wild readings were left out: 1." in run.stdout
    assert "<b>" not in (out / "report.html").read_text()
    truth = simulate(RIGS["68-rods"].but(interval=5), seed=7).temperature.values  # what the example was made from
    temperatures = pd.read_csv(out / "temperatures.csv", index_col=0)
    assert temperatures.columns[4] == f"'{label} [K]"
    assert np.abs(temperatures - truth).mean(axis=None) < 8
    assert np.abs(xr.open_zarr(out / "prediction.zarr").hottest - truth.max(axis=1)).mean() < 5
    errors = pd.read_csv(out / "scores.csv", index_col=0)["Mean error [K]"]
    assert pd.read_csv(out / "scores.csv")["Worst error [K]"].max() < 200  # the wild reading scores nobody
    assert errors["Default"] < errors["SVR"] < errors["Mean of the sensors"]


def test_swapped_files_are_named_before_anything_is_made(hotleg_cli, tmp_path):
    run = hotleg_cli("cooldown", "predict", POSITIONS, "--positions", LOG, "--out", tmp_path / "out")
    assert run.exit_code == 2
    assert "Is it the logger's file?" in run.stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_a_pebble_bed_is_shown_in_slices_and_the_svr_tunes_itself(services, tmp_path):
    truth = simulate(RIGS["pebbles"].but(count=400, interval=1000), seed=0)
    sensors = np.random.default_rng(0).permutation(400) < 40
    out = predicted(truth[["temperature"]].where(xr.DataArray(sensors, dims="rod")), tmp_path, tune_svr=True)
    assert any("slices through the hottest body" in caption for caption in captions(Report.load(out)))
    errors = pd.read_csv(out / "scores.csv", index_col=0)["Mean error [K]"]
    assert errors["SVR, tuned"] <= errors["SVR"]
    assert xr.open_zarr(out / "svr.zarr").temperature.notnull().all()


@pytest.mark.slow
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("times", "rods", "sensors"), [(1, 7, 7), (20, 1, 1), (20, 7, 2), (2, 3, 3)])
def test_the_smallest_jobs_end_in_a_report(services, tmp_path, times, rods, sensors, causal):
    truth = simulate(RIGS["7-rods"].but(interval=50), seed=0)[["temperature"]]
    series = truth.isel(time=slice(5, 5 + times), rod=slice(rods))
    series.temperature[:, sensors:] = np.nan
    report = Report.load(predicted(series, tmp_path, causal=causal))
    assert ("unchecked" in report.conclusion) == (sensors < 3)
    assert "nan" not in report.conclusion


@pytest.mark.slow
def test_the_paper_is_rerun_and_every_figure_says_that_it_is_simulated(services, tmp_path):
    report = Report.load(reproduce(tmp_path / "paper", quick=True))
    figures = [caption.split(", simulated. ")[0].removeprefix("Figure ") for caption in captions(report)]
    assert figures == ["4", "5", "2a", "2b and c", "6", "7", "8", "9", "10"]
    assert 0.5 < float(report.figures["68 rods, SVR"].split("%")[0]) < 2.5
