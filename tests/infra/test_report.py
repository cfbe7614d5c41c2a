import re

import pandas as pd

from hotleg.infra.plots import new_figure, plain
from hotleg.infra.report import Grid, Plot, Report, Section


def test_a_page_is_self_contained_and_keeps_labels_as_text(tmp_path):
    label = r"<b>$\nonsense$"
    figure, axes = new_figure(size=(2, 2))
    axes.set_title(plain(label))
    blocks = [label, Plot.of(figure, label), Grid.of(pd.DataFrame({label: [label, 12345.6, float("nan")]}), label)]
    report = Report(
        title=label, conclusion=label, figures={label: label}, sections=[Section(title=label, blocks=blocks)]
    )
    report.save(tmp_path)

    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert ">12,346</td>" in page
    assert [source[:15] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:image/png;"]
    assert Report.load(tmp_path) == report
