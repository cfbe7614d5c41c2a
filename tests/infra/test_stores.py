import dask.array
import numpy as np
import pytest
import xarray as xr

from hotleg import InputError
from hotleg.infra.results import Result
from hotleg.infra.stores import create_store, open_store, write_dataset, write_region

pytestmark = pytest.mark.filterwarnings("error")

DATA = xr.Dataset({"power": ("case", np.arange(10.0), {"units": "MW"})}, coords={"label": ("unit", ["=1+1", "B"])})


def test_a_store_filled_by_chunks_opens_with_plain_xarray(tmp_path):
    result = Result(tmp_path / "cases.zarr", "scan", {})
    template = DATA.copy(data={"power": dask.array.empty(10)})
    with result.claimed():
        for start in (8, 0, 4):
            create_store(result.draft, template, kind="scan", chunks={"case": 4})  # as each resumed run does
            write_region(result.draft, DATA.isel(case=slice(start, start + 4)), "case", start)
        result.publish()
    for options in ({}, {"consolidated": False}):
        opened = xr.open_zarr(result.path, **options)
        assert opened.power.values.tolist() == list(range(10))
        assert opened.label.values.tolist() == ["=1+1", "B"]
        assert (opened.power.units, opened.format_version) == ("MW", 1)


def test_a_write_that_shares_a_chunk_is_refused(tmp_path):
    write_dataset(tmp_path / "s.zarr", DATA, kind="scan", chunks={"case": 4})
    with pytest.raises(ValueError, match="whole chunks"):
        write_region(tmp_path / "s.zarr", DATA.isel(case=slice(2, 6)), "case", 2)


def test_a_flipped_bit_is_caught(tmp_path):
    write_dataset(tmp_path / "s.zarr", DATA, kind="scan")
    chunk = tmp_path / "s.zarr/power/c/0"
    damaged = bytearray(chunk.read_bytes())
    damaged[20] ^= 1
    chunk.write_bytes(damaged)
    with pytest.raises(ValueError, match="checksum"):
        open_store(tmp_path / "s.zarr").load()


def test_the_wrong_thing_is_named(tmp_path):
    write_dataset(tmp_path / "s.zarr", DATA, kind="scan")
    (tmp_path / "notes.txt").write_text("text")
    for path, message in {
        "s.zarr": "holds a scan",
        "none": "does not exist",
        "notes.txt": "not a Zarr",
        "": "not a Zarr",
    }.items():
        with pytest.raises(InputError, match=message):
            open_store(tmp_path / path, "series")
