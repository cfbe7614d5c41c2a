"""The units of work that turn a recording into a stored stack."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import xarray as xr

from ...infra.cameras.clips import Readings
from ...infra.cameras.labelled import STACK
from ...infra.cameras.options import Overrides
from ...infra.cameras.video import Video
from ...infra.cooldown.recording_report import recording_report
from ...infra.cooldown.stacks import chunk_frames, create_stack
from ...infra.report import Report
from ...infra.stores import open_store, write_region
from ...physics.arrays import Array

Tally = dict[str, list[float]]  # for each frame

TALLY_UNITS = {"saturated_pixels": "1", "masked_pixels": "1", "hottest": "K", "median": "K"}


def lay_out(recording: Path, overrides: Overrides, store: Path) -> list[tuple[int, int]]:
    """Index and screen the recording, declare the stack, and return the runs of frames to convert."""
    stack = _video(recording, overrides, store).stack()
    blank = np.zeros(stack.sizes["time"])
    return create_stack(
        store, stack.assign({name: ("time", blank, {"units": unit}) for name, unit in TALLY_UNITS.items()})
    )


def convert(span: tuple[int, int], recording: Path, overrides: Overrides, store: Path) -> Tally:
    """Store a run of frames, raw and as temperatures, one chunk at a time, and count what was masked."""
    video = _video(recording, overrides, store)
    step = chunk_frames(*video.clip.shape)
    rows: list[list[float]] = []
    for start in range(*span, step):
        positions = np.arange(start, min(start + step, span[1]))
        readings = video.readings(positions)
        temperature = video.develop(readings, positions)
        frames = {"temperature": temperature} | ({video.raw_name: readings} if video.raw_name else {})
        chunk = xr.Dataset({name: (("time", "y", "x"), values) for name, values in frames.items()})
        write_region(store, chunk, "time", start)
        ceilings = [video.calibrations[position].ceiling for position in positions]
        rows += map(_tally, readings, temperature, ceilings)
    return dict(zip(TALLY_UNITS, np.array(rows).T.tolist(), strict=True))


def describe(tallies: list[Tally], store: Path) -> Report:
    """Store the tallies, and return the report."""
    joined = {name: ("time", np.concatenate([tally[name] for tally in tallies])) for name in TALLY_UNITS}
    write_region(store, xr.Dataset(joined), "time", 0)
    return recording_report(open_store(store, STACK))


def _tally(reading: Readings, frame: Array, ceiling: float) -> list[float]:
    """One frame's entries, in the order of TALLY_UNITS. A sample of its pixels is enough for the median."""
    masked = np.isnan(frame)
    sample = frame[::7, ::7][~masked[::7, ::7]]
    counts = np.count_nonzero(reading >= ceiling), np.count_nonzero(masked)
    levels = np.fmax.reduce(frame, axis=None), np.median(sample) if sample.size else np.nan
    return [float(value) for value in (*counts, *levels)]


@lru_cache(maxsize=1)
def _video(recording: Path, overrides: Overrides, store: Path) -> Video:
    """Each worker indexes a recording once. The unfinished store's path changes with the recording's contents."""
    return Video.open(recording, overrides)
