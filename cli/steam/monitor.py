"""The command that watches a plant: monitor."""

from pathlib import Path
from typing import Annotated

import typer

from ..long_commands import DayFirst, Out, long_command

app = typer.Typer()


@app.command()
@long_command
def monitor(
    log: Annotated[Path, typer.Argument(help="A historian's export, as CSV or Excel: times, and a column per tag.")],
    plant: Annotated[Path, typer.Option(help="A TOML file of the design, full-power conditions and instruments.")],
    out: Out,
    day_first: DayFirst = None,
) -> Path:
    """Find the fouling trend, the steam pressure to expect at full power, and faulty instruments."""
    from ...infra.sheets import is_quick_to_judge
    from ...infra.steam.plant import load_plant
    from ...infra.steam.plant_log import read_plant_log

    checked = load_plant(plant)
    if is_quick_to_judge(log):
        read_plant_log(log, checked, day_first)
    from ...flows.steam.monitor import monitor

    return monitor(log, plant, out, day_first)
