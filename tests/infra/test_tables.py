from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotleg import InputError
from hotleg.infra import sheets
from hotleg.infra.cells import as_numbers
from hotleg.infra.tables import read_table


def read(path, text=None, encoding="utf-8"):
    if text is not None:
        path.write_bytes(text.encode(encoding))
    return read_table(path, lambda columns: any(column.name == "t_hot" for column in columns), "a t_hot column")


@pytest.fixture
def csv(tmp_path):
    return tmp_path / "log.csv"


@pytest.mark.parametrize(
    "text",
    [
        "power [MW],t_hot [°C]\n1733.125,316.7\n733,-5\n",
        "Power (MW);T HOT (°C)\r\n1733,125;316,7\r\n733;−5\r\n",
        "sep=;\npower [MW];t_hot [°C]\n1.733,125;316,7\n733;-5\n;\n;\n",
        'Unit 2 export\n\npower [MW], t_hot [°C],\n"1,733.125", 316.7,\n\n733, -5,',
        "t_hot\npower\tt_hot\nMW\t[°C]\n1\u00a0733,125\t316,7\n7.33E2\t-5\r",
        'power [MW],t_hot [°C]\n-,-\n"1733,125","316,7"\n733,-5\n',
    ],
)
def test_tables_as_people_save_them(csv, text):
    table = read(csv, text)
    assert [(column.name, column.unit) for column in table.columns] == [("power", "MW"), ("t_hot", "°C")]
    assert [table.numbers(column).tolist() for column in table.columns] == [[1733.125, 733], [316.7, -5]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_that_excel_writes(csv, encoding):
    assert read(csv, "t_hot [°C],area [m²]\n316.7,4127\n", encoding).columns[1].unit == "m²"


def test_a_workbooks_numbers_are_not_read_like_its_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Unit 2"], [], [None, "t_hot", "when"], [None, 316.125, datetime(2026, 2, 1, 3)], [None, "316,5"]):
        sheet.append(row)
    book.save(tmp_path / "log.xlsx")
    table = read(tmp_path / "log.xlsx")
    assert table.numbers(table.find("t_hot")).tolist() == [316.125, 316.5]
    assert table.times(table.find("when"))[0] == np.datetime64("2026-02-01T03")
    assert table.lines.tolist() == [4, 5]


@pytest.mark.parametrize("text", ['t_hot,tubes\n316,"3,260"\n', "t_hot;tubes\n316;3.260\n"])
def test_an_ambiguous_number_is_refused(csv, text):
    table = read(csv, text)
    with pytest.raises(InputError, match=r"line 2, column 'tubes'.*thousands"):
        table.numbers(table.find("tubes"))


def test_a_cell_may_repeat_its_headers_unit_and_no_other(csv):
    table = read(csv, "t_hot [°C],area [m²],tubes [1]\n316.7 °C,4127m²,3261\n602 °F,5 mm²,11\n")
    numbers = [table.numbers(column) for column in table.columns]
    np.testing.assert_array_equal(numbers, [[316.7, np.nan], [4127, np.nan], [3261, 11]])


def test_bad_cells_are_told_from_blank_ones(csv):
    table = read(csv, "label,t_hot\na,316\nb,Bad\nc,\nd,316,7\ne,inf\n")
    column = table.find("t_hot")
    assert np.isnan(table.numbers(column)).tolist() == [False, True, True, True, True]
    assert table.is_blank(column).tolist() == [False, False, True, False, False]
    assert "more cells than the header" in table.fault(column, 3)
    with pytest.raises(InputError, match="line 3, column 't_hot': 'Bad' is not a number"):
        table.numbers(column, strict=True)


@pytest.mark.parametrize(
    "cells",
    [
        ("2026-03-01", "2026-03-14T13:02:00"),
        ("2026-03-01T01:00+01:00", "2026-03-14T13:02Z"),
        ("01/03/2026", "14/03/2026 13:02"),
        ("3/1/2026 12:00 AM", "3/14/2026 1:02 PM"),
        ("3/1/26 0:00", "3/14/26 13:02"),
        ("01.03.2026 00:00", "14.03.2026 13:02"),
        ("2026/03/01 00:00", "2026/03/14 13:02"),
        ("01-Mar-26 00:00:00", "14-Mar-26 13:02:00"),
        ("1 March 2026 00:00", "14 March 2026 13:02"),
        ("46082", "46095.54305555556"),
        ("1772323200", "1773493320"),
    ],
)
def test_date_spellings(csv, cells):
    table = read(csv, "time,t_hot\n" + "".join(f"{cell},316\n" for cell in (*cells, "Total")))
    times = table.times(table.find("time")).astype("datetime64[m]").astype(str)
    assert times.tolist() == ["2026-03-01T00:00", "2026-03-14T13:02", "NaT"]


def test_ambiguous_dates_need_to_be_told(csv):
    table = read(csv, "time,t_hot\n01/02/2026,316\n01/03/2026,317\n")
    with pytest.raises(InputError, match=r"line 2.*day or the month"):
        table.times(table.find("time"))
    assert table.times(table.find("time"), day_first=False)[1] == np.datetime64("2026-01-03")
    assert table.times(table.find("time"), day_first=True)[1] == np.datetime64("2026-03-01")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "no header with a t_hot column"),
        ("t_hot,b\n", "no rows"),
        ('t_hot,b,c\n1,"open,3\n4,5,6\n7,8,9\n', "line 2: a quotation mark"),
    ],
)
def test_what_is_no_table_is_named(csv, text, message):
    with pytest.raises(InputError, match=message):
        read(csv, text)


def test_an_oversized_table_is_refused_unread(csv):
    with csv.open("wb") as file:
        file.truncate(sheets.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        read(csv)


@given(st.floats(-1e12, 1e12))
def test_any_number_reads_back_under_either_mark(value):
    english = [repr(value), f"{value:,}"]
    german = [text.translate(str.maketrans(".,", ",.")) for text in english]
    assert as_numbers(pd.Series(english), ".").tolist() == as_numbers(pd.Series(german), ",").tolist() == [value] * 2
