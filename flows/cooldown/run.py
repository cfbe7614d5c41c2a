"""The cooldown paper from end to end: from the camera's file to the report."""

from pathlib import Path

from ...infra.cameras.options import AS_STORED, Overrides
from ...infra.cameras.video import stored_stack
from ...tasks.cooldown.extract import SERIES
from ...tasks.cooldown.run import can_predict, joined_report
from ..steps import publish
from ..workflow import workflow
from .extract import extract_rods
from .ingest import ingest
from .predict import predict


@workflow("cooldown run")
def run(
    recording: Path, out: Path, calibration: Overrides = AS_STORED, rods: Path | None = None, seed: int = 0
) -> None:
    """Turn counts into temperatures, measure each rod, and predict half of the rods from the others."""
    ingesting = stored_stack(recording, calibration) is None
    stack = ingest(recording, out / "stack.zarr", calibration) if ingesting else recording
    measured = extract_rods(stack, out / "rods", rods)
    series = measured / SERIES
    prediction = predict(series, out / "prediction", seed=seed) if can_predict(series) else None
    publish(joined_report(recording.name, stack, ingesting, measured, prediction), out)
