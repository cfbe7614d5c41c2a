from datetime import datetime, time

import numpy as np
import pandas as pd
import pytest

from hotleg import InputError
from hotleg.infra.cooldown.loggers import load_series
from hotleg.infra.stores import write_dataset

POSITIONS = "sensor,x [mm],y [mm]\nTC1,0,0\nTC2,10,0\nTC3,0,10\n"
LOG = "time [s],TC1 [K],TC3 [K]\n0,1273.15,773.15\n30,1173.15,673.15\n60,1073.15,\n"
KELVIN = [[1273.15, np.nan, 773.15], [1173.15, np.nan, 673.15], [1073.15, np.nan, np.nan]]


@pytest.fixture
def load(tmp_path):
    def load(log=LOG, positions=POSITIONS, **options):
        (tmp_path / "log.csv").write_text(log)
        (tmp_path / "positions.csv").write_text(positions)
        return load_series(tmp_path / "log.csv", tmp_path / "positions.csv", **options)

    return load


def with_times(header, *times):
    rows = [line.split(",", 1)[1] for line in LOG.splitlines()]
    return "".join(f"{when},{row}\n" for when, row in zip([header, *times], rows, strict=True))


def assert_is_the_clean_series(series):
    np.testing.assert_allclose(series.temperature, KELVIN)
    np.testing.assert_allclose(series.time, [0, 30, 60], atol=1e-3)
    np.testing.assert_allclose([series.x, series.y], [[0, 10, 0], [0, 0, 10]], atol=1e-9)


def test_a_body_without_a_column_is_one_to_predict(load):
    series = load()
    assert_is_the_clean_series(series)
    assert series.rod.values.tolist() == ["TC1", "TC2", "TC3"]
    assert (series.x.units, series.notes) == ("mm", [])


@pytest.mark.parametrize(
    "log",
    [
        "Rig 4\nExported;today\n\nTime (min);tc 03 (°C);tc 01 (°C)\n0;500,0;1000\n0,5;400;900\n\n1;;800\n",
        "time\tTC1\tTC3\ns\t°F\t°F\n0\t1832\t932\n30\t1652\t752\n60\t1472\tNaN\n",
        "time_s,TC1_degC,TC3_K\n0,1000,773.15\n30,900,673.15\n60,800,-\n",
        "time [s],TC1 [°C],TC3\n60,800,\n30,900,400\n0,1000,500\n",
        "Zeit [s],TC1 [°C],TC3 [°C]\n0,1000,500\n30,900,400\n60,800,\n",
        "t [s],sensor,T [°C]\n0,TC1,1000\n0,TC3,500\n30,TC3,400\n30,TC1,900\n60,TC1,800\n",
        with_times("Timestamp", "2026-01-31 23:59:30", "2026-02-01 00:00:00", "2026-02-01T00:00:30"),
        with_times("Date/Time", "03/04/2026 1:00:00 PM", "03/04/2026 1:00:30 PM", "03/04/2026 1:01:00 PM"),
        with_times("Date,Time", "31.01.2026,23:59:30", "01.02.2026,00:00:00", "01.02.2026,00:00:30"),
        with_times("Time", "23:59:30", "00:00:00", "00:00:30"),
        with_times("Time", "11:59:30 AM", "12:00:00 PM", "12:00:30 PM"),
        with_times("Elapsed [mm:ss]", "00:00", "00:30", "01:00"),
        with_times("Time", *(46000.5 + np.arange(3) * 30 / 86400)),
        with_times("time", 1767225600, 1767225630, 1767225660),
        with_times("Time [ms]", 0, 30000, 60000),
    ],
)
def test_a_log_as_people_save_it(load, log):
    series = load(log)
    assert_is_the_clean_series(series)
    assert series.notes == []


@pytest.mark.parametrize(
    "positions",
    [
        "Layout\n\nX (mm);Y (cm);Name\n0;0;TC1\n10,0;0;TC2\n0;1,0;TC3\n;;Drawing 7\n",
        "place,id,x_mm,y_mm\nleft,TC1,0,0\nright,TC2,10,0\ntop,TC3,0,10\n",
        "sensor,r [mm],angle [deg]\nTC1,0,0\nTC2,10,0\nTC3,10,90\n",
        ",pos x,pos y,z\nTC1,0,0,\nTC2,10,0,\nTC3,0,10,\n",
        POSITIONS + "Total,10,10\n",
        "rod,x,y\n1,0,0\n2,10,0\n3,0,10\n",
    ],
)
def test_positions_as_people_save_them(load, positions):
    series = load(positions=positions)
    assert_is_the_clean_series(series)
    assert "z" not in series


def test_heights_diameters_and_the_wall(load):
    series = load(positions="id,x [m],y [m],z [cm],diameter [mm],on wall\nTC1,0,0,50,60,yes\nTC3,1,0,150,60,0\n")
    np.testing.assert_allclose([series.z, series.radius], [[0.5, 1.5], [0.03, 0.03]])
    assert series.on_wall.values.tolist() == [True, False]


def test_names_that_look_like_units_or_each_other_stay_apart(load):
    series = load(
        "time,T(1),T(11),T1-1,Probe C\n0,301,302,303,304\n", "id,x,y\nProbe C,0,0\nT1-1,1,0\nT(11),2,0\nT(1),3,0"
    )
    assert series.temperature.values.tolist() == [[304, 303, 302, 301]]


@pytest.mark.parametrize(
    "times",
    [[datetime(2026, 3, 4, 9, *clock) for clock in [(0, 0), (0, 30), (1, 0)]], [time(9), time(9, 0, 30), time(9, 1)]],
)
def test_one_workbook_can_hold_both_tables(tmp_path, times):
    with pd.ExcelWriter(tmp_path / "run.xlsx") as book:
        places = pd.DataFrame({"rod": [1, 2, 3], "x": [0, 10, 0], "y": [0, 0, 10]})
        places.to_excel(book, sheet_name="Layout", index=False)
        log = pd.DataFrame({"Time": times, 1: [1000, 900, 800], 3: [500, 400, None]})
        log.to_excel(book, sheet_name="Log", index=False, startrow=2)
    assert_is_the_clean_series(load_series(tmp_path / "run.xlsx", unit="degC"))


def test_whatever_is_left_out_or_assumed_is_noted(load):
    log = (
        "time,TC1,TC3,TC9,Ambient\n0,1273.15,773.15,1,295\n30,1170.15,673.15,1,296\n30,1176.15,9.9e37,1,296\n"
        "60,1073.15,OPEN,1,297\nMean,1173,723,1,296\n"
    )
    series = load(log)
    assert_is_the_clean_series(series)
    assert series.surroundings.values.tolist() == [295, 296, 297]
    for words in ["from line 6", "no position: 'TC9'", "taken as kelvin", "2, such as '9.9e37'", "averaged: 1"]:
        assert words in " ".join(series.notes)


@pytest.mark.parametrize(
    ("log", "positions", "message"),
    [
        (POSITIONS, LOG, "Is it the logger's file"),
        ("", POSITIONS, "empty"),
        ("TC1,TC2\n500,600\n", POSITIONS, "no column of times"),
        ("time,TC1\n0,500\n1,40\n", POSITIONS, "--unit degC"),
        ("time,TC1 [mV]\n0,5\n", POSITIONS, r"column 'TC1 \[mV\]'"),
        ("time,TC1 [K]\n0,OPEN\n", POSITIONS, "no temperatures, only cells like 'OPEN'"),
        ("time,Left [K]\n0,500\n", POSITIONS, "The logger has 'Left'; the positions have 'TC1'"),
        ("time,TC1 [K],tc1 [K]\n0,500,501\n", POSITIONS, "same body"),
        (with_times("Time", "10:00", "10:01", "10:02"), POSITIONS, r"\[hh:mm\]"),
        (with_times("Time", "a", "b", "c"), POSITIONS, "holds no times"),
        (with_times("Date", "01/02/2026", "02/02/2026", "03/02/2026"), POSITIONS, "--day-first"),
        (LOG, POSITIONS + "TC1,5,5\n", "'TC1' more than once"),
        (LOG, POSITIONS + "TC4,5,\n", r"line 5 has no 'y \[mm\]'"),
        (LOG, POSITIONS + "TC4,5,left\n", "line 5.*not a number"),
        (LOG, "x,y\n0,0\n1,0\n2,0\n", "Add a column 'sensor'"),
    ],
)
def test_an_ambiguous_or_wrong_file_gets_its_cause(load, log, positions, message):
    with pytest.raises(InputError, match=message):
        load(log, positions)


def test_a_store_or_the_folder_round_it_loads_and_a_log_alone_does_not(load, tmp_path):
    write_dataset(tmp_path / "rods/series.zarr", load(), kind="series")
    assert_is_the_clean_series(load_series(tmp_path / "rods"))
    assert_is_the_clean_series(load_series(tmp_path / "rods/series.zarr"))
    with pytest.raises(InputError, match="--positions"):
        load_series(tmp_path / "log.csv")


@pytest.mark.parametrize(("name", "shape"), [("nist_nrc_test03", (214, 70)), ("molene", (744, 32))])
def test_real_logs(shared_data, name, shape):
    log = shared_data / f"sensors/{name}_K.csv"
    series = load_series(log, shared_data / f"sensors/{name}_positions.csv")
    assert (series.temperature.shape, series.z.units) == (shape, "m")
    np.testing.assert_allclose(series.temperature, pd.read_csv(log, index_col=0)[series.rod.values])
