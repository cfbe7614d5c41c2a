import struct
import time
import tracemalloc

import numpy as np
import pytest
from flir_files import FURNACE_RANGE, ROOM_RANGE, block, counts_of, radiometric_jpeg, sequence

from hotleg import InputError, read_video

pytestmark = pytest.mark.filterwarnings("error::hotleg.infra.cameras.screening.RecordingWarning")

KELVIN = np.random.default_rng(0).normal(310, 0.3, (12, 24, 32))
COUNTS = np.rint(counts_of(KELVIN, ROOM_RANGE)).astype(np.uint16)
BLOCKS = [block(frame, number / 10) for number, frame in enumerate(COUNTS)]


@pytest.fixture
def read(tmp_path):
    def write_and_read(*parts, name="film.seq", **calibration):
        (tmp_path / name).write_bytes(b"".join(parts))
        return read_video(tmp_path / name, **calibration)

    return write_and_read


@pytest.mark.parametrize("header", "<>")
@pytest.mark.parametrize("records", "<>")
@pytest.mark.parametrize("codec", ["plain", "jpeg-ls", "swapped png", "png"])
def test_every_byte_order_and_codec_gives_the_same_temperatures(read, header, records, codec):
    stack = read(sequence(COUNTS, header=header, records=records, codec=codec))
    assert np.array_equal(stack.counts, COUNTS)
    assert stack.temperature.values == pytest.approx(KELVIN, abs=0.005)
    assert all("units" in variable.attrs for variable in stack.variables.values())


def test_a_jpeg_spreads_its_block_over_segments(read):
    assert np.array_equal(read(radiometric_jpeg(BLOCKS[0]), name="photo.JPG").counts, COUNTS[:1])


def test_a_folder_of_single_frames_is_one_recording(tmp_path):
    for number, data in enumerate(BLOCKS, 1):
        (tmp_path / f"frame{number}.fff").write_bytes(data)
    (tmp_path / "notes.txt").write_text("second run")
    stack = read_video(tmp_path)
    assert np.array_equal(stack.counts, COUNTS)
    assert stack.time[-1] == pytest.approx(1.1)


@pytest.mark.parametrize("padding", [b"\0" * 4, b"\0" * 700, b"\xff" * 13, b"any old bytes"])
def test_padding_between_blocks_loses_nothing(read, padding):
    assert np.array_equal(read(padding, padding.join(BLOCKS), padding).counts, COUNTS)


@pytest.mark.parametrize("padding", [b"", b"junk"])
def test_a_header_inside_the_pixels_is_only_pixels(read, padding):
    counts = COUNTS.copy()
    counts[3, 5] = np.frombuffer(BLOCKS[0][:64], "<u2")
    blocks = [block(frame, number) for number, frame in enumerate(counts)]
    assert np.array_equal(read(padding.join(blocks)).counts, counts)


def test_frames_beyond_4_gb_are_read_in_little_memory(tmp_path):
    # A long record of a kind that holds no pixels stands for the frames in between, and takes no room on disk.
    spacer = bytearray(BLOCKS[0][:128] + b"\0" * 32 + BLOCKS[0][128:])
    struct.pack_into("<I", spacer, 0x1C, 3)
    for entry in 64, 96:
        struct.pack_into("<I", spacer, entry + 12, struct.unpack_from("<I", spacer, entry + 12)[0] + 32)
    struct.pack_into("<H10xII", spacer, 128, 0x0E, 2**32 - 1, 2**20)
    with (tmp_path / "long.seq").open("wb") as stream:
        stream.write(spacer)
        stream.seek(2**32 - 1 + 2**20)
        stream.write(b"".join(BLOCKS[1:]))
    tracemalloc.start()
    counts = read_video(tmp_path / "long.seq").counts.values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(counts, COUNTS)
    assert peak < 20e6


@pytest.mark.parametrize("cut", [1, 1000, len(BLOCKS[0]) - 2])
def test_a_cut_file_yields_its_whole_frames_and_says_so(read, cut):
    with pytest.warns(UserWarning, match="cut short after 11 whole frames"):
        stack = read(b"".join(BLOCKS)[:-cut])
    assert np.array_equal(stack.counts, COUNTS[:11])
    assert "cut short" in stack.attrs["losses"]


@pytest.mark.parametrize("place", [0, 4, 10])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-500],
        lambda data: bytes(len(data)),
        lambda data: data[:0x1C] + b"\xff" * 4 + data[0x20:],  # four billion records
        lambda data: data.replace(struct.pack("<3H", 2, 32, 24), struct.pack("<3H", 2, 65535, 65535)),
    ],
)
def test_damage_to_one_frame_costs_that_frame_alone(read, place, damage):
    with pytest.warns(UserWarning, match=f"damaged after {place} whole frames"):
        stack = read(*BLOCKS[:place], damage(BLOCKS[place]), *BLOCKS[place + 1 :])
    assert np.array_equal(stack.counts, np.delete(COUNTS, place, axis=0))


def test_a_picture_that_cannot_be_decoded_is_masked(read):
    blocks = [block(frame, number, codec="swapped png") for number, frame in enumerate(COUNTS)]
    blocks[2] = blocks[2][:-200] + bytes(200)
    with pytest.warns(UserWarning, match="frame 3 cannot be decoded"):
        masked = np.isnan(read(*blocks).temperature.values).mean(axis=(1, 2))
    assert masked.tolist() == [0, 0, 1] + [0] * 9


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_each_frame_keeps_its_own_time_in_any_zone(read, monkeypatch, zone):
    times = [0.699, 4.666, 4.7, 3600.0]
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        stack = read(*(block(frame, at, zone=300) for frame, at in zip(COUNTS, times, strict=False)))
    time.tzset()
    assert stack.time.values.tolist() == [0, 3.967, 4.001, 3599.301]


def test_one_wild_time_costs_one_frame_and_a_stopped_clock_asks_for_the_rate(read):
    with pytest.warns(UserWarning, match="out of order: 4"):
        assert read(*BLOCKS[:3], block(COUNTS[3], 1e6), *BLOCKS[4:]).sizes["time"] == 11
    stopped = [block(frame) for frame in COUNTS]
    with pytest.raises(InputError, match="frame_rate"):
        read(*stopped)
    assert read(*stopped, frame_rate=4).time[-1] == 2.75


@pytest.mark.parametrize("codec", ["plain", "jpeg-ls"])
def test_a_shutter_that_freezes_the_picture_for_2_s(read, codec):
    shown = [0, 1, 2, 3, *[3] * 60, 4, 5]
    with pytest.warns(UserWarning, match="60 frame.* freezes the picture: 5 to 64"):
        stack = read(sequence(COUNTS[shown], codec=codec))
    assert np.array_equal(stack.counts, COUNTS[:6])
    assert stack.time.values == pytest.approx(np.array([0, 1, 2, 3, 64, 65]) / 30, abs=1e-3)
    assert stack.attrs["frozen_frames"] == 60


def test_frames_that_differ_in_one_pixel_are_not_frozen(read):
    counts = COUNTS[[0, 0, 1]]
    counts[1, 0, 0] += 1
    assert read(sequence(counts)).sizes["time"] == 3


def test_zero_stuck_and_saturated_pixels_and_frames_are_masked(read):
    counts, expected = COUNTS.copy(), np.zeros(COUNTS.shape, bool)
    for where, count in [(np.s_[:, 1, 1], 0), (np.s_[:, 9, 9], 20000), (np.s_[2, :4], 58000), (np.s_[5:7], 65535)]:
        counts[where], expected[where] = count, True
    stack = read(sequence(counts))
    assert np.array_equal(stack.temperature.isnull(), expected)
    assert stack.attrs["dead_pixels"] == 2


def test_a_switch_of_range_is_followed(read):
    hot = [block(counts_of(KELVIN[n] + 600), n, camera=FURNACE_RANGE) for n in range(2)]
    stack = read(*hot, block(COUNTS[2], 2))
    assert stack.temperature.mean(("y", "x")).values == pytest.approx([910, 910, 310], abs=0.05)
    assert stack.planck_r2.dims == ("time",)


def test_keywords_override_what_the_file_stores(read):
    data = block(np.full((4, 4), 19852), emissivity=0.5, humidity=50)
    stack = read(data, emissivity=0.96, distance=1, window_transmission=0.7)
    assert stack.temperature.values == pytest.approx(273.15 + 38.367, abs=1e-3)
    assert (stack.emissivity, stack.humidity) == (0.96, 0.5)


def test_an_impossible_calibration_costs_its_frame_or_can_be_overridden(read):
    with pytest.warns(UserWarning, match="damaged calibration: 2"):
        assert read(BLOCKS[0], block(COUNTS[1], 0.1, b=np.nan), BLOCKS[2]).sizes["time"] == 2
    with pytest.raises(InputError, match="emissivity is 0"):
        read(block(COUNTS[0], emissivity=0))
    assert read(block(COUNTS[0], emissivity=0), emissivity=1).temperature.notnull().all()


@pytest.mark.parametrize(
    ("calibration", "message"),
    [
        ({"emisivity": 1}, "emisivity: no such key"),
        ({"scale": 0.1}, "Leave out scale"),
        ({"frame_rate": 0}, "frame_rate"),
    ],
)
def test_faulty_keywords_are_named(read, calibration, message):
    with pytest.raises(InputError, match=message):
        read(*BLOCKS, **calibration)


@pytest.mark.parametrize(
    "key",
    [np.s_[3], np.s_[::-2], np.s_[[5, 1, 5]], np.s_[:, 2, 3], np.s_[2:4, [1, 7], ::3], np.s_[0:0], np.s_[-1, :, 4]],
)
def test_any_selection_of_the_lazy_frames(read, key):
    assert np.array_equal(read(*BLOCKS).counts[key].values, COUNTS[key])


def test_dask_can_chunk_the_lazy_frames(read):
    mean = read(*BLOCKS).chunk(time=5).temperature.mean().compute(scheduler="synchronous")
    assert mean == pytest.approx(KELVIN.mean(), abs=0.01)
