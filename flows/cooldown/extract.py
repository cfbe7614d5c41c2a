"""From a recording to each rod's temperature over time."""

from pathlib import Path

from ...tasks.cooldown.extract import find_rods, measure_rods, write_series
from ..steps import fan_out, on_cluster, publish, scratch
from ..workflow import workflow


@workflow("cooldown extract")
def extract_rods(stack: Path, out: Path, rods: Path | None = None) -> None:
    """Identify and number the rods, and record each one's mean temperature in each frame (cooldown paper, Section 2).

    `rods` is a table that replaces the finder, such as a corrected rods.csv.
    """
    runs = on_cluster("Finding the rods", find_rods, stack, rods, scratch())
    fan_out("Measuring the rods", measure_rods, runs, stack, scratch())
    publish(on_cluster("Writing the series", write_series, runs, scratch(), out, rods is not None), out)
