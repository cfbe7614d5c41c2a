"""What a long command says when it ends."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path, typer.Option(help="Where the result goes. It appears only when complete; a rerun resumes.")]


def show(result: Path) -> None:
    """Print a result's conclusion, its key figures, and where to find it."""
    from ..infra.report import Report, page_of

    if page_of(result).exists():
        report = Report.load(result)
        width = max(map(len, report.figures), default=0)
        typer.echo(report.conclusion)
        for label, value in report.figures.items():
            typer.echo(f"  {label:<{width}}  {value}")
        typer.echo(f"Report: {page_of(result)}")
    typer.echo(f"Result: {result}")
