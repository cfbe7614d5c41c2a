import numpy as np
import pandas as pd
import pytest

from hotleg import InputError, read_video

pytestmark = pytest.mark.filterwarnings("error::hotleg.infra.cameras.screening.RecordingWarning")

CELSIUS = (np.linspace(-5, 60, 60).reshape(6, 10) + np.random.default_rng(0).normal(0, 0.3, (11, 6, 10))).round(2)


def matrix(frame, separator=",", decimal=".", cell="{}", start="", end="\n"):
    rows = (separator.join(cell.format(f"{value:.2f}".replace(".", decimal)) for value in row) for row in frame)
    return "".join(start + row + end for row in rows)


def irbis(frame, milliseconds=None):
    timing = "" if milliseconds is None else f"[Parameter]\r\nFrameIndex=1\r\nRecTime=10:00:00\r\nms={milliseconds}\r\n"
    header = f"[Settings]\r\nImageWidth=10\r\nImageHeight=6\r\nTempUnit=°C\r\n\r\n{timing}[Data]\r\n"
    return (header + matrix(frame, "\t", ",", end="\t\r\n")).encode("cp1252")


LAYOUTS = {
    "commas": lambda frame: matrix(frame).encode(),
    "decimal commas": lambda frame: matrix(frame, ";", ",", end=";\r\n").encode("utf-8-sig"),
    "quoted decimal commas": lambda frame: matrix(frame, ",", ",", '"{}"').encode(),
    "spaces": lambda frame: matrix(frame, "  ", ",", start=" ").encode(),
    "commas and spaces": lambda frame: matrix(frame, ", ").encode(),
    "Unicode text": lambda frame: matrix(frame, "\t").encode("utf-16"),
    "Optris": lambda frame: f"10,6\n{matrix(frame)}".encode(),
    "Optris through Excel": lambda frame: f"10;6;;;;;;;;\n{matrix(frame, ';', ',')};;;;;;;;;\n".encode(),
    "InfraTec": irbis,
    "FLIR Tools": lambda frame: f"File:,IR_1.jpg\n\nFrame 1{matrix(frame, start=',')}".encode(),
    "kelvin": lambda frame: f"Filename = a.seq\nUnits = Temperature (K)\n\n{matrix(frame + 273.15)}".encode(),
    "Fahrenheit": lambda frame: f"Temperature unit: °F\n{matrix(frame * 1.8 + 32)}".encode(),
    "kelvin in a title": lambda frame: f"Run 4, temperature [K]\n{matrix(frame + 273.15)}".encode(),
    "pandas": lambda frame: pd.DataFrame(frame).to_csv().encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_frames_in_natural_order(tmp_path, layout):
    for number, frame in enumerate(CELSIUS, 1):
        (tmp_path / f"{number}.csv").write_bytes(LAYOUTS[layout](frame))
    (tmp_path / "._1.csv").write_bytes(b"\0\5\x16\7")
    stack = read_video(tmp_path, frame_rate=2)
    assert stack.temperature.values == pytest.approx(CELSIUS + 273.15, abs=0.005)
    assert stack.time[-1] == 5


def test_infratec_frames_are_timed_by_their_milliseconds(tmp_path):
    for number, milliseconds in enumerate(["1000", "1033,3", "2500"]):
        (tmp_path / f"run_{number}.asc").write_bytes(irbis(CELSIUS[number], milliseconds))
    assert read_video(tmp_path).time.values.tolist() == [0, 0.0333, 1.5]


def test_flir_frames_are_timed_across_midnight(tmp_path):
    for number, clock in enumerate(["306:23:59:59.900000", "307:00:00:00.150000"]):
        (tmp_path / f"rec_{number}.csv").write_text(f"Time = {clock}\n\n{matrix(CELSIUS[number])}")
    assert read_video(tmp_path).time.values.tolist() == [0, 0.25]


def test_untimed_frames_ask_for_the_rate_and_damaged_ones_are_reported(tmp_path):
    texts = [matrix(frame) for frame in CELSIUS[:6]]
    texts[1], texts[2], texts[4] = texts[1][:-20], "", matrix(CELSIUS[4, :3])
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.csv").write_text(text)
    with pytest.raises(InputError, match="frame_rate"):
        read_video(tmp_path)
    with pytest.warns(UserWarning, match=r"(?s)1\.csv is cut short.*2\.csv holds no.*4\.csv differs"):
        stack = read_video(tmp_path, frame_rate=1)
    assert stack.temperature.values == pytest.approx(CELSIUS[[0, 3, 5]] + 273.15, abs=1e-4)
    assert stack.time.values.tolist() == [0, 3, 5]  # a lost frame still took its time


def test_empty_and_out_of_range_cells_are_masked(tmp_path):
    (tmp_path / "a.csv").write_text("20.5,,21.0\n>150.0,20.1,<-40.0\n20.2,NaN,20.3\n")
    masked = read_video(tmp_path / "a.csv").temperature.isnull()
    assert masked.values.tolist() == [[[0, 1, 0], [1, 0, 1], [0, 1, 0]]]


def test_thousands_separators_and_faulty_cells_at_the_corners(tmp_path):
    (tmp_path / "a.csv").write_text(
        "#N/A;2,5;3,5;4,5;5,5\n" + "1.146,2;1 146,2;3,5;4,5;5,5\n" * 2 + "---;2,5;3,5;4,5;5,5\n"
    )
    celsius = read_video(tmp_path / "a.csv").temperature.values[0] - 273.15
    assert celsius[:, 0] == pytest.approx([np.nan, 1146.2, 1146.2, np.nan], nan_ok=True)
    assert celsius[1, 1] == pytest.approx(1146.2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (matrix(CELSIUS[0], ",", ","), "commas both between and within"),
        ("10,7\n" + matrix(CELSIUS[0]), "declares 10 × 7"),
        ("Units = Counts\n" + matrix(CELSIUS[0] + 300), "scale"),
        (matrix(CELSIUS[0] + 18000), "If its values are counts"),
        ("time [s],A,B,C,D,E,F,G,H,I\n" + matrix(CELSIUS[0]), "table and not a frame"),
        ("".join(f"Frame {n}{matrix(CELSIUS[n], start=',')}" for n in (1, 2)), "several frames"),
        ("1.5,2.5,3.5\n1.5,2.5,x\n", "cannot be decoded"),
        ("", "holds no temperatures"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_video(tmp_path / "a.csv")
