import numpy as np
import pandas as pd
import pytest
import xarray as xr
from rod_films import film

import hotleg
from hotleg.infra.stores import write_dataset
from hotleg.tasks.cooldown import extract as tasks


def stored(tmp_path, **settings):
    stack = film(**settings).stack
    write_dataset(tmp_path / "stack.zarr", stack, kind="stack", chunks={"time": 4})
    return tmp_path / "stack.zarr"


def run_tasks(stack, tmp_path):
    runs = tasks.find_rods(stack, None, tmp_path)
    for span in runs:
        tasks.measure_rods(span, stack, tmp_path)
    return runs, tasks.write_series(runs, tmp_path, tmp_path / "out", given=False)


def test_many_tasks_give_what_one_call_does(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "PIXELS_PER_TASK", 100_000)
    stack = stored(tmp_path, rods=19, jump=12)
    runs, report = run_tasks(stack, tmp_path)
    assert len(runs) > 2
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "out/series.zarr"), hotleg.extract(hotleg.read_video(stack)))
    assert report.figures["Camera's drift"].startswith("12.")


def test_the_report_points_to_room_for_a_missed_rod(tmp_path):
    _, report = run_tasks(stored(tmp_path, rings=2, missing=1, frames=1), tmp_path)
    assert report.conclusion.startswith("Found 18 rods")
    assert "1 empty place with room for a rod" in report.conclusion


@pytest.mark.slow
def test_a_corrected_table_is_passed_back(tmp_path, services, hotleg_cli):
    stack = stored(tmp_path, rods=12, frames=6)
    found = hotleg_cli("cooldown", "extract", stack, "--out", tmp_path / "found")
    assert found.exit_code == 0, found.stderr
    assert "Found 12 rods" in found.stdout
    assert (tmp_path / "found/overlay.png").read_bytes().startswith(b"\x89PNG")

    pd.read_csv(tmp_path / "found/rods.csv").drop(index=4).to_csv(tmp_path / "rods.csv", index=False)
    again = hotleg_cli("cooldown", "extract", stack, "--rods", tmp_path / "rods.csv", "--out", tmp_path / "again")
    assert again.exit_code == 0, again.stderr
    before, after = (xr.open_zarr(tmp_path / name / "series.zarr") for name in ("found", "again"))
    assert after.temperature.values == pytest.approx(np.delete(before.temperature.values, 4, axis=1), abs=0.2)
    kept = [pair for pair in before.contacts.values.tolist() if 4 not in pair]
    assert after.rod.values[after.contacts.values].tolist() == kept


def test_a_faulty_table_is_refused_before_any_work(tmp_path, hotleg_cli):
    (tmp_path / "rods.csv").write_text("a,b\n1,2\n")
    stack = stored(tmp_path, rods=7, frames=1)
    outcome = hotleg_cli("cooldown", "extract", stack, "--rods", tmp_path / "rods.csv", "--out", tmp_path / "out")
    assert (outcome.exit_code, "x, y and radius" in outcome.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
