"""One progress bar, on the terminal and in the dashboard."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast
from uuid import UUID

from prefect.artifacts import create_progress_artifact, update_progress_artifact
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

UPDATE_SECONDS = 2.0  # each update of the dashboard is a request


@contextmanager
def progress(title: str, total: int, done: int) -> Iterator[Callable[[], None]]:
    """Yield the function to call after each finished item."""
    columns = TextColumn("{task.description:<34}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    artifact = cast("UUID", create_progress_artifact(100 * done / total, description=title)) if total > 1 else None
    updated = time.monotonic()

    def advance() -> None:
        nonlocal done, updated
        done += 1
        bar.advance(row)
        if artifact and (done == total or time.monotonic() - updated > UPDATE_SECONDS):
            update_progress_artifact(artifact, 100 * done / total)
            updated = time.monotonic()

    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4, redirect_stdout=False) as bar:
        row = bar.add_task(title, total=total, completed=done)
        yield advance
