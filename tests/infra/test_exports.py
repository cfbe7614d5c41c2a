import csv
import io
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotleg import InputError
from hotleg.infra.exports import as_csv, write_new_table, write_table

LABELS = st.text('ab°,;"\n 1', max_size=6)


@given(LABELS.filter(bool), st.lists(st.tuples(LABELS, st.floats(allow_infinity=False)), max_size=5))
def test_the_standard_library_reads_back_any_table(header, rows):
    frame = pd.DataFrame(rows, columns=[header, "value"]).astype({"value": float})
    first, *read = csv.reader(io.StringIO(as_csv(frame), newline=""))
    assert first == [header, "value"]
    assert [label for label, _ in read] == [label for label, _ in rows]
    np.testing.assert_allclose([float(value or "nan") for _, value in read], frame["value"], rtol=1e-11)


def test_each_kind_of_column_is_written_plainly():
    columns = {
        "time": pd.to_datetime(["2026-01-31 14:05", None]),
        "flag": [True, False],
        "count": [1, -2],
        "sum": [0.1 + 0.2, np.nan],
        "mixed": [-1.5e-7, "Bad"],
        "kind": pd.Categorical(["used", ""]),
    }
    assert as_csv(pd.DataFrame(columns)).splitlines() == [
        "time,flag,count,sum,mixed,kind",
        "2026-01-31 14:05:00,True,1,0.3,-1.5e-07,used",
        ",False,-2,,Bad,",
    ]


def test_labels_stay_text_in_spreadsheets(tmp_path):
    frame = pd.DataFrame({"=A1": ["=1+1", "{=1+1}", "@SUM(1)", "-2+3", "-2.5", "<b>"]})
    write_table(frame, tmp_path / "t.xlsx")
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "t.xlsx").active]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=A1", *frame["=A1"]]]
    write_table(frame, tmp_path / "t.csv")
    written = (tmp_path / "t.csv").read_text(encoding="utf-8-sig").split()
    assert written == ["'=A1", "'=1+1", "{=1+1}", "'@SUM(1)", "'-2+3", "-2.5", "<b>"]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_table_is_not_overwritten(tmp_path, name):
    write_new_table(pd.DataFrame({"t_hot": [316.7]}), tmp_path / name)
    write_new_table(pd.DataFrame({"t_hot": [316.7]}), tmp_path / name)
    with pytest.raises(InputError, match="holds something else"):
        write_new_table(pd.DataFrame({"t_hot": [300.0]}), tmp_path / name)
    read = pd.read_csv if name.endswith("csv") else partial(pd.read_excel, engine="openpyxl")
    assert read(tmp_path / name)["t_hot"].tolist() == [316.7]
