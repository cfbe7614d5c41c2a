"""Fouling from a plant's own instruments."""

from pathlib import Path

from ...tasks.steam.monitor import reconcile_chunk, split_log, summarise
from ..steps import fan_out, on_cluster, publish, scratch
from ..workflow import workflow


@workflow("sg monitor")
def monitor(log: Path, plant: Path, out: Path, day_first: bool | None = None) -> None:
    """Reconcile each row of a historian's export, then report the fouling trend and the full-power steam pressure."""
    split = on_cluster("Reading the log", split_log, log, plant, day_first, scratch())
    fan_out("Reconciling", reconcile_chunk, range(split.chunks), plant, scratch())
    publish(on_cluster("Fitting the trend", summarise, split, plant, scratch(), out), out)
