"""The steps that a flow is written in. Like `workflow`, they import Prefect and Dask only when there is work to do."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

from slugify import slugify

from ..infra.report import Report
from ..tasks.receipts import read_receipts, run_once
from .workflow import current_run

Answer = TypeVar("Answer")


def fan_out(title: str, task: Callable[..., Answer], items: Iterable[object], *shared: object) -> list[Answer]:
    """Run `task(item, *shared)` for each item on the cluster, except those that an interrupted run finished.

    The answers come back in order, through JSON and the task's return annotation. Put arrays in files.
    """
    return _step(title, task, [(item, *shared) for item in items])


def on_cluster(title: str, task: Callable[..., Answer], *args: object) -> Answer:
    """Like `fan_out`, for one call."""
    return _step(title, task, [args])[0]


def scratch() -> Path:
    """A folder that workers see, that survives a crash, and that is no part of the result."""
    return current_run.get().result.scratch


def publish(report: Report, out: Path) -> None:
    """Write the report's page, and show its contents in the dashboard."""
    from ..infra.artifacts import send_artifacts

    report.save(out)
    send_artifacts(report, current_run.get().result.job.kind)


def _step(title: str, task: Callable[..., Answer], calls: list[tuple[object, ...]]) -> list[Answer]:
    from ..infra.dispatch import dispatch

    run = current_run.get()
    name = slugify(title)
    run.steps[name] += 1
    folder = run.result.scratch / "receipts" / f"{name}-{run.steps[name]}"
    folder.mkdir(parents=True, exist_ok=True)
    receipts = [folder / str(index) for index in range(len(calls))]
    units = [partial(task, *args) for args in calls]
    pending = [partial(run_once, *pair) for pair in zip(receipts, units, strict=True) if not pair[0].exists()]
    if pending:
        dispatch(title, pending, len(units))
    return read_receipts(receipts, task)
