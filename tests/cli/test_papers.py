import pytest

from hotleg.infra.report import Report


@pytest.mark.slow
def test_the_quick_reproduction_joins_both_papers(tmp_path, hotleg_cli, services):
    assert hotleg_cli("reproduce", "--quick", "--out", tmp_path / "papers").exit_code == 0
    parts = [section.title for section in Report.load(tmp_path / "papers").sections if section.opens_part]
    assert parts == ["The steam generator paper, reproduced", "The cooldown paper, on simulated recordings"]
