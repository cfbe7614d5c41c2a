"""`hotleg cooldown place`."""

from pathlib import Path
from typing import Annotated

import typer

from ..long_commands import DayFirst, Out, long_command
from .log_options import Positions, Unit

app = typer.Typer()


@app.command()
@long_command
def place(
    source: Annotated[
        Path, typer.Argument(help="A table of positions, or an example cooldown: a series store or a logger's file.")
    ],
    out: Out,
    sensors: Annotated[int, typer.Option("--sensors", "-k", help="How many sensors to place.")] = 12,
    positions: Positions = None,
    unit: Unit = None,
    day_first: DayFirst = None,
) -> Path:
    """Choose where sensors go, and plot the expected error against their number."""
    from ...infra.sheets import is_quick_to_judge
    from ...learning.cooldown.placement import check_sensor_count
    from ...tasks.cooldown.place import read_assembly

    if is_quick_to_judge(source):
        check_sensor_count(sensors, read_assembly(source, positions, unit, day_first).sizes["rod"])

    from ...flows.cooldown.place import place

    return place(source, out, sensors, positions, unit, day_first)
