import numpy as np
import pytest
import xarray as xr

from hotleg import InputError, solve
from hotleg.infra.steam.scan_report import scan_report
from hotleg.infra.steam.sensitivity_report import sensitivity_report
from hotleg.infra.steam.study import CHUNK, MAX_CASES, Study
from hotleg.infra.steam.training_cases import read_training_cases
from hotleg.physics.steam.quantities import QUANTITIES, TABLE_2_RANGES
from hotleg.tasks.steam.scan import lay_out_store, solve_chunk
from hotleg.tasks.steam.sensitivity import analyse, sensitivities


def test_chunks_in_any_order_fill_one_store_that_the_tally_describes(tmp_path, monkeypatch):
    study, store = Study(cases=CHUNK + 1000, design="latin-hypercube"), tmp_path / "scan.zarr"
    lay_out_store(study, store)
    _, last, first = (solve_chunk(index, study, store) for index in (1, 1, 0))
    tally, cases = first + last, xr.open_zarr(store).load()

    some = cases.isel(case=slice(None, None, 97))
    xr.testing.assert_allclose(some, solve(**some[list(TABLE_2_RANGES)]), rtol=1e-7)
    assert cases.sizes == {"case": CHUNK + 1000}
    assert tally.by_status == np.bincount(cases.status, minlength=len(tally.by_status)).tolist()
    rejected = cases.power.values[cases.status.values > 1]
    assert tally.rejected[0] == np.histogram(rejected, 20, TABLE_2_RANGES["power"])[0].tolist()
    assert f"{CHUNK + 1000 - len(rejected):,} of" in scan_report(study, tally).conclusion

    monkeypatch.setattr("hotleg.infra.steam.training_cases.MOST_READ", 10_000)
    sample = read_training_cases(store)
    assert sample.origin.read == pytest.approx(10_000, rel=0.05)
    assert np.isfinite(sample.values["steam_flow"]).all()


def test_a_scan_that_the_disk_cannot_hold_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: type("Usage", (), {"free": 10**9}))
    with pytest.raises(InputError, match=r"need 163\.91 GiB"):
        lay_out_store(Study(cases=MAX_CASES), tmp_path / "scan.zarr")


def test_one_varied_input_and_an_unknown_that_it_does_not_move(tmp_path):
    fixed = {name: QUANTITIES[name].nominal for name in TABLE_2_RANGES if name != "area"}
    study = Study(fixed=fixed)
    analyse(study, 64, tmp_path)
    conclusion = sensitivity_report(study, xr.open_zarr(tmp_path / "sensitivity.zarr").load()).conclusion
    assert "t_cold does not change; steam_pressure depends most on area" in conclusion


def test_sensitivities_match_iapws_locally_and_an_unrejected_study_globally():
    found = sensitivities(Study(), 2048)
    expected = [0.163, 0.50, 6.54, -0.134, -0.187, 0.396, -0.061, 0.565]
    assert found.local.sel(point="nominal").sum("output").values == pytest.approx(expected, rel=0.006)

    # Feedwater decides which cases are rejected, but moves neither t_cold nor steam pressure.
    cold_feed = sensitivities(Study(ranges={"t_feed": (20, 30)}), 2048)
    assert found.attrs["solved"] < 0.95 < 0.999 < cold_feed.attrs["solved"]
    assert found.total.values[:2] == pytest.approx(cold_feed.total.values[:2], abs=0.003)
