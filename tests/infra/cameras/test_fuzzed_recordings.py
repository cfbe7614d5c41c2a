"""Whatever is done to a file, reading it gives a sound stack or an InputError."""

import io
import warnings

import numpy as np
import pytest
import tifffile
from flir_files import block, radiometric_jpeg, sequence

from hotleg import InputError, read_video
from hotleg.infra.cameras.screening import RecordingWarning

COUNTS = np.random.default_rng(0).integers(17000, 18000, (5, 6, 8), dtype=np.uint16)


def saved(write, **options):
    write(stream := io.BytesIO(), COUNTS, **options)
    return stream.getvalue()


def as_text(header, separator):
    return (
        header + "".join(separator.join(f"{count / 800:.2f}" for count in row) + "\n" for row in COUNTS[0])
    ).encode()


SAMPLES = {
    "plain.seq": sequence(COUNTS),
    "jpeg-ls.csq": sequence(COUNTS, codec="jpeg-ls", header=">"),
    "png.jpg": radiometric_jpeg(block(COUNTS[0], codec="swapped png"), piece=400),
    "optris.csv": as_text("8,6\n", ","),
    "irbis.asc": as_text("[Settings]\nImageWidth=8\nImageHeight=6\nTempUnit=°C\nms=5\n[Data]\n", "\t"),
    "plain.tif": saved(tifffile.imwrite),
    "deflate.tif": saved(tifffile.imwrite, compression="zlib"),
    "frames.npy": saved(np.save),
    "frames.npz": saved(np.savez_compressed),
}


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        filled = np.flatnonzero(np.frombuffer(bytes(data), np.uint8))  # fields matter more than the zeros between
        at, length = int(rng.choice(filled)) if filled.size else 0, int(2 ** rng.integers(0, 8))
        match rng.integers(6):
            case 0 | 1:
                data[at : at + 1] = rng.bytes(1)
            case 2:
                data[at : at + 4] = [b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", bytes(4), b'";,\n'][rng.integers(4)]
            case 3:
                del data[at : at + length]
            case 4:
                data[at:at] = data[rng.integers(len(data) + 1) :][:length]
            case _:
                del data[at:]
    return data


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("rounds", [100, pytest.param(1000, marks=pytest.mark.slow)])
def test_damage_never_gives_a_traceback_or_an_impossible_stack(tmp_path, name, rounds):
    rng, path, opened = np.random.default_rng(rounds), tmp_path / name, 0
    options = {"scale": 0.02, "frame_rate": 1} if name.endswith(("tif", "npy", "npz")) else {}
    for _ in range(rounds):
        path.write_bytes(mutated(SAMPLES[name], rng))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RecordingWarning)
            warnings.simplefilter("error", RuntimeWarning)
            try:
                stack = read_video(path, **options)
            except InputError:
                continue
            kelvin = stack.temperature.values
        opened += 1
        assert (np.isnan(kelvin) | (np.isfinite(kelvin) & (kelvin > 0))).all()
        assert (np.diff(stack.time) > 0).all()
    assert opened or name.endswith("npz")  # whose checksum notices nearly everything
