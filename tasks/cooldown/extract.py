"""The units of work that turn a stack of frames into a series of rods."""

from pathlib import Path

import xarray as xr

from ...infra.cameras import read_video
from ...infra.cooldown.rod_report import overlay, rod_report
from ...infra.cooldown.rod_table import read_rods, rod_table
from ...infra.exports import write_table
from ...infra.files import replacing
from ...infra.plots import as_png
from ...infra.report import Report
from ...infra.stores import open_store, write_dataset
from ...physics.cooldown.extraction import assemble, measure
from ...physics.cooldown.stacks import checked_stack, spans
from ...physics.cooldown.survey import survey

SERIES, TABLE, OVERLAY = "series.zarr", "rods.csv", "overlay.png"
PIXELS_PER_TASK = 150_000_000  # about a second of reading
_PLAN = "survey.zarr"


def find_rods(stack: Path, rods: Path | None, work: Path) -> list[tuple[int, int]]:
    """Survey the stack, and return the runs of frames to measure."""
    frames = read_video(stack)
    write_dataset(work / _PLAN, survey(frames, read_rods(rods) if rods else None), kind="survey")
    return spans(checked_stack(frames), PIXELS_PER_TASK)


def measure_rods(span: tuple[int, int], stack: Path, work: Path) -> None:
    measured = measure(read_video(stack), open_store(work / _PLAN).load(), *span)
    write_dataset(_part(work, span), measured, kind="part of a series")


def write_series(runs: list[tuple[int, int]], work: Path, out: Path, given: bool) -> Report:
    """Join the parts into the series, write the table and the overlay beside it, and return the report."""
    plan = open_store(work / _PLAN).load()
    series = assemble(plan, xr.concat([open_store(_part(work, span)).load() for span in runs], "time"))
    write_dataset(out / SERIES, series, kind="series")
    write_table(rod_table(series), out / TABLE)
    picture = as_png(overlay(series, plan))
    with replacing(out / OVERLAY) as temporary:
        temporary.write_bytes(picture)
    return rod_report(series, plan, picture, given=given)


def _part(work: Path, span: tuple[int, int]) -> Path:
    return work / f"frames-{span[0]}.zarr"
