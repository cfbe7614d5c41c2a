"""Commands that run both papers."""

from typing import Annotated

import typer

from .output import Out, show

app = typer.Typer()


@app.command()
def demo(out: Out) -> None:
    """Run both pipelines on small inputs, into one report."""
    from ..flows.papers import demo

    show(demo(out))


@app.command()
def reproduce(
    out: Out, quick: Annotated[bool, typer.Option("--quick", help="Only show that it runs, on token sizes.")] = False
) -> None:
    """Rebuild both papers' tables and figures, beside their own."""
    from ..flows.papers import reproduce

    show(reproduce(out, quick))
