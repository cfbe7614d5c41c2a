"""`hotleg cooldown extract`."""

from pathlib import Path
from typing import Annotated

import typer

from ..long_commands import Out, long_command

app = typer.Typer()


@app.command()
@long_command
def extract(
    stack: Annotated[Path, typer.Argument(help="A Zarr stack, or a recording that holds its own scale and times.")],
    out: Out,
    rods: Annotated[Path | None, typer.Option(help="A corrected rods.csv, used instead of the finder.")] = None,
) -> Path:
    """Find the rods in a recording, and measure their temperatures in every frame."""
    from ...flows.cooldown.extract import extract_rods
    from ...infra.cameras import read_video
    from ...infra.cooldown.rod_table import read_rods

    if not out.exists():  # a finished run need not open it at all
        read_video(stack)
    if rods:
        read_rods(rods)
    return extract_rods(stack, out, rods)
