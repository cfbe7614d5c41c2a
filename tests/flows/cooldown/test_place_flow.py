import pandas as pd
import pytest
from cooldown_cases import recorded

from hotleg.infra.report import Report
from hotleg.infra.stores import open_store


@pytest.fixture
def positions(tmp_path):
    grid = [(f"B{x}{y}{z}", x, y, z) for x in range(3) for y in range(3) for z in range(3)]
    pd.DataFrame(grid, columns=["body", "x [m]", "y [m]", "z [m]"]).to_csv(tmp_path / "positions.csv", index=False)
    return tmp_path / "positions.csv"


def test_positions_alone_give_a_table_of_sensors(hotleg_cli, services, positions, tmp_path):
    outcome = hotleg_cli("cooldown", "place", positions, "-k", 5, "--out", tmp_path / "placed")
    assert outcome.exit_code == 0
    assert "5 of the 27 bodies" in outcome.stdout
    table = pd.read_csv(tmp_path / "placed" / "sensors.csv")
    assert table["rank"].tolist() == [1, 2, 3, 4, 5]
    assert table["body"].tolist() == [
        f"B{x:.0f}{y:.0f}{z:.0f}" for x, y, z in table[["x [m]", "y [m]", "z [m]"]].values
    ]
    assert table["expected error [%]"].is_monotonic_decreasing


@pytest.mark.slow
def test_an_example_is_used_to_check_the_choice(hotleg_cli, services, tmp_path):
    recorded("7-rods", duration=100.0).to_zarr(tmp_path / "example.zarr", consolidated=False)
    outcome = hotleg_cli("cooldown", "place", tmp_path / "example.zarr", "-k", 4, "--out", tmp_path / "placed")
    assert outcome.exit_code == 0
    assert open_store(tmp_path / "placed" / "placement.zarr").expected_error.units == "K"
    figures = Report.load(tmp_path / "placed").figures
    assert 0 < float(figures["On the example: default method, placed"].split()[0]) < 20
    assert "On the example: SVR, 3 at random" in figures


def test_too_many_sensors_are_refused_at_once(hotleg_cli, positions, tmp_path):
    outcome = hotleg_cli("cooldown", "place", positions, "-k", 27, "--out", tmp_path / "placed")
    assert outcome.exit_code == 2
    assert "Ask for 1 to 26" in outcome.stderr
    assert not (tmp_path / "placed").exists()
