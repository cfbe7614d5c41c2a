import json

import numpy as np
import pytest
import xarray as xr
from flir_files import FURNACE_RANGE, counts_of, sequence
from scipy.spatial import KDTree

from hotleg.infra.cooldown.loggers import load_series
from hotleg.physics.cooldown.camera import Camera, film, in_pixels
from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate

CAMERA = Camera(width=120, height=100, dead_pixels=5, dead_reading=1000)


def filmed_through_a_window(truth):
    return 0.7 * counts_of(film(truth, CAMERA).temperature.values) + 0.3 * counts_of(293.15)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simulate", "69-rods"], "Choose from: 7-rods"),
        (["simulate", "--set", "nois=3"], "no setting 'nois'"),
        (["simulate", "--set", "noise"], "a name and a value"),
        (["simulate", "--set", "noise=loud"], "noise cannot be 'loud'"),
        (["simulate", "--interval", "0.001"], "exceed the limit"),
        (["ingest", "absent.seq"], "does not exist"),
        (["ingest", "empty.seq"], "no whole FLIR frame"),
        (["ingest", "counts.npy"], "--scale"),
        (["run", "counts.npy", "--scale", "0.1"], "--frame-rate"),
        (["run", "counts.npy", "--scale", "0.1", "--frame-rate", "1", "--emissivity", "95"], "fraction"),
        (["ingest", "counts.npy", "--frame-rate", "-1"], "frame_rate"),
        (["calibrate", "counts.npy", "counts.npy", "--scale", "0.1", "--window-temperature", "20"], "kelvin"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(hotleg_cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.seq").touch()
    np.save("counts.npy", np.arange(3000, 3200, dtype=np.uint16).reshape(2, 10, 10))
    outcome = hotleg_cli("cooldown", *arguments, "--out", "result")
    assert (outcome.exit_code, message in outcome.stderr) == (2, True), outcome.stderr
    assert not list(tmp_path.glob("result*"))


@pytest.mark.slow
@pytest.mark.usefixtures("services")
class TestWholeCommands:
    def test_simulated_rods_are_filmed_and_logged_and_can_be_run(self, hotleg_cli, tmp_path):
        arguments = ["7-rods", "--interval", "10", "--set", "width=100", "--set", "height=90", "--seed", "3"]
        assert "Simulated" in hotleg_cli("cooldown", "simulate", *arguments, "--out", tmp_path / "rig").stdout
        truth = simulate(RIGS["7-rods"].but(interval=10), 3)
        expected = film(truth, Camera(width=100, height=90), seed=3)
        xr.testing.assert_equal(xr.open_zarr(tmp_path / "rig/stack.zarr", chunks=None), expected)
        assert np.array_equal(xr.open_zarr(tmp_path / "rig/truth.zarr", chunks=None).temperature, truth.temperature)

        outcome = hotleg_cli("cooldown", "run", tmp_path / "rig/stack.zarr", "--out", tmp_path / "run")
        assert "Found 7 rods" in outcome.stdout, outcome.stderr
        assert "(simulated)" in (tmp_path / "run/report.html").read_text()

    def test_a_simulated_bed_gives_the_tables_that_predict_takes(self, hotleg_cli, tmp_path):
        arguments = ["pebbles", "--count", "200", "--sensors", "30", "--interval", "1000", "--out", tmp_path / "bed"]
        assert hotleg_cli("cooldown", "simulate", *arguments).exit_code == 0
        series = load_series(tmp_path / "bed/log.csv", tmp_path / "bed/positions.csv")
        error = series.temperature.values - xr.open_zarr(tmp_path / "bed/truth.zarr", chunks=None).temperature.values
        assert np.isfinite(error).all(axis=0).sum() == 30
        assert np.nanstd(error) == pytest.approx(0.3, rel=0.1)
        assert "z" in series.coords

    def test_from_a_faulty_seq_to_the_report(self, hotleg_cli, tmp_path):
        truth = simulate(RIGS["68-rods"].but(count=19, interval=5))
        counts = filmed_through_a_window(truth)
        counts[20:23], counts[40] = counts[19], 65535
        (tmp_path / "a.seq").write_bytes(sequence(counts, rate=0.2, camera=FURNACE_RANGE)[:-1000])
        command = ["cooldown", "run", tmp_path / "a.seq", "--window-transmission", "0.7", "--out", tmp_path / "run"]
        outcome = hotleg_cli(*command)
        for finding in "Found 19 rods", "cut short", "Dropped 3 frame", "wholly masked", "The camera saturated":
            assert finding in outcome.stdout, outcome.stderr
        assert hotleg_cli(*command).stdout == outcome.stdout

        series, rods = xr.open_zarr(tmp_path / "run/rods/series.zarr", chunks=None), in_pixels(truth, CAMERA)
        order = KDTree(np.column_stack([rods.x, rods.y])).query(np.column_stack([series.x, series.y]))[1]
        error = series.temperature.values - truth.temperature.sel(time=series.time).values[:, order]
        assert np.isnan(error).any(axis=1).sum() == 1
        assert np.nanmean(np.abs(error)) < 0.5
        assert (tmp_path / "run/prediction/prediction.zarr").is_dir()

    def test_two_frames_are_measured_but_not_predicted(self, hotleg_cli, tmp_path):
        counts = filmed_through_a_window(simulate(RIGS["68-rods"].but(count=19, duration=2)))
        (tmp_path / "a.seq").write_bytes(sequence(counts, camera=FURNACE_RANGE))
        outcome = hotleg_cli("cooldown", "run", tmp_path / "a.seq", "--out", tmp_path / "run")
        assert "Found 19 rods" in outcome.stdout, outcome.stderr
        assert "Nothing was predicted" in outcome.stdout

    def test_a_real_recording_without_rods_is_ingested_but_not_run(self, hotleg_cli, tmp_path, shared_data):
        recording = shared_data / "cameras/sc660_2frames.seq"
        assert hotleg_cli("cooldown", "ingest", recording, "--out", tmp_path / "a.zarr").exit_code == 0
        assert xr.open_zarr(tmp_path / "a.zarr", chunks=None).counts[0, 0, 0] == 17870
        outcome = hotleg_cli("cooldown", "run", recording, "--out", tmp_path / "run")
        assert (outcome.exit_code, "rods" in outcome.stderr) == (2, True), outcome.stdout
        assert not (tmp_path / "run").exists()

    def test_calibrate(self, hotleg_cli, tmp_path):
        bare = counts_of(np.random.default_rng(0).normal(600, 0.3, (4, 20, 20)))
        (tmp_path / "without.seq").write_bytes(sequence(bare, camera=FURNACE_RANGE))
        (tmp_path / "with.seq").write_bytes(sequence(0.7 * bare[::-1] + 0.3 * counts_of(320.0), camera=FURNACE_RANGE))
        pair = tmp_path / "with.seq", tmp_path / "without.seq"
        outcome = hotleg_cli(
            "cooldown", "calibrate", *pair, "--window-temperature", "320", "--out", tmp_path / "window"
        )
        assert "passes 0.7000 ±" in outcome.stdout, outcome.stderr
        assert json.loads((tmp_path / "window/window.json").read_text())["window_temperature"] == 320
