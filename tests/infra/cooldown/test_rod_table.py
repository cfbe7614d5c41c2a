import numpy as np
import pytest

from hotleg import InputError
from hotleg.infra.cooldown.rod_table import read_rods, rod_table
from hotleg.infra.exports import write_table

HEADER = "rod,x [pixel],y [pixel],radius [pixel],on_wall,touches\n"
ROWS = "0,10.5,10,5,yes,1\n1,20.5,10,5,no,0 & 7\n7,40,10,5,no,1\n"


def read(tmp_path, text):
    (tmp_path / "rods.csv").write_text(text)
    return read_rods(tmp_path / "rods.csv")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_table_comes_back_as_it_was_written(tmp_path, suffix):
    rods = read(tmp_path, HEADER + ROWS + "8,70,10,5,no,none\n")
    assert rods.contacts.values.tolist() == [[0, 1], [1, 2]]
    write_table(rod_table(rods), tmp_path / f"again{suffix}")
    assert read_rods(tmp_path / f"again{suffix}").identical(rods)


def test_semicolons_decimal_commas_and_a_title_change_nothing(tmp_path):
    saved = "Bundle 4\n\n" + (HEADER.upper() + ROWS).replace(",", ";").replace(".", ",")
    assert read(tmp_path, saved).identical(read(tmp_path, HEADER + ROWS))


def test_a_deleted_rod_takes_its_contacts_with_it(tmp_path):
    rods = read(tmp_path, HEADER + ROWS.split("\n", 1)[1])
    assert (rods.rod.values.tolist(), rods.contacts.values.tolist()) == ([1, 7], [[0, 1]])


def test_an_added_rod_needs_only_its_place(tmp_path):
    rods = read(tmp_path, HEADER + ROWS + ",50,10,5,,\n")
    assert rods.rod.values.tolist() == [0, 1, 7, 8]
    assert rods.contacts.values.tolist() == [[0, 1], [1, 2], [2, 3]]
    np.testing.assert_array_equal(rods.on_wall, [1, 0, 0, np.nan])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,T\n0,300\n", "the columns x, y and radius"),
        ("x [mm],y,radius\n1,2,3\n", "is in mm"),
        ("x,y,radius\n1,,3\n", "line 2 has no usable y"),
        ("x,y,radius\n1,2,0\n", "no usable radius"),
        (HEADER + ROWS + "7,70,10,5,,\n", "line 5: 7 can't be this rod's number"),
        (HEADER + ROWS.replace("yes", "perhaps"), "Write yes or no"),
        (HEADER + ROWS.replace("0 & 7", "0"), "rod 7 touches rod 1, but line 3"),
        (HEADER + ROWS.replace("0 & 7", "0-7"), "as 3 & 5"),
    ],
)
def test_a_faulty_table_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
