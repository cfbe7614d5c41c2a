from pathlib import Path

import pytest

from hotleg import InputError, solve
from hotleg.infra.steam.study import Study, load_study

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("study_*.toml"))


@pytest.fixture
def study_of(tmp_path):
    def load(text, **overrides):
        (tmp_path / "study.toml").write_text(text, encoding="utf-8")
        return load_study(tmp_path / "study.toml", **overrides)

    return load


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_mostly_solves_and_survives_json(path):
    study = load_study(path)
    assert (solve(**study.known_at(study.unit_points(0))).status == 0).mean() > 0.8
    assert Study.model_validate_json(study.model_dump_json()) == study


@pytest.mark.parametrize(("design", "valid", "size"), [("M1", 4686, 5832), ("M2", 5254, 6561), ("m3", 4616, 5832)])
def test_the_papers_grids_have_the_counts_that_iapws_gives(design, valid, size):
    study = Study(design=design)
    status = solve(**study.known_at(study.unit_points(0))).status
    assert status.size == size
    assert int((status == 0).sum()) == pytest.approx(valid, abs=2)  # a few lie within 0.05 K of boiling the feedwater


def test_units_symbols_and_mass_flow_are_understood(study_of):
    study = study_of('[ranges]\nprimary_flow = ["15000 t/h", "18000 t/h"]\n[fixed]\nTin = "610 degF"', cases=7)
    assert study.varied["primary_mass_flow"] == pytest.approx((4166.667, 5000))
    assert "primary_flow" not in study.varied
    assert study.fixed == {"t_hot": pytest.approx(321.111, abs=1e-3)}
    assert study.unit_points(0).shape == (7, 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("casses = 5", "casses: no such key"),
        ("[ranges]\npowr = [700, 800]", "powr"),
        ("[fixed]\nfowling = 1e-5", "fowling"),
        ('design = "grid"\n[levels]\npowr = 4', "levels: .*powr.* Did you mean power"),
        ('design = "grid"\n[levels]\nt_cold = 4', "t_cold is not one of the varied"),
        ('design = "halton"', "design: .*sobol"),
        ("[levels]\npower = 4", "levels go with"),
        ('design = "M1"\ncases = 320', "5,832 cases, not 320"),
        ("[ranges]\npower = [800, 700]", "power must rise"),
        ("[ranges]\npower = 700", "power needs its lowest and highest"),
        ('[ranges]\nt_hot = [300, "600 degF"]', "one bound only"),
        ('[ranges]\npower = ["700 kg", "800 kg"]', "kg"),
        ("[ranges]\nt_hot = [570, 590]", r"t_hot.*\bK\b"),
        ("[fixed]\npower = nan", "power"),
        ("[fixed]\npower = true", "power"),
        ("[fixed]\npower = 700\nQ = 800", "power is given twice"),
        ("[fixed]\nt_cold = 280", "t_cold is in more than one"),
        ('unknown = ["area", "tubes", "power"]', "can't determine"),
        ('unknown = ["area", "power"]', "three different"),
        ('unknown = ["area", "power", "steam_flow"]', "t_cold is not unknown and has no default range"),
        ("cases = 1_000_000_000_000", "cases: .*2000000000"),
        ("cases = ", "not a TOML file"),
    ],
)
def test_a_faulty_study_is_refused_with_its_cause(study_of, text, message):
    with pytest.raises(InputError, match=message):
        study_of(text)
