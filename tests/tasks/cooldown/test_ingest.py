import json

import numpy as np
import pytest
import xarray as xr
from flir_files import FURNACE_RANGE, block, counts_of, sequence

from hotleg import read_video
from hotleg.infra.cameras.options import AS_STORED, Overrides
from hotleg.physics.cooldown.window import Doubts
from hotleg.tasks.cooldown.calibrate import calibrate_window
from hotleg.tasks.cooldown.ingest import convert, describe, lay_out

pytestmark = pytest.mark.filterwarnings("ignore::hotleg.infra.cameras.screening.RecordingWarning")


def ingested(recording, store, overrides=AS_STORED):
    runs = lay_out(recording, overrides, store)
    tallies = [convert(run, recording, overrides, store) for run in reversed(runs)]
    return describe(tallies[::-1], store)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """A recording with a saturated start, a dead pixel, a frozen stretch and a cut end, and its stack and report."""
    folder = tmp_path_factory.mktemp("ingest")
    counts = counts_of(np.random.default_rng(0).normal(900, 1, (150, 16, 20)))
    counts[0], counts[1, :2] = 65535, 65535
    counts[:, 7, 7], counts[40:45] = 0, counts[39]
    counts[40:45, 7, 7] = 0
    (folder / "a.seq").write_bytes(sequence(counts, camera=FURNACE_RANGE, emissivity=0.9)[:-10])
    return folder / "a.seq", folder / "a.zarr", ingested(folder / "a.seq", folder / "a.zarr")


def test_plain_xarray_finds_in_the_store_all_that_read_video_gives(faulty):
    recording, store, _ = faulty
    direct, stored = read_video(recording), xr.open_zarr(store, chunks=None)
    xr.testing.assert_equal(stored[list(direct)], direct)
    assert stored.temperature.encoding["chunks"] == (16, 16, 20)
    assert stored.time.encoding["chunks"] == (144,)  # or every opening would read a file for each 16 frames
    assert all("units" in variable.attrs for variable in stored.variables.values())


def test_a_new_emissivity_needs_no_new_ingest(faulty):
    recording, store, _ = faulty
    again = read_video(store, emissivity=0.75)
    xr.testing.assert_equal(again, read_video(recording, emissivity=0.75))
    assert again.temperature.mean() > read_video(store).temperature.mean() + 50
    assert again.attrs["frozen_frames"] == 5


def test_what_was_lost_or_masked_is_counted_and_reported(faulty):
    _, store, report = faulty
    stack = read_video(store)
    assert stack.sizes["time"] == 144
    assert stack.saturated_pixels[:3].values.tolist() == [319, 40, 0]
    assert stack.masked_pixels[:3].values.tolist() == [320, 41, 1]
    for finding in "cut short", "Dropped 5 frame", "masked in 2 frame", "1 frame(s) are wholly masked":
        assert finding in report.conclusion
    assert report.figures["Dead pixels"] == "1"


@pytest.mark.parametrize("emissivity", [1, 0.8])
def test_a_file_of_temperatures_can_be_corrected_after_its_ingest(tmp_path, emissivity):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(500, 1, (3, 8, 8)))
    ingested(tmp_path / "a.npy", tmp_path / "a.zarr", Overrides(unit="degC", frame_rate=1, emissivity=emissivity))
    direct = read_video(tmp_path / "a.npy", unit="degC", frame_rate=1, emissivity=0.6)
    assert np.allclose(read_video(tmp_path / "a.zarr", emissivity=0.6).temperature, direct.temperature)


def test_a_wholly_saturated_recording_is_reported_as_such(tmp_path):
    (tmp_path / "a.seq").write_bytes(sequence(np.full((3, 8, 8), 65535)))
    assert "3 frame(s) are wholly masked" in ingested(tmp_path / "a.seq", tmp_path / "a.zarr").conclusion


def test_a_window_is_calibrated_whatever_correction_the_files_store(tmp_path):
    rng, scene = np.random.default_rng(0), np.pad(np.full((20, 20), 600.0), 10, constant_values=295)
    for name, passed, frames in ("with.seq", 0.68, 5), ("without.seq", 1, 9):
        counts = passed * counts_of(scene) + (1 - passed) * counts_of(293.15) + rng.normal(0, 8, (frames, 40, 40))
        blocks = [block(frame, camera=FURNACE_RANGE, emissivity=0.9, window=0.5) for frame in counts]
        (tmp_path / name).write_bytes(b"".join(blocks))
    report = calibrate_window(tmp_path / "with.seq", tmp_path / "without.seq", AS_STORED, Doubts(), tmp_path)
    result = json.loads((tmp_path / "window.json").read_text())
    assert result["window_transmission"] == pytest.approx(0.68, abs=2e-4)
    assert 0 < result["uncertainty"] < 0.005
    assert "--window-transmission 0.68" in report.conclusion
