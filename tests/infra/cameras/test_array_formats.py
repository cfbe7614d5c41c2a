import numpy as np
import pytest
import tifffile
import xarray as xr
import zarr

from hotleg import InputError, read_video

pytestmark = pytest.mark.filterwarnings("error::hotleg.infra.cameras.screening.RecordingWarning")

COUNTS = np.random.default_rng(0).integers(8000, 9000, (8, 20, 30), dtype=np.uint16)
KELVIN = COUNTS * 0.1


def page_by_page(path, counts):
    for frame in counts:
        tifffile.imwrite(path, frame, append=True, metadata=None)


WRITERS = {
    "plain.tif": tifffile.imwrite,
    "lzw.tiff": lambda path, counts: tifffile.imwrite(path, counts, compression="lzw"),
    "big.tif": lambda path, counts: tifffile.imwrite(path, counts, byteorder=">", bigtiff=True),
    "imagej.tif": lambda path, counts: tifffile.imwrite(path, counts, imagej=True),
    "one-directory.tif": lambda path, counts: tifffile.imwrite(path, counts, imagej=True, truncate=True),
    "pages.tif": page_by_page,
    "a.npy": np.save,
    "swapped.npy": lambda path, counts: np.save(path, counts.astype(">u2")),
    "fortran.npy": lambda path, counts: np.save(path, np.asfortranarray(counts)),
    "a.npz": np.savez_compressed,
    "bare.zarr": lambda path, counts: zarr.create_array(path, data=counts),
}


@pytest.mark.parametrize("name", WRITERS)
def test_counts_need_a_scale_and_a_rate(tmp_path, name):
    WRITERS[name](tmp_path / name, COUNTS)
    with pytest.raises(InputError, match=r"`scale`.*`frame_rate`"):
        read_video(tmp_path / name)
    with pytest.raises(InputError, match="frame_rate"):
        read_video(tmp_path / name, scale=0.1)
    stack = read_video(tmp_path / name, scale=0.1, frame_rate=2)
    assert stack.temperature.values == pytest.approx(KELVIN)
    assert np.array_equal(stack.counts[[1, 6]], COUNTS[[1, 6]])
    assert stack.time[-1] == 3.5


@pytest.mark.parametrize("name", ["plain.tif", "lzw.tiff", "imagej.tif", "pages.tif", "a.npy"])
@pytest.mark.parametrize("kept", [0.3, 0.6, 0.85])
def test_a_cut_file_yields_its_whole_frames(tmp_path, name, kept):
    WRITERS[name](path := tmp_path / name, COUNTS)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.warns(UserWarning, match="cut short"):
        counts = read_video(path, scale=0.1, frame_rate=1).counts.values
    assert int(8 * kept) <= len(counts) < 8
    assert np.array_equal(counts, COUNTS[: len(counts)])


@pytest.mark.parametrize("name", ["plain.tif", "lzw.tiff", "a.npy", "bare.zarr"])
def test_frozen_frames_are_dropped_in_every_format(tmp_path, name):
    WRITERS[name](tmp_path / name, COUNTS[[0, 1, 1, 1, 2]])
    with pytest.warns(UserWarning, match="2 frame.*freezes"):
        assert read_video(tmp_path / name, scale=0.1, frame_rate=1).time.values.tolist() == [0, 1, 4]


def test_three_frames_saved_as_the_planes_of_one_page(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", COUNTS[:3], photometric="rgb", planarconfig="separate")
    assert np.array_equal(read_video(tmp_path / "a.tif", scale=0.1, frame_rate=1).counts, COUNTS[:3])


def test_a_14_bit_camera_that_saturates_is_masked(tmp_path):
    counts = np.minimum(COUNTS + 7600, 16383)
    np.save(tmp_path / "a.npy", counts)
    assert np.array_equal(
        read_video(tmp_path / "a.npy", scale=0.04, frame_rate=1).temperature.isnull(), counts == 16383
    )
    capped = read_video(tmp_path / "a.npy", scale=0.04, frame_rate=1, saturation_temperature=640.01)
    assert np.array_equal(capped.temperature.isnull(), counts > 16000)


def test_fractional_values_need_a_unit_and_counts_may_have_an_offset(tmp_path):
    np.save(tmp_path / "celsius.npy", KELVIN[0] - 273.15)
    with pytest.raises(InputError, match="`unit`"):
        read_video(tmp_path / "celsius.npy")
    assert read_video(tmp_path / "celsius.npy", unit="°C").temperature.values == pytest.approx(KELVIN[:1])
    np.save(tmp_path / "counts.npy", COUNTS[0])
    shifted = read_video(tmp_path / "counts.npy", scale=0.1, offset=-100, unit="degC")
    assert shifted.temperature.values == pytest.approx(KELVIN[:1] + 173.15)


@pytest.mark.parametrize("name", ["new.nc", "classic.nc", "a.zarr"])
@pytest.mark.parametrize(
    "time",
    [
        ("time", np.arange(8) ** 2 / 4),
        ("time", np.arange(8.0) ** 2 * 250, {"units": "ms"}),
        np.datetime64("2026-03-29T00:59:59") + np.arange(8) ** 2 * np.timedelta64(250, "ms"),
    ],
)
def test_labelled_files_bring_their_own_units_order_and_times(tmp_path, name, time):
    dataset = xr.Dataset({"T": (("x", "y", "time"), KELVIN.T - 273.15, {"units": "degrees_Celsius"})}, {"time": time})
    if name == "a.zarr":
        dataset.to_zarr(tmp_path / name, consolidated=False)
    else:
        dataset.to_netcdf(tmp_path / name, engine="scipy" if name == "classic.nc" else "h5netcdf")
    stack = read_video(tmp_path / name)
    assert stack.temperature.values == pytest.approx(KELVIN)
    assert stack.time.values == pytest.approx(np.arange(8) ** 2 / 4)


def test_a_stack_saved_as_netcdf_can_be_calibrated_anew(tmp_path):
    np.save(tmp_path / "a.npy", COUNTS)
    read_video(tmp_path / "a.npy", scale=0.1, frame_rate=1, emissivity=0.5).to_netcdf(tmp_path / "a.nc")
    assert read_video(tmp_path / "a.nc", emissivity=1).temperature.values == pytest.approx(KELVIN)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("film.mp4", lambda path: path.write_bytes(b"\0\0\0\x18ftypmp42")),
        ("colour.tif", lambda path: tifffile.imwrite(path, np.zeros((8, 8, 3), np.uint16))),
        ("grey.tif", lambda path: tifffile.imwrite(path, np.zeros((8, 8), np.uint8))),
        ("objects.npy", lambda path: np.save(path, np.full((2, 2), None))),
        ("list.npy", lambda path: np.save(path, np.zeros(5))),
        ("series.nc", lambda path: xr.Dataset({"temperature": (("time", "rod"), KELVIN[0])}).to_netcdf(path)),
        ("folder", lambda path: path.mkdir()),
        *[(f"empty{suffix}", lambda path: path.touch()) for suffix in (".jpg", ".tif", ".npy", ".npz", ".nc", ".txt")],
    ],
)
def test_files_that_hold_no_temperatures(tmp_path, name, write):
    write(tmp_path / name)
    with pytest.raises(InputError, match="holds no temperatures"):
        read_video(tmp_path / name)


def test_a_huge_declared_size_is_refused_before_anything_is_allocated(tmp_path):
    with (tmp_path / "a.npy").open("wb") as stream:
        np.lib.format.write_array_header_1_0(
            stream, {"shape": (9, 10**6, 10**6), "descr": "<u2", "fortran_order": False}
        )
    with pytest.raises(InputError, match="the limits are"):
        read_video(tmp_path / "a.npy")
