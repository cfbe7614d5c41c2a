"""One step of a flow: a Prefect task whose units of work are plain Dask futures.

A Prefect task for each unit would cost several times as much, and need a route from every node to the server.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker
from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect_dask.task_runners import DaskTaskRunner

from ..errors import ServiceError
from .progress import progress
from .settings import load_settings

Unit = Callable[[], None]


def dispatch(title: str, pending: Sequence[Unit], total: int) -> None:
    """Run what is left of a step's `total` units on the flow's cluster."""

    def run_pending() -> None:
        with progress(title, total=total, done=total - len(pending)) as advance:
            for _ in _completions(title, _client(), pending):
                advance()

    Task(run_pending, name=title, task_run_name=lambda: title, cache_policy=NO_CACHE, persist_result=False)()


def _client() -> Client:
    context = FlowRunContext.get()
    runner = context.task_runner if context else None
    assert isinstance(runner, DaskTaskRunner)
    return runner.client


def _completions(title: str, client: Client, pending: Sequence[Unit]) -> Iterator[None]:
    """Yield as each unit ends. The first failure is raised, so that a failed task fails its flow."""
    ended: SimpleQueue[Future[Any]] = SimpleQueue()
    futures = [client.submit(unit, pure=False) for unit in pending]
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
