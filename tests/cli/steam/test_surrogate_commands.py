import pandas as pd
import pytest
import xarray as xr

from hotleg import load_ensemble
from hotleg.flows.steam.reproduce import reproduce
from hotleg.infra.report import Report
from hotleg.physics.steam.quantities import TABLE_2_RANGES


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("scan absent.toml", "absent.toml"),
        ("scan empty.csv --cases 0", "--cases"),
        ("sensitivity --samples 100", "power of two"),
        ("train absent.zarr", "absent.zarr does not exist"),
        ("train empty.csv", "empty.csv"),
        ("train .", "not a Zarr store"),
        ("train empty.csv --recipe best", "paper"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(hotleg_cli, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.csv").touch()
    outcome = hotleg_cli("sg", *command.split(), "--out", "result")
    assert outcome.exit_code
    assert message in outcome.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["empty.csv"]


@pytest.mark.slow
def test_scan_then_train(services, hotleg_cli, tmp_path):
    scanned = hotleg_cli("sg", "scan", "--cases", 1000, "--out", tmp_path / "scan.zarr")
    cases = xr.open_zarr(tmp_path / "scan.zarr").load()
    assert f"{int((cases.status == 0).sum())} of 1,000 cases" in scanned.stdout
    assert "feedwater would boil" in scanned.stdout

    trained = hotleg_cli(
        "sg", "train", tmp_path / "scan.zarr", "--recipe", "quick", "--steps", 100, "--out", tmp_path / "model"
    )
    assert "10 networks" in trained.stdout
    answer = load_ensemble(tmp_path / "model").predict(**cases[list(TABLE_2_RANGES)])
    assert abs(answer.steam_pressure / cases.steam_pressure - 1).mean() < 0.03


@pytest.mark.slow
def test_sensitivity_leaves_tables_and_a_report(services, hotleg_cli, tmp_path):
    outcome = hotleg_cli("sg", "sensitivity", "--samples", 512, "--out", tmp_path / "out")
    assert "one percent of t_hot moves the unknowns most" in outcome.stdout
    assert len(pd.read_csv(tmp_path / "out" / "local.csv")) == 3 * 3 * 8
    sobol = pd.read_csv(tmp_path / "out" / "sobol.csv").set_index(["output", "input"])
    assert sobol.loc[("steam_flow", "power"), "total"] > 0.95


@pytest.mark.slow
def test_the_quick_reproduction_has_every_table_and_figure(services, tmp_path):
    report = Report.load(reproduce(tmp_path / "paper", quick=True))
    captions = " ".join(getattr(block, "caption", "") for section in report.sections for block in section.blocks)
    for item in ("Table 1", "Figure 7", "Figure 8", "Figure 9", "Table 3", "Table 4", "Table 5"):
        assert item in captions
    assert report.conclusion.startswith("Quick mode")
    assert [row[-1] for row in report.sections[0].blocks[0].rows[:3]] == ["yes", "no", "no"]
