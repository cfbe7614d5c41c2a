"""FLIR files: .seq and .csq are FFF blocks end to end, and .fff and a radiometric JPEG hold one."""

import os
from collections import Counter
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...errors import InputError
from ...physics.arrays import Array, Integers
from .clips import Clip, Readings, no_temperatures
from .fff import CAMERA_FIELDS, Block, Pixels, decode, find_block, read_at

_LONGEST_TRAILER = 1 << 22  # bytes of other records after a frame's pixels
_START_OF_IMAGE, _APP1, _START_OF_SCAN = b"\xff\xd8", b"\xff\xe1", b"\xff\xda"


def open_sequence(path: Path) -> Clip:
    return _clip(path, partial(_whole_file, path))


def open_jpeg(path: Path) -> Clip:
    return _clip(path, partial(_embedded_block, path))


def _clip(path: Path, opener: Callable[[], BinaryIO]) -> Clip:
    with opener() as stream:
        size = stream.seek(0, os.SEEK_END)
        blocks = _whole_blocks(stream, size)
        if not blocks:
            raise InputError(
                f"{path} holds no whole FLIR frame. It is cut short, damaged, or of another make: "
                "copy it again, or export its frames as text or TIFF."
            )
        shape = Counter((block.pixels.height, block.pixels.width) for block in blocks).most_common(1)[0][0]
        blocks = [block for block in blocks if (block.pixels.height, block.pixels.width) == shape]
        losses = _losses(stream, blocks, size)
    camera = dict(zip(CAMERA_FIELDS, np.array([block.camera for block in blocks]).T, strict=True))
    seconds, milliseconds = camera.pop("seconds"), camera.pop("milliseconds") % (1 << 16)
    return Clip(
        frames=len(blocks),
        shape=shape,
        dtype=np.dtype(np.uint16),
        read=partial(_read, opener, [block.pixels for block in blocks]),
        glimpses=partial(list, [block.glimpse for block in blocks]),
        time=seconds + milliseconds / 1000,
        settings=_settings(camera),
        losses=losses,
    )


def _whole_blocks(stream: BinaryIO, size: int) -> list[Block]:
    """A block's own lengths are not taken on trust: one that was cut, or is wrong, has the next block inside it."""
    blocks = []
    block = find_block(stream, 0, size, size)
    while block:
        following = find_block(stream, block.end, size, size)
        pixels_end = block.pixels.start + block.pixels.length
        leads_on = _is_padding(stream, block.end, following.start if following else size)
        suspect = pixels_end if leads_on else block.start + 1
        hidden = find_block(stream, suspect, min(block.end, pixels_end + _LONGEST_TRAILER), size)
        if not hidden:
            blocks.append(block)
        elif hidden.start >= pixels_end:
            blocks.append(block._replace(end=hidden.start))
        block = hidden or following
    return blocks


def _is_padding(stream: BinaryIO, start: int, stop: int) -> bool:
    return len(set(read_at(stream, start, min(stop - start, 4096)))) <= 1


def _losses(stream: BinaryIO, blocks: list[Block], size: int) -> list[str]:
    """The stretches between blocks that began as a frame, or are long enough to have been one."""
    shortest = min(block.end - block.start for block in blocks)
    gaps = zip([0] + [block.end for block in blocks], [block.start for block in blocks] + [size], strict=True)
    losses = []
    for before, (start, stop) in enumerate(gaps):
        if stop > start and (stop - start > shortest / 2 or b"FFF\0".startswith(read_at(stream, start, 4))):
            fault = "The file is cut short" if stop == size else "The file is damaged"
            losses.append(
                f"{fault} after {before:,} whole frames: {stop - start:,} bytes from byte {start:,} were lost, "
                f"about {max(1, round((stop - start) / shortest)):,} frame(s)."
            )
    return losses


def _settings(camera: dict[str, Array]) -> dict[str, Array]:
    """Some cameras give humidity in percent, and leave a limit that they do not know at zero."""
    humidity, highest, saturation = camera["humidity"], camera["highest_reading"], camera["saturation_temperature"]
    return camera | {
        "humidity": np.where(humidity > 2, humidity / 100, humidity),
        "highest_reading": np.where(highest > 0, highest, 65535),
        "saturation_temperature": np.where(saturation > 0, saturation, np.inf),
    }


def _read(opener: Callable[[], BinaryIO], places: list[Pixels], numbers: Integers) -> Readings:
    counts = np.empty((len(numbers), places[0].height, places[0].width), np.uint16)
    with opener() as stream:
        for number, frame in zip(numbers, counts, strict=True):
            decode(stream, places[number], frame)
    return counts


def _whole_file(path: Path) -> BinaryIO:
    return path.open("rb")


def _embedded_block(path: Path) -> BinaryIO:
    """The block that a radiometric JPEG spreads over its numbered APP1 segments."""
    pieces = {}
    with path.open("rb") as stream:
        if stream.read(2) != _START_OF_IMAGE:
            raise no_temperatures(path, "it is not a JPEG file")
        while len(head := stream.read(4)) == 4 and head[0] == 0xFF and head[:2] != _START_OF_SCAN:
            segment = stream.read(max(0, int.from_bytes(head[2:], "big") - 2))
            if head[:2] == _APP1 and segment.startswith(b"FLIR\0"):
                pieces[segment[6:7]] = segment[8:]
    if not pieces:
        raise no_temperatures(path, "it is an ordinary JPEG, with only colours")
    return BytesIO(b"".join(piece for _, piece in sorted(pieces.items())))
