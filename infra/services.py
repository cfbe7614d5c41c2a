"""What a flow needs around it: a server and a cluster, each started once and stopped afterwards."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from .server import Server, embedded_server, team_server
from .settings import load_settings

_launched: ContextVar[Server | None] = ContextVar("launched", default=None)
_running = ContextVar("running", default=False)


@contextmanager
def launched_server() -> Iterator[Server]:
    """The team's server, or an embedded one that is still starting. Enter it early, and `services` waits less."""
    with ExitStack() as stack:
        server = _launched.get() or team_server(load_settings().server) or stack.enter_context(embedded_server())
        stack.callback(_launched.reset, _launched.set(server))
        yield server


@contextmanager
def services(module: str = "xarray") -> Iterator[None]:
    """Every flow enters this. Enter it around several, and they share one start.

    The workers import `module`, by default the library that every task needs, ahead of their first task.
    """
    if _running.get():
        yield
        return
    with ExitStack() as stack:
        server = stack.enter_context(launched_server())
        server.check()  # before any job is queued
        from .cluster import connected, preloading  # these take seconds to import, which the server spends starting

        client = stack.enter_context(connected(load_settings().cluster))
        with preloading(client, module):
            from .runs import mark_dead_runs

            stack.enter_context(server.in_use())
            mark_dead_runs()
        stack.callback(_running.reset, _running.set(True))
        yield
