"""Writes FLIR files, field by field and without hotleg's parser."""

import struct

import imagecodecs
import numpy as np

# An SC660's range up to 150 °C.
ROOM_RANGE = {"r1": 21106.77, "r2": 0.012545258, "b": 1501.0, "f": 1.0, "o": -7340, "saturation": 423.15}
FURNACE_RANGE = ROOM_RANGE | {"r2": 0.19, "o": -2000, "saturation": 1400.0}


def counts_of(kelvin, camera=FURNACE_RANGE):
    """What a black body gives, before rounding."""
    return camera["r1"] / (camera["r2"] * (np.exp(camera["b"] / kelvin) - camera["f"])) - camera["o"]


def block(counts, time=0.0, *, camera=ROOM_RANGE, header="<", records="<", codec="plain", **settings):
    """One FFF block. `header` and `records` are byte orders; by default nothing lies between scene and detector."""
    parts = [(0x20, _camera_record(camera | settings, time, records)), (1, _pixel_record(counts, records, codec))]
    directory, offset = b"", 64 + 32 * len(parts)
    for kind, record in parts:
        directory += struct.pack(header + "H10xII12x", kind, offset, len(record))
        offset += len(record)
    opening = b"FFF\0" + b"caf\xfe".ljust(16, b"\0") + struct.pack(header + "III", 100, 64, len(parts))
    return b"".join([opening.ljust(64, b"\0"), directory, *(record for _, record in parts)])


def sequence(frames, rate=30.0, **options):
    return b"".join(block(frame, number / rate, **options) for number, frame in enumerate(frames))


def radiometric_jpeg(fff, piece=1000):
    pieces = [fff[start : start + piece] for start in range(0, len(fff), piece)]
    segments = [b"FLIR\0\1" + bytes([index, len(pieces) - 1]) + data for index, data in enumerate(pieces)]
    picture = imagecodecs.jpeg8_encode(np.zeros((8, 8, 3), np.uint8))
    return picture[:2] + b"".join(b"\xff\xe1" + struct.pack(">H", len(s) + 2) + s for s in segments) + picture[2:]


def _pixel_record(counts, order, codec):
    counts = np.rint(counts).astype(np.uint16) if counts.dtype.kind == "f" else counts.astype(np.uint16)
    encode = {
        "plain": lambda: counts.astype(order + "u2").tobytes(),
        "jpeg-ls": lambda: imagecodecs.jpegls_encode(counts),
        "swapped png": lambda: imagecodecs.png_encode(counts.byteswap()),
        "png": lambda: imagecodecs.png_encode(counts),
    }[codec]
    return struct.pack(order + "HHH26x", 2, *counts.shape[::-1]) + encode()


def _camera_record(settings, time, order):
    get = settings.get
    seconds, milliseconds = divmod(round(1000 * time), 1000)
    record = bytearray(0x470)
    for offset, kind, *values in [
        (0, "H", 2),
        (0x20, "6f", get("emissivity", 1), get("distance", 0), 293.15, 293.15, 293.15, get("window", 1)),
        (0x3C, "f", get("humidity", 0.5)),
        (0x58, "3f", get("r1"), get("b"), get("f")),
        (0x70, "5f", 0.006569, 0.01262, -0.002276, -0.00667, 1.9),
        (0xA8, "f", get("saturation")),
        (0xD4, "8s", b"SC\xfe660"),
        (0x308, "if2H", get("o"), get("r2"), 0, get("highest", 65535)),
        (0x384, "2Ih", 1_700_000_000 + seconds, 0x50000 | milliseconds, get("zone", 0)),
        (0x464, "H", 30),
    ]:
        struct.pack_into(order + kind, record, offset, *values)
    return bytes(record)
