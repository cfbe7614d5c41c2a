"""From what a camera wrote to a chunked, compressed stack."""

from pathlib import Path

from ...infra.cameras.options import AS_STORED, Overrides
from ...tasks.cooldown.ingest import convert, describe, lay_out
from ..steps import fan_out, on_cluster, publish
from ..workflow import workflow


@workflow("cooldown ingest")
def ingest(recording: Path, out: Path, calibration: Overrides = AS_STORED) -> None:
    """Store a recording's raw counts, its calibration and its temperatures, with faulty pixels masked and counted."""
    runs = on_cluster("Indexing the recording", lay_out, recording, calibration, out)
    tallies = fan_out("Converting frames", convert, runs, recording, calibration, out)
    publish(on_cluster("Reporting", describe, tallies, out), out)
