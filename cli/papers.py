"""Commands that run both papers."""

from pathlib import Path
from typing import Annotated

import typer

from .long_commands import Out, long_command

app = typer.Typer()


@app.command()
@long_command
def demo(out: Out) -> Path:
    """Run both pipelines on small inputs, into one report."""
    from ..flows.papers import demo

    return demo(out)


@app.command()
@long_command
def reproduce(
    out: Out, quick: Annotated[bool, typer.Option("--quick", help="Only show that it runs, on token sizes.")] = False
) -> Path:
    """Rebuild both papers' tables and figures, beside their own."""
    from ..flows.papers import reproduce

    return reproduce(out, quick)
