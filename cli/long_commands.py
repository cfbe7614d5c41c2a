"""What the commands that run a flow share: their --out, an early start for the server, and their last words."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

Out = Annotated[Path, typer.Option(help="Where the result goes. It appears only when complete; a rerun resumes.")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2026.")
]


def long_command(run_flow: Callable[..., Path]) -> Callable[..., None]:
    """The server starts while `run_flow` imports its libraries and checks its inputs, so a slip waits for neither."""

    @wraps(run_flow)
    def command(*, out: Path, **arguments: Any) -> None:
        from ..infra.services import launched_server

        with nullcontext() if out.exists() else launched_server():
            _show(run_flow(out=out, **arguments))

    return command


def _show(result: Path) -> None:
    """Print a result's conclusion, its key figures, and where to find it."""
    from ..infra.report import Report, page_of

    report = Report.load(result)
    width = max(map(len, report.figures), default=0)
    typer.echo(report.conclusion)
    for label, value in report.figures.items():
        typer.echo(f"  {label:<{width}}  {value}")
    typer.echo(f"Report: {page_of(result)}\nResult: {result}")
