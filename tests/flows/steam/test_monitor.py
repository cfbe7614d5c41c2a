import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from steam_oracle import AP1000

import hotleg
from hotleg.infra.steam.history import History
from hotleg.infra.steam.plant import load_plant
from hotleg.infra.steam.plant_log import read_plant_log
from hotleg.physics.steam.monitoring import trend
from hotleg.tasks.steam import monitor

EXAMPLES = Path(__file__).parents[3] / "examples"
LOG, PLANT = EXAMPLES / "plant_log.csv", EXAMPLES / "plant.toml"


def true_fouling(times):
    """The example log was simulated with this."""
    return 20e-6 + 12e-6 * (pd.to_datetime(times) - pd.Timestamp("2026-01-01")) / pd.Timedelta(days=120)


def history_of(log, folder, plant=PLANT):
    split = monitor.split_log(log, plant, None, folder)
    for index in range(split.chunks):
        monitor.reconcile_chunk(index, plant, folder)
    rows = pd.concat([pd.read_parquet(folder / f"rows-{index}.parquet") for index in range(split.chunks)])
    return History.of(load_plant(plant), rows.reset_index(drop=True), split.period), split


def edited(path, folder, old, new):
    assert old in path.read_text()
    (copy := folder / path.name).write_text(path.read_text().replace(old, new))
    return copy


def test_the_command_finds_the_trend_the_outage_and_the_faulty_meter(services, hotleg_cli, tmp_path):
    outcome = hotleg_cli("sg", "monitor", LOG, "--plant", PLANT, "--out", tmp_path / "out")
    assert outcome.exit_code == 0, outcome.stderr
    assert "from 2026-03-26 to 2026-04-06: check steam_flow" in outcome.stdout
    assert tomllib.loads(PLANT.read_text())["name"] in (tmp_path / "out" / "report.html").read_text()

    days, rows = (pd.read_csv(tmp_path / "out" / name) for name in ("trend.csv", "rows.csv"))
    truth = true_fouling(days.time)
    assert truth.between(days["fouling_low [m²·K/W]"], days["fouling_high [m²·K/W]"]).mean() > 0.95
    assert abs((days["fouling [m²·K/W]"] - truth)[days.time.between("2026-03-26", "2026-04-06")].mean()) < 1e-6
    expected = hotleg.solve(**AP1000, fouling=days["fouling [m²·K/W]"], boiling="thom").steam_pressure
    np.testing.assert_allclose(days["full_power_steam_pressure [MPa]"], expected, rtol=1e-5)
    assert len(rows) == 480
    assert (rows.verdict[rows.time.between("2026-02-25", "2026-03-04")] == "outage or low power").all()


@pytest.mark.parametrize("bias", [0, 0.8])
def test_only_scatter_averages_out_of_the_band(bias):
    random, rows, held = np.random.default_rng(0), 2000, []
    for calibration in norm.ppf(np.arange(0.5, 100) / 100):
        errors = bias * calibration + np.sqrt(1 - bias**2) * random.standard_normal(rows)
        days = trend(pd.DataFrame({"fouling": errors, "fouling_uncertainty": 1.0}), np.arange(rows) // 20)
        held.append((abs(days.fouling) < 1.96 * days.uncertainty).mean())
    assert 0.92 < np.mean(held) < 0.99


def test_a_log_as_people_save_it_gives_the_same_trend(tmp_path, monkeypatch):
    clean, _ = history_of(LOG, tmp_path / "clean")
    log = pd.read_csv(LOG, dtype=str)
    times = pd.to_datetime(log.pop("Timestamp"))
    log = log.apply(lambda column: column.str.replace(".", ",")).replace("Bad", "-9999")
    log.insert(0, "Date", times.dt.strftime("%d.%m.%Y"))
    log.insert(1, "Time", times.dt.strftime("%H:%M:%S"))
    overlapping = pd.concat([log[::-1], log[:7]]).to_csv(sep=";", index=False)
    (tmp_path / "saved.csv").write_text(f"Historian export\n\n{overlapping}End of report\n")

    monkeypatch.setattr(monitor, "CHUNK", 150)
    saved, split = history_of(tmp_path / "saved.csv", tmp_path / "saved")
    pd.testing.assert_frame_equal(saved.trend, clean.trend)
    assert split.chunks == 4
    assert [note.split()[0] for note in split.notes] == ["1", "7"]


def test_a_fault_on_the_primary_side_stops_the_trend_rather_than_bend_it(tmp_path):
    log = pd.read_csv(LOG, na_values="Bad")
    log.loc[log.Timestamp >= "2026-04-20", "RCS.THOT.A"] += 15
    log.to_csv(tmp_path / "log.csv", index=False)

    history, _ = history_of(tmp_path / "log.csv", tmp_path)
    assert history.trend.index[-1] == pd.Timestamp("2026-04-19")
    assert history.faults().suspect.tolist() == ["steam_flow", "primary_flow, t_hot or t_cold"]


def test_a_flow_that_is_not_measured_may_be_given_with_its_uncertainty(tmp_path):
    plant = edited(PLANT, tmp_path, "\nprimary_flow = { column", "\n# primary_flow = { column")
    plant = edited(plant, tmp_path, "[design]", '[design]\nprimary_flow = "35772 m3/h ± 2%"')
    history, _ = history_of(LOG, tmp_path, plant)
    assert (history.trend.fouling - true_fouling(history.trend.index)).mean() == pytest.approx(0, abs=5e-7)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("boiling =", "boilng =", "boilng: no such key"),
        ("tubes = 10025", "", "lacks tubes"),
        ('t_hot = "610 degF"', "t_hot = 610", "Did you mean"),
        ('t_feed = "440 degF"', "", r"\[full_power\] takes"),
        ('t_feed = "440 degF"', "t_feed = 300", "At full power.*feedwater would boil"),
        ("steam_pressure = {", "# steam_pressure = {", "Without steam_pressure"),
        ('"0.4 K"', '"1%"', "K or °F"),
        ("SGA.PRESS", "SGB.PRESS", "no column 'SGB.PRESS'.*SGA.PRESS"),
        ('unit = "psig", ', "", "steam_pressure .* Did you mean psi"),
        ('unit = "gpm", ', "", "primary_flow .* Did you mean gpm"),
        ("[design]", 'time_column = "SGA.TFEED"\n[design]', "not a date"),
    ],
)
def test_a_fault_in_the_plant_file_is_named_before_anything_starts(tmp_path, old, new, message):
    with pytest.raises(hotleg.InputError, match=message):
        read_plant_log(LOG, load_plant(edited(PLANT, tmp_path, old, new)))


def test_a_header_that_contradicts_the_plant_file_is_refused(tmp_path):
    with pytest.raises(hotleg.InputError, match="plant file says psig"):
        read_plant_log(edited(LOG, tmp_path, "SGA.PRESS", "SGA.PRESS [psia]"), load_plant(PLANT))


def test_a_log_with_no_usable_row_says_why(tmp_path):
    pd.read_csv(LOG).query("'2026-02-25' < Timestamp < '2026-03-03'").to_csv(tmp_path / "log.csv", index=False)
    _, split = history_of(tmp_path / "log.csv", tmp_path)
    with pytest.raises(hotleg.InputError, match=r"No row.*Outage or low power: 24 rows"):
        monitor.summarise(split, PLANT, tmp_path, tmp_path)
