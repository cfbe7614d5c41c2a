"""FLIR's FFF block: a directory of records, of which one holds a frame's pixels and one the camera's settings."""

import re
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from zlib import crc32

import imagecodecs
import numpy as np

from ...physics.cooldown.stacks import MAX_PIXELS
from .clips import GLIMPSE, DamagedFrame, Readings

# The version, from 100 to 199, also gives the byte order.
_SIGNATURE = re.compile(rb"FFF\0.{16}(?:(?P<little>[\x64-\xc7]\0\0\0)|\0\0\0[\x64-\xc7])", re.DOTALL)
_SIGNATURE_SIZE, _HEADER_SIZE, _ENTRY_SIZE, _MAX_ENTRIES = 24, 64, 32, 256
_PIXELS, _CAMERA = 0x01, 0x20
_PIXEL_HEADER_SIZE = 32
_BYTE_ORDERS = {b"\2\0": "<", b"\0\2": ">"}  # each record starts with a 2 in its own order
_PNG, _JPEG_LS, _JPEG_END = b"\x89PNG", b"\xff\xd8\xff", b"\xff\xd9"

_CAMERA_FIELDS = {
    "emissivity": (0x20, "f4"),
    "distance": (0x24, "f4"),
    "reflected_temperature": (0x28, "f4"),
    "air_temperature": (0x2C, "f4"),
    "window_temperature": (0x30, "f4"),
    "window_transmission": (0x34, "f4"),
    "humidity": (0x3C, "f4"),
    "planck_r1": (0x58, "f4"),
    "planck_b": (0x5C, "f4"),
    "planck_f": (0x60, "f4"),
    "air_alpha1": (0x70, "f4"),
    "air_alpha2": (0x74, "f4"),
    "air_beta1": (0x78, "f4"),
    "air_beta2": (0x7C, "f4"),
    "air_x": (0x80, "f4"),
    "saturation_temperature": (0xA8, "f4"),
    "planck_o": (0x308, "i4"),
    "planck_r2": (0x30C, "f4"),
    "lowest_reading": (0x310, "u2"),
    "highest_reading": (0x312, "u2"),
    "seconds": (0x384, "u4"),
    "milliseconds": (0x388, "u4"),
}
CAMERA_FIELDS = list(_CAMERA_FIELDS)
_CAMERA_SIZE = 0x38C
_CAMERA_OFFSETS, _CAMERA_FORMATS = zip(*_CAMERA_FIELDS.values(), strict=True)
_CAMERA_LAYOUT = np.dtype({"names": CAMERA_FIELDS, "offsets": _CAMERA_OFFSETS, "formats": _CAMERA_FORMATS})
_CAMERA_LAYOUTS = {"<": _CAMERA_LAYOUT.newbyteorder("<"), ">": _CAMERA_LAYOUT.newbyteorder(">")}


class Pixels(NamedTuple):
    """Where a frame's counts lie."""

    start: int
    length: int
    height: int
    width: int
    order: str


class Block(NamedTuple):
    start: int
    end: int
    pixels: Pixels
    camera: tuple[float, ...]  # in the order of CAMERA_FIELDS
    glimpse: int


def find_block(stream: BinaryIO, start: int, stop: int, size: int) -> Block | None:
    """The first whole block that starts from `start` and before `stop`, in a stream of `size` bytes."""
    return next(filter(None, (_parse(stream, at, size) for at in _signatures(stream, start, stop))), None)


def decode(stream: BinaryIO, pixels: Pixels, out: Readings) -> None:
    """Fill a uint16 frame. The codecs refuse a picture of any other size than `out`'s, before they allocate."""
    payload = read_at(stream, pixels.start, pixels.length)
    try:
        if _is_plain(payload):
            out[:] = np.frombuffer(payload, pixels.order + "u2", out.size).reshape(out.shape)
        elif payload.startswith(_JPEG_LS):
            # With no end marker to stop at, the codec can spin for seconds on a damaged picture.
            imagecodecs.jpegls_decode(payload + _JPEG_END, out=out)
        else:
            imagecodecs.png_decode(payload, out=out)
            # Most cameras write PNG in the wrong byte order. The others' pictures turn to noise when swapped.
            if _roughness(out.byteswap()) <= 16 * _roughness(out):
                out.byteswap(inplace=True)
    except (ValueError, RuntimeError) as error:
        raise DamagedFrame(str(error)) from error


def read_at(stream: BinaryIO, start: int, length: int) -> bytes:
    stream.seek(start)
    return stream.read(length)


def _signatures(stream: BinaryIO, start: int, stop: int) -> Iterator[int]:
    window = 1  # nearly always, the next block starts just here
    while start < stop:
        window = min(window, stop - start)
        for match in _SIGNATURE.finditer(read_at(stream, start, window + _SIGNATURE_SIZE - 1)):
            yield start + match.start()
        start, window = start + window, min(64 * window, 1 << 20)


def _parse(stream: BinaryIO, start: int, size: int) -> Block | None:
    """None unless the block holds a whole frame. No length is used before it is checked against the stream's."""
    records = _directory(stream, start, size)
    pixel_record = next((place for kind, place in records if kind == _PIXELS), None)
    camera_record = next((place for kind, place in records if kind == _CAMERA), None)
    if not pixel_record or not camera_record:
        return None
    pixels, camera = _locate_pixels(stream, pixel_record, size), _read_camera(stream, camera_record, size)
    if not pixels or not camera:
        return None
    glimpse = crc32(read_at(stream, pixels.start + pixels.length // 2, min(GLIMPSE, pixels.length // 4)))
    return Block(start, min(size, max(place.stop for _, place in records)), pixels, camera, glimpse)


def _directory(stream: BinaryIO, start: int, size: int) -> list[tuple[int, range]]:
    header = read_at(stream, start, _HEADER_SIZE)
    if len(header) < _HEADER_SIZE or not (signature := _SIGNATURE.match(header)):
        return []
    order = "<" if signature["little"] else ">"
    offset, count = struct.unpack_from(order + "II", header, 0x18)
    if count > _MAX_ENTRIES or start + offset + count * _ENTRY_SIZE > size:
        return []
    entries = struct.iter_unpack(order + "H10xII12x", read_at(stream, start + offset, count * _ENTRY_SIZE))
    return [(kind, range(start + at, start + at + length)) for kind, at, length in entries if kind]


def _locate_pixels(stream: BinaryIO, record: range, size: int) -> Pixels | None:
    start, stop = record.start + _PIXEL_HEADER_SIZE, min(record.stop, size)
    if start >= stop:
        return None
    header = read_at(stream, record.start, _PIXEL_HEADER_SIZE + len(_PNG))
    if not (order := _BYTE_ORDERS.get(header[:2])):
        return None
    width, height = struct.unpack_from(order + "HH", header, 2)
    pixels = Pixels(start, stop - start, height, width, order)
    if not 0 < width * height <= MAX_PIXELS or pixels.length > 4 * width * height + 4096:
        return None
    if _is_plain(header[_PIXEL_HEADER_SIZE:]):
        return pixels if pixels.length >= 2 * width * height else None
    # A .csq may end on its last picture's end marker, short of the padding that its directory counts.
    return pixels if stop == record.stop or _JPEG_END in read_at(stream, stop - 8, 8) else None


def _read_camera(stream: BinaryIO, record: range, size: int) -> tuple[float, ...] | None:
    if record.stop > size:
        return None
    data = read_at(stream, record.start, min(len(record), _CAMERA_SIZE)).ljust(_CAMERA_SIZE, b"\0")
    order = _BYTE_ORDERS.get(data[:2])
    return tuple(np.frombuffer(data, _CAMERA_LAYOUTS[order]).item()) if order else None


def _is_plain(payload: bytes) -> bool:
    return not payload.startswith((_PNG, _JPEG_LS))


def _roughness(counts: Readings) -> float:
    return float(np.median(np.abs(np.diff(counts.ravel().astype(np.int32), append=0))))
