import re
import subprocess
import sys
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from steam_oracle import REFERENCE_UNIT, without

import hotleg
from hotleg.physics.steam.quantities import Status

EXAMPLE = Path(__file__).parents[3] / "examples" / "steam_cases.csv"
HEADER = "power,primary_flow,t_hot,t_cold,tube_diameter,tube_wall,area,tubes,steam_pressure,steam_flow,t_feed"
ROW = "733,20404.7,316.7,,22.23,1.27,4127.7,3260,,,223.9"


def words(*left_out, **changes):
    return [f"{name}={value}" for name, value in (without(REFERENCE_UNIT, *left_out) | changes).items()]


def numbers(text, label):
    return [float(number) for number in re.findall(rf"^  {re.escape(label)} +([-\d.e]+) ", text, re.MULTILINE)]


@pytest.fixture
def solve_table(hotleg_cli, tmp_path):
    def solve(*lines):
        (path := tmp_path / "cases.csv").write_text("\n".join(lines))
        outcome = hotleg_cli("sg", "solve", path)
        assert outcome.exit_code == 0, outcome.stderr
        return pd.read_csv(StringIO(outcome.stdout)), outcome.stderr

    return solve


def test_one_case_shows_its_answer_and_what_an_engineer_checks(hotleg_cli):
    text = hotleg_cli("sg", "solve", *words("power", t_hot="602.06degF+-0.9"), "Q=733", "MW", "ps=?psig").stdout
    assert re.search(r"steam_pressure +5.57241 ± 0.045\d MPa += 793.51\d ± 6.\d\d psig", text)
    assert re.search(r"t_cold .* = 546.122 ± 0.967 degF", text)
    for check in ("coefficient", "Resistance of the wall", "LMTD", "Tube velocity", "tube length", "Amplification"):
        assert check in text


def test_gauge_pressure(hotleg_cli):
    text = hotleg_cli("sg", "solve", *words("area", steam_pressure="895psig")).stdout
    assert "278.496 °C" in text


def test_a_flow_by_mass(hotleg_cli):
    text = hotleg_cli("sg", "solve", *words("primary_flow"), "t_cold=285.623473", "primary_flow=?t/h").stdout
    by_mass = re.search(r"= ([\d.]+) t/h", text)[1]
    assert numbers(hotleg_cli("sg", "solve", *words(primary_flow=f"{by_mass}t/h")).stdout, "t_cold") == [285.623]


def test_two_solutions_are_both_shown(hotleg_cli):
    case = words("area", t_feed=180, steam_flow=360)
    text = hotleg_cli("sg", "solve", *case).stdout
    high, low = numbers(text, "steam_pressure")
    assert "two solutions" in text
    assert low < 3 < high
    assert numbers(hotleg_cli("sg", "solve", *case, "--branch", "low").stdout, "steam_pressure") == [low]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (words(t_hot=589.85), "t_hot 589.85 was taken to be in °C. Did you mean K"),
        (words(t_feed=390), "feedwater would boil.*Did you mean .*°F"),
        (words(t_hot=345), "boils at 344.84 °C"),
        (words(t_hot=352, primary_pressure=17.5), "above 350 °C"),
        (words("area", t_feed=270, steam_pressure=5.44), "feedwater would boil"),
        (words("area", "tubes", t_cold=285, steam_flow=400), "can't determine.*Give area and leave out t_cold"),
        (words(Q=700), "power is given twice"),
        (words(power="1,700"), "no thousands separators"),
        (words(area="4127 kg"), "area is .* can't be in 'kg'"),
        (["missing.csv"], "does not exist"),
        ([EXAMPLE, "--out", "answer.txt"], "must end in"),
    ],
)
def test_no_number_comes_back_for_a_bad_case(hotleg_cli, arguments, message):
    outcome = hotleg_cli("sg", "solve", *arguments)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert re.search(message, outcome.stderr)


def test_a_slip_that_still_solves_is_pointed_out(hotleg_cli, solve_table):
    assert "Did you mean ft²" in hotleg_cli("sg", "solve", *words(area=44430)).stderr
    assert "Did you mean ft²" in solve_table(HEADER, ROW.replace("4127.7", "44430"))[1]


def test_one_case_loads_no_heavy_library():
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from hotleg.cli import main; main()"
    command = [sys.executable, "-c", code, "sg", "solve", *words(t_hot="602degF")]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split()
    assert "pint" in loaded
    assert not {"prefect", "dask", "torch", "pandas", "xarray"} & set(loaded)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".zarr"])
def test_each_row_asks_its_own_question(hotleg_cli, tmp_path, suffix):
    out = tmp_path / "new" / f"answers{suffix}"
    for _ in range(2):
        outcome = hotleg_cli("sg", "solve", EXAMPLE, "--out", out)
        assert outcome.exit_code == 0
        assert re.search("Solved 5 of 6.*second solution.*\n.*row 7.*feedwater would boil", outcome.stdout)

    if suffix == ".zarr":
        table = xr.open_zarr(out).to_pandas()
    else:
        table = pd.read_csv(out) if suffix == ".csv" else pd.read_excel(out, engine="openpyxl")
    pressure = table["steam_pressure"] * 10 if suffix == ".zarr" else table["steam_pressure [bar]"]
    assert pressure[[0, 2, 3]].tolist() == pytest.approx([55.724, 60, 54], rel=1e-5)
    assert table.status.tolist() == [0, 0, 0, 0, 1, Status.FEEDWATER_BOILS]
    assert table.label[0] == "reference unit"
    assert table.filter(like="steam_pressure_second").notna().sum().item() == 1
    assert hotleg_cli("sg", "solve", EXAMPLE, "--out", out, "--boiling", "thom").exit_code == 2


def test_a_bad_row_is_flagged_and_the_others_are_solved(solve_table):
    rows = [ROW.replace("316.7", text) for text in ("316.7", "hot", "589.85", "", "602.06 degF", "316,7")]
    table, summary = solve_table(HEADER, *rows, "733,20404.7,316.7,285,22.23,1.27,,,5.5,,223.9")
    assert table.status.tolist() == [0, 2, 2, Status.UNDETERMINED, 0, 2, Status.UNDETERMINED]
    assert pd.to_numeric(table.steam_pressure[[0, 4]]).tolist() == pytest.approx([5.5724] * 2, rel=1e-5)
    assert table.t_hot[1] == "hot"
    for row, words_in_reason in {1: "'hot'", 2: "Did you mean K", 3: "not 7", 5: "more cells", 6: "leave out"}.items():
        assert words_in_reason in table.reason[row]
        assert words_in_reason in summary


def test_a_table_comes_back_in_its_own_units_with_its_other_columns(solve_table):
    table, summary = solve_table(
        "N,Q (kW),Primary Flow [t/h],t_hot_degF,do [in],δ [mm],A,tubes,ps [psig],tf,"
        "status,foulng,boiling,t_hot_uncertainty [K]",
        "007,733000,15391.6,602.06,0.875197,1.27,4127.7,3260,,223.9,=1+1,0,,0.5",
        "008,733000,15391.6,602.06,0.875197,1.27,4127.7,3260,,223.9,new,0,Thom,",
    )
    known = without(REFERENCE_UNIT, "primary_flow") | {"primary_mass_flow": 15391.6 / 3.6}
    expected = [hotleg.solve(**known, boiling=law).steam_pressure.item() for law in ("paper", "thom")]
    assert (table["ps [psig]"] * 6.894757e-3 + 0.101325).tolist() == pytest.approx(expected, rel=1e-6)
    assert table["steam_pressure_uncertainty [psig]"].tolist() == pytest.approx([6.9, 0], abs=0.4)
    assert (table.N.tolist(), table.status.tolist(), table.hotleg_status.tolist()) == ([7, 8], ["'=1+1", "new"], [0, 0])
    assert {"t_cold [°C]", "steam_flow [kg/s]"} <= set(table)
    assert "If it is fouling, rename it" in summary


def test_a_table_as_people_save_it_gives_the_same_answers(solve_table):
    clean, _ = solve_table(HEADER, ROW)
    european = [line.replace(",", ";").replace(".", ",") for line in (HEADER, ROW)]
    saved, _ = solve_table("Steam generator cases, rev. 2", "", european[0], "", european[1], ";" * 10)
    pd.testing.assert_frame_equal(saved, clean)


def test_a_unit_of_another_kind_in_a_cell_is_no_number(solve_table):
    table, _ = solve_table(HEADER, ROW, ROW.replace("20404.7", "4275 kg/s"), ROW.replace("733", "733 apples"))
    assert table.status.tolist() == [0, Status.BAD_INPUT, Status.BAD_INPUT]


def test_a_store_is_solved_in_its_own_units(hotleg_cli, tmp_path):
    known = {"t_hot": ("case", [589.85, 589.85], {"units": "K"}), "area": ("case", [4127.7, np.nan])}
    xr.Dataset(REFERENCE_UNIT | known | {"steam_pressure": ("case", [np.nan, 6])}).to_zarr(
        tmp_path / "in.zarr", consolidated=False
    )
    assert hotleg_cli("sg", "solve", tmp_path / "in.zarr", "--out", tmp_path / "out.zarr").exit_code == 0
    result = xr.open_zarr(tmp_path / "out.zarr")
    assert result.steam_pressure.values == pytest.approx([5.5724, 6], rel=1e-5)
    assert result.area.values == pytest.approx([4127.7, 5157.67], rel=1e-5)
    assert result.t_hot.units == "°C"
    assert (result.fouling == 5.28e-5).all()


def test_a_default_may_be_uncertain(solve_table):
    table, _ = solve_table(f"{HEADER},fouling,fouling_uncertainty", f"{ROW},,1e-5")
    expected = hotleg.solve(**REFERENCE_UNIT, uncertainty={"fouling": 1e-5}).steam_pressure_uncertainty.item()
    assert table["steam_pressure_uncertainty [MPa]"][0] == pytest.approx(expected)


@pytest.mark.slow
def test_the_networks_answer_with_their_spread_and_flags(services, hotleg_cli, tmp_path):
    scan, model = tmp_path / "scan.zarr", tmp_path / "model"
    hotleg_cli("sg", "scan", "--cases", 1000, "--out", scan)
    hotleg_cli("sg", "train", scan, "--recipe", "quick", "--steps", 100, "--out", model)
    predicted = hotleg.load_ensemble(model).predict(**REFERENCE_UNIT)

    text = hotleg_cli("sg", "solve", *words(), "--model", model).stdout
    assert f"{predicted.steam_pressure.item():.6g} ± {predicted.steam_pressure_spread.item():.3g} MPa" in text
    assert "Extrapolated" in hotleg_cli("sg", "solve", *words(power=300), "--model", model).stdout

    table = pd.read_csv(StringIO(hotleg_cli("sg", "solve", EXAMPLE, "--model", model).stdout))
    assert table["steam_pressure_spread [bar]"][0] == pytest.approx(
        10 * predicted.steam_pressure_spread.item(), rel=1e-3
    )
    assert table.extrapolated[:2].tolist() == [False, True]
    assert table.soft[:5].tolist() == [False, False, False, False, True]
