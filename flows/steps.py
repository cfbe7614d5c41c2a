"""The steps that a flow is written in.

A step is one Prefect task, and its units of work are plain Dask futures: a Prefect task costs about a hundred times
as much as a future, and would need a route from every node to the server.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker
from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect_dask.task_runners import DaskTaskRunner
from slugify import slugify

from ..errors import ServiceError
from ..infra.artifacts import send_artifacts
from ..infra.progress import progress
from ..infra.report import Report
from ..infra.settings import load_settings
from ..tasks.receipts import read_receipt, run_once
from .workflow import current_run

Answer = TypeVar("Answer")


def fan_out(title: str, task: Callable[..., Answer], items: Iterable[object], *shared: object) -> list[Answer]:
    """Run `task(item, *shared)` for each item on the cluster, except those that an interrupted run finished.

    The answers come back in order and through JSON, so keep them small, and put arrays in files.
    """
    return _step(title, [partial(task, item, *shared) for item in items])


def on_cluster(title: str, task: Callable[..., Answer], *args: object) -> Answer:
    """Like `fan_out`, for one call."""
    return _step(title, [partial(task, *args)])[0]


def scratch() -> Path:
    """A folder that workers see, that survives a crash, and that is no part of the result."""
    return current_run.get().result.scratch


def publish(report: Report, out: Path) -> None:
    """Write the report's page, and show its contents in the dashboard."""
    report.save(out)
    send_artifacts(report, current_run.get().result.job.kind)


def _step(title: str, units: list[partial[Answer]]) -> list[Answer]:
    run = current_run.get()
    name = slugify(title)
    run.steps[name] += 1
    folder = run.result.scratch / "receipts" / f"{name}-{run.steps[name]}"
    folder.mkdir(parents=True, exist_ok=True)
    receipts = [folder / str(index) for index in range(len(units))]
    pending = [(receipt, unit) for receipt, unit in zip(receipts, units, strict=True) if not receipt.exists()]

    def run_pending() -> None:
        with progress(title, total=len(units), done=len(units) - len(pending)) as advance:
            for _ in _completions(title, _client(), pending):
                advance()

    if pending:
        Task(run_pending, name=title, task_run_name=lambda: title, cache_policy=NO_CACHE, persist_result=False)()
    return [read_receipt(receipt) for receipt in receipts]


def _client() -> Client:
    context = FlowRunContext.get()
    runner = context.task_runner if context else None
    assert isinstance(runner, DaskTaskRunner)
    return runner.client


def _completions(title: str, client: Client, pending: list[tuple[Path, partial[Answer]]]) -> Iterator[None]:
    """Yield as each unit ends. The first failure is raised, so that a failed task fails its flow."""
    ended: SimpleQueue[Future[Any]] = SimpleQueue()
    futures = [client.submit(run_once, *unit, key=None, pure=False) for unit in pending]
    for future in futures:
        future.add_done_callback(ended.put)
    try:
        for _ in futures:
            _next_ended(title, client, ended).result()
            yield
    except KilledWorker:
        raise ServiceError(f"{title}: a task killed its worker each time. Give the workers more memory.") from None
    except CancelledError:
        raise ServiceError(f"{title}: the Dask scheduler went away. The same command resumes.") from None
    finally:
        for future in futures:
            future.release()


def _next_ended(title: str, client: Client, ended: "SimpleQueue[Future[Any]]") -> "Future[Any]":
    staffed = time.monotonic()
    while True:
        try:
            return ended.get(timeout=2)
        except Empty:
            if client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > 60 * (minutes := load_settings().cluster.wait_minutes):
                raise ServiceError(
                    f"{title}: no worker joined in {minutes:g} minutes. If jobs are still queued, raise "
                    "cluster.wait_minutes; if they ran, check cluster.interface and their logs. "
                    "The same command resumes."
                ) from None
