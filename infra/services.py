"""What a flow needs around it: a server and a cluster, each started once and stopped afterwards."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from .server import embedded_server, team_server
from .settings import load_settings

_running = ContextVar("running", default=False)


@contextmanager
def services(module: str | None = None) -> Iterator[None]:
    """Every flow enters this. Enter it around several, and they share one start.

    The workers import `module` while the server starts.
    """
    if _running.get():
        yield
        return
    settings = load_settings()
    with ExitStack() as stack:
        if server := team_server(settings.server):
            server.wait()  # before any job is queued
        else:
            server = stack.enter_context(embedded_server())
        from .cluster import connected, preload  # these take seconds to import, which the server spends starting

        client = stack.enter_context(connected(settings.cluster))
        if module:
            preload(client, module)
        from .runs import mark_dead_runs

        stack.enter_context(server.in_use())
        mark_dead_runs()
        stack.callback(_running.reset, _running.set(True))
        yield
