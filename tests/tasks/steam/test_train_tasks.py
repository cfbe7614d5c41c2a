"""Training without a server, and what the saved ensembles then answer."""

import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from hotleg import InputError, load_ensemble, solve
from hotleg.infra.steam.models import read_card
from hotleg.infra.steam.study import Study
from hotleg.infra.steam.train_report import train_report
from hotleg.infra.steam.training_cases import read_training_cases
from hotleg.physics.steam.closure import FIRM
from hotleg.physics.steam.quantities import FORWARD, NAMES, QUANTITIES, TABLE_2_RANGES, Status
from hotleg.tasks.steam.scan import lay_out_store, solve_chunk
from hotleg.tasks.steam.train import Plan, combine, prepare, score_saved, train_one

NOMINAL = {name: QUANTITIES[name].nominal for name in TABLE_2_RANGES}
SOFT_TRIPLE = ("t_hot", "t_cold", "steam_pressure")


def trained(source, folder, recipe="quick", steps=None, members=2):
    plan = prepare(source, recipe, steps, 0, folder / "work")
    for member in range(members):
        train_one(member, plan, folder / "work")
    combine(members, plan, folder / "work", folder / "model")
    return folder / "model"


def solved_cases(study):
    cases = solve(**study.known_at(study.unit_points(0)))
    return cases.isel(case=cases.status.values == 0)


def knowns(cases, triple):
    return {name: cases[name].values for name in NAMES if name not in triple}


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    study, store = Study(cases=2048), tmp_path_factory.mktemp("scan") / "scan.zarr"
    lay_out_store(study, store)
    solve_chunk(0, study, store)
    return store


@pytest.fixture(scope="module")
def model(scan):
    return trained(scan, scan.parent, steps=600)


@pytest.fixture(scope="module")
def networks(model):
    return load_ensemble(model)


@pytest.fixture(scope="module")
def fresh():
    return solved_cases(Study(cases=256, seed=9))


def test_the_score_and_the_spread_hold_on_fresh_cases(model, networks, fresh):
    errors, covered = [], []
    for triple in FIRM:
        answer = networks.predict(**knowns(fresh, triple))
        errors += [abs(answer[name].values / fresh[name].values - 1) for name in triple]
        covered += [abs(answer[name] - fresh[name]).values <= 1.96 * answer[f"{name}_spread"].values for name in triple]
    score = read_card(model).score
    assert 100 * np.mean(errors) == pytest.approx(score.firm, rel=0.2)
    assert score.firm < 0.5
    assert score.overall < 1.9
    assert 0.92 < np.mean(covered) < 0.98


def test_a_saved_ensemble_rescores_as_its_card_says(model, scan):
    card = read_card(model)
    assert score_saved(model, scan) == card.score
    assert f"{card.score.overall:.2g}%" in train_report(card).conclusion


def test_two_solutions_are_told_apart(networks, fresh):
    known = knowns(fresh.isel(case=abs(fresh.steam_pressure.values - 2.6) < 0.2), SOFT_TRIPLE)
    for branch in ("high", "low"):
        answer, exact = networks.predict(branch=branch, **known), solve(branch=branch, **known)
        both = (answer.status == 1) & (exact.status == 1)
        assert both.mean() > 0.7
        assert answer.soft.all()
        assert abs(answer.steam_pressure / exact.steam_pressure - 1)[both].mean() < 0.1


@pytest.mark.parametrize(
    ("change", "status", "extrapolated"),
    [
        ({}, Status.SOLVED, False),
        ({"power": 500}, Status.SOLVED, True),
        ({"fouling": 1e-5}, Status.SOLVED, True),
        ({"plugging": 0.1}, Status.SOLVED, True),
        ({"t_hot": 345}, Status.PRIMARY_BOILS, True),
        ({"power": 1400, "t_hot": 300, "t_feed": 233}, Status.FEEDWATER_BOILS, True),
        ({"power": np.nan}, Status.BAD_INPUT, True),
        ({"power": 7.33e8}, Status.BAD_INPUT, True),
    ],
)
@pytest.mark.filterwarnings("ignore:power")
def test_a_doubtful_case_is_flagged_and_leaves_its_neighbour_alone(networks, change, status, extrapolated):
    pair = {name: [value, NOMINAL.get(name, QUANTITIES[name].nominal)] for name, value in change.items()}
    answer = networks.predict(**NOMINAL | {"area": [NOMINAL["area"]] * 2} | pair)
    assert (
        answer.status.values.tolist()
        == [status, 0]
        == solve(**NOMINAL | {"area": answer.area} | pair).status.values.tolist()
    )
    assert answer.extrapolated.values.tolist() == [extrapolated, False]
    assert answer.steam_pressure.isnull().values.tolist() == [status > 1, False]


def test_knowns_that_are_each_in_range_but_never_seen_together_are_flagged(networks):
    known = {name: QUANTITIES[name].nominal for name in NAMES if name not in SOFT_TRIPLE}
    assert networks.predict(**known | {"steam_flow": [401.3, 800]}).extrapolated.values.tolist() == [False, True]


def test_the_call_is_that_of_solve(networks):
    known = {name: value for name, value in NOMINAL.items() if name != "primary_flow"}
    known |= {"primary_mass_flow": [[4400], [5000]], "power": [750, 800, 900]}
    answer, exact = networks.predict(**known), solve(**known)
    for name, variable in exact.items():
        assert answer[name].values == pytest.approx(variable.values, rel=0.01)
    assert all("units" in variable.attrs for variable in answer.values())
    typed = NOMINAL | {"power": "733000 kW", "t_hot": "602.06 degF"}
    assert networks.predict(**typed).t_cold.item() == pytest.approx(networks.predict(**NOMINAL).t_cold.item())
    with pytest.raises(ValueError, match="can't determine"):
        networks.predict(**{name: 1 for name in NAMES if name not in ("area", "tubes", "power")})
    with pytest.raises(InputError, match="learned the paper boiling law"):
        networks.predict(boiling="thom", **NOMINAL)


def test_onnx_runtime_gives_the_same_answers_from_the_export(model, networks, fresh):
    onnx.checker.check_model(model / "model.onnx")
    session = onnxruntime.InferenceSession(model / "model.onnx")
    columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    for triple in (FORWARD, SOFT_TRIPLE):
        known = np.column_stack([fresh[name] * (np.nan if name in triple else 1) for name in columns])
        values, spread, two = session.run(
            ["values", "spread", "two_solutions"], {"known": known, "low_branch": np.ones(len(known), bool)}
        )
        answer = networks.predict(branch="low", **knowns(fresh, triple))
        assert values == pytest.approx(np.column_stack([answer[name] for name in NAMES]), rel=1e-4)
        assert spread[:, NAMES.index("t_cold")] == pytest.approx(answer.t_cold_spread.values, rel=1e-2)
        assert (two == (answer.status == 1)).all()
    known[:, 0] = np.nan  # a fourth unknown
    assert np.isnan(session.run(["values"], {"known": known, "low_branch": two})[0][:, 0]).all()


@pytest.mark.slow
def test_prediction_needs_no_pytorch(model):
    code = (
        f"import sys, hotleg; hotleg.load_ensemble({str(model)!r}).predict(**{NOMINAL}); print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("weights.safetensors", lambda content: content[:-1] + b"?", "missing or damaged"),
        ("model.json", lambda content: content[:100], "model.json is damaged"),
        ("model.json", lambda content: b'{"format_version": 2}', "newer hotleg"),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, file, damage, message):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / file).write_bytes(damage((copy / file).read_bytes()))
    with pytest.raises(InputError, match=message):
        load_ensemble(copy)
    with pytest.raises(InputError, match="holds no trained ensemble"):
        load_ensemble(tmp_path)


def test_the_papers_recipe_takes_320_cases_and_repeats_exactly(scan, tmp_path):
    model = trained(scan, tmp_path, "paper", steps=100, members=1)
    card, member = read_card(model), tmp_path / "work" / "member-0.safetensors"
    assert (card.training_cases, card.recipe.hidden, card.recipe.dropout) == (320, (200,), 0.2)
    assert card.score.overall < 20
    before = member.read_bytes()
    train_one(0, Plan(**dict(card)), tmp_path / "work")
    assert member.read_bytes() == before


@pytest.fixture(scope="module")
def plant_code():
    """A stand-in for another code's cases of one plant: its steam pressure is a tenth above hotleg's."""
    geometry = {name: NOMINAL[name] for name in ("tube_diameter", "tube_wall", "area", "tubes")}
    study = Study(
        cases=600, fixed=geometry, ranges={"power": (600, 900), "t_hot": (310, 325), "fouling": (-1e-5, 8e-5)}
    )
    frame = solved_cases(study).to_dataframe()[[*NAMES, "fouling"]]
    return frame.assign(steam_pressure=1.1 * frame.steam_pressure)


def test_a_table_from_another_code_is_learned_as_it_is(plant_code, tmp_path):
    plant_code[50:].to_csv(tmp_path / "runs.csv", index=False)
    networks, unseen = load_ensemble(trained(tmp_path / "runs.csv", tmp_path, steps=200, members=1)), plant_code[:50]
    answer = networks.predict(**unseen.drop(columns=list(FORWARD)))
    assert answer.steam_pressure.values == pytest.approx(unseen.steam_pressure.values, rel=0.01)
    with pytest.raises(InputError, match=r"area was 4127\.68 in every training case"):
        networks.predict(**unseen.drop(columns=["area", "t_cold", "steam_flow"]))


def test_a_table_as_people_save_it_gives_the_same_cases_and_counts_its_bad_rows(plant_code, tmp_path):
    typed = plant_code.assign(t_hot=plant_code.t_hot + 273.15, run="a").astype(object)
    typed.loc[3, "power"], typed.loc[5, "t_cold"] = "diverged", None
    text = typed.rename(columns={"t_hot": "T hot [K]", "power": "Q"}).to_csv(index=False, sep=";")
    (tmp_path / "runs.csv").write_text("Exported runs\n\n" + text.replace(".", ","))
    cases = read_training_cases(tmp_path / "runs.csv")
    assert sum(cases.origin.discarded.values()) == 2
    assert cases.table(plant_code.columns) == pytest.approx(plant_code.drop([3, 5]).to_numpy())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="tubes"), "lacks tubes"),
        (lambda frame: frame.assign(t_hot=frame.t_hot + 273.15), r"t_hot.*\bK\b"),
        (lambda frame: frame.assign(area=44_430), "area.*ft²"),
        (lambda frame: frame.assign(t_cold=np.nan), "no whole, solved case"),
        (lambda frame: frame[:30], "too few"),
        (lambda frame: pd.concat([frame[:1]] * 200), "vary only in nothing"),
    ],
)
def test_a_table_that_cannot_be_learned_is_refused(plant_code, tmp_path, change, message):
    change(plant_code).to_csv(tmp_path / "runs.csv", index=False)
    with pytest.raises(InputError, match=message):
        prepare(tmp_path / "runs.csv", "quick", None, 0, tmp_path)
