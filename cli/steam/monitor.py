"""The command that watches a plant: monitor."""

from pathlib import Path
from typing import Annotated

import typer

from ..output import Out, show

app = typer.Typer()

_QUICKLY_READ = 5 << 20  # bytes: a fault in such a log shows sooner than the server starts


@app.command()
def monitor(
    log: Annotated[Path, typer.Argument(help="A historian's export, as CSV or Excel: times, and a column per tag.")],
    plant: Annotated[Path, typer.Option(help="A TOML file of the design, full-power conditions and instruments.")],
    out: Out,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="For dates such as 01/02/2026.")
    ] = None,
) -> None:
    """Find the fouling trend, the steam pressure to expect at full power, and faulty instruments."""
    from ...infra.steam.plant import load_plant
    from ...infra.steam.plant_log import read_plant_log

    checked = load_plant(plant)
    if not log.is_file() or log.stat().st_size < _QUICKLY_READ:
        read_plant_log(log, checked, day_first)
    from ...flows.steam.monitor import monitor

    show(monitor(log, plant, out, day_first))
