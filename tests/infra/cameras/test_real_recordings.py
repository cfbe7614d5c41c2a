"""Files from real cameras, against the values that other software gives for them."""

import numpy as np
import pytest

from hotleg import InputError, read_video

pytestmark = pytest.mark.filterwarnings("error::hotleg.infra.cameras.screening.RecordingWarning")


@pytest.fixture
def cameras(shared_data):
    return shared_data / "cameras"


def celsius(stack):
    return stack.temperature.values.astype(float) - 273.15


def test_sc660_sequence(cameras):
    stack = read_video(cameras / "sc660_2frames.seq")
    assert stack.temperature.shape == (2, 480, 640)
    assert stack.counts[0, 0, 0] == 17870
    assert celsius(stack)[0, 0, 0] == pytest.approx(22.46, abs=0.02)
    assert stack.time.values.tolist() == [0, 3.967]  # though its header says 30 Hz


def test_t1030_compressed_sequence(cameras):
    stack = read_video(cameras / "t1030_8frames.csq")
    assert stack.temperature.shape == (8, 768, 1024)
    assert stack.counts[0].values.sum(dtype=int) == 11406887469
    assert celsius(stack.isel(time=0)).mean() == pytest.approx(22.56, abs=0.02)
    assert set(np.diff(stack.time).round(3)) == {0.033, 0.034}
    assert stack.temperature[-1].notnull().all()


def test_single_fff(cameras):
    frames = celsius(read_video(cameras / "flirpy_le.fff"))
    assert frames.shape == (1, 240, 320)
    assert (frames[0, 0, 0], frames.mean()) == pytest.approx((24.46, 23.58), abs=0.02)


def test_ax8_radiometric_jpeg(cameras):
    frames = celsius(read_video(cameras / "ax8_png.jpg"))
    assert frames.shape == (1, 60, 80)
    assert (frames.min(), frames.max()) == pytest.approx((24.36, 25.47), abs=0.02)


def test_duo_pro_tiff(cameras):
    stack = read_video(cameras / "duopro_radiometric.tiff", scale=0.04)
    assert stack.temperature.shape == (1, 512, 640)
    assert (stack.counts[0, 0, 0], stack.temperature[0, 0, 0]) == (6791, pytest.approx(271.64))


def test_optris_export(cameras):
    frames = celsius(read_video(cameras / "optris_pi450.csv"))
    assert frames.shape == (1, 288, 382)
    assert (frames[0, 0, 0], frames.mean()) == pytest.approx((28.8, 17.749), abs=1e-3)


def test_the_stuck_pixels_of_an_independent_film_are_masked(shared_data):
    stack = read_video(shared_data / "bundles/film.tiff", scale=0.1, frame_rate=1 / 15)
    assert stack.time[-1] == pytest.approx(435)
    assert np.array_equal(stack.temperature.isnull(), stack.counts == 2732)


@pytest.mark.parametrize(("name", "whole"), [("sc660_2frames.seq", 1), ("t1030_8frames.csq", 7)])
def test_a_sequence_cut_1000_bytes_short(cameras, tmp_path, name, whole):
    (tmp_path / name).write_bytes((cameras / name).read_bytes()[:-1000])
    with pytest.warns(UserWarning, match=f"cut short after {whole} whole frames"):
        stack = read_video(tmp_path / name)
    assert stack.counts.equals(read_video(cameras / name).counts[:whole])


def test_a_photograph_holds_no_temperatures(cameras):
    with pytest.raises(InputError, match="holds no temperatures"):
        read_video(cameras / "discs_pegs.jpg")
