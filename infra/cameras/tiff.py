"""TIFF stacks, which hold neither a scale nor a frame rate."""

import json
import logging
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from tifffile import PLANARCONFIG, TiffFile, TiffPage

from ...errors import InputError
from ...physics.arrays import Integers
from .arrays import raw_clip
from .clips import GLIMPSE, Clip, DamagedFrame, Readings, check_readings, check_size, no_temperatures

# What tifffile and its codecs raise on a damaged file.
_DAMAGE = (ValueError, RuntimeError, struct.error, LookupError, TypeError, ArithmeticError, AttributeError)


def open_tiff(path: Path) -> Clip:
    try:
        with _opened(path) as tiff:
            return _clip(path, tiff)
    except InputError:
        raise
    except _DAMAGE:
        raise no_temperatures(path, "it is not an intact TIFF file") from None


def _clip(path: Path, tiff: TiffFile) -> Clip:
    first = tiff.pages.first
    if first.dtype is None or (first.samplesperpixel > 1 and first.planarconfig == PLANARCONFIG.CONTIG):
        raise no_temperatures(path, "it is a colour picture")
    # tifffile saves an array of three or four frames as the planes of one page.
    planes, shape = first.samplesperpixel, (first.imagelength, first.imagewidth)
    check_readings(path, first.dtype)
    check_size(path, planes, shape[0] * planes, shape[1])
    pages, broken = _whole_pages(tiff)
    slots, offsets, glimpses = np.array(pages, dtype=np.int64).reshape(-1, 3).T
    declared = _declared_frames(tiff, shape)
    if len(offsets) * planes < declared and len(tiff.pages) == 1 and first.is_final:
        # The other pages' directories were at the lost end of the file, or, past 4 GB, ImageJ wrote none.
        return raw_clip(path, first.dataoffsets[0], first.dtype.newbyteorder(tiff.byteorder), (declared, *shape))
    frames = len(offsets) * planes
    check_size(path, frames, *shape)
    total = f" of its {declared:,}" if declared > frames else ""
    return Clip(
        frames,
        shape,
        first.dtype,
        read=partial(_read, path, offsets.tolist(), planes),
        slots=(slots[:, None] * planes + np.arange(planes)).ravel(),
        glimpses=partial(list, np.repeat(glimpses, planes).tolist()),
        losses=[f"The file is cut short or damaged: {frames:,}{total} frames are whole."] if broken or total else [],
    )


def _whole_pages(tiff: TiffFile) -> tuple[list[tuple[int, int, int]], bool]:
    """The number, the offset and a glimpse of each whole page like the first, and whether any was lost."""
    first, stream = tiff.pages.first, tiff.filehandle
    pages: list[tuple[int, int, int]] = []
    lost = 0
    for number in range(len(tiff.pages)):
        try:
            page = tiff.pages[number].aspage()
        except _DAMAGE:
            lost += 1
            continue
        if page.is_reduced:  # a thumbnail
            continue
        strips = list(zip(page.dataoffsets, page.databytecounts, strict=False))
        if (page.shape, page.dtype) != (first.shape, first.dtype) or not strips or max(map(sum, strips)) > stream.size:
            lost += 1
            continue
        start, length = strips[len(strips) // 2]
        stream.seek(start + length // 2)
        pages.append((len(pages) + lost, page.offset, crc32(stream.read(min(GLIMPSE, length // 2)))))
    stream.seek(tiff.pages.next_page_offset or 0)
    return pages, lost > 0 or any(stream.read(tiff.tiff.offsetsize))


def _declared_frames(tiff: TiffFile, shape: tuple[int, int]) -> int:
    if tiff.is_imagej:
        return int((tiff.imagej_metadata or {}).get("images", 0))
    if description := tiff.pages.first.shaped_description:
        return int(np.prod(json.loads(description)["shape"]) // np.prod(shape))
    return 0


def _read(path: Path, offsets: list[int], planes: int, numbers: Integers) -> Readings:
    frames: list[Any] = []
    try:
        with _opened(path) as tiff:
            for page, plane in zip(*np.divmod(numbers, planes), strict=True):
                tiff.filehandle.seek(offsets[page])  # straight there: walking the pages would take quadratic time
                picture = TiffPage(tiff, int(page)).asarray(squeeze=False, maxworkers=1)
                frames.append(picture[plane, 0, :, :, 0])
    except _DAMAGE as error:
        raise DamagedFrame(str(error)) from error
    return np.stack(frames)


@contextmanager
def _opened(path: Path) -> Iterator[TiffFile]:
    """Without tifffile's log of faults, which reach the user as losses instead."""
    logger, silence = logging.getLogger("tifffile"), logging.Filter("nothing")
    logger.addFilter(silence)
    try:
        with TiffFile(path) as tiff:
            yield tiff
    finally:
        logger.removeFilter(silence)
