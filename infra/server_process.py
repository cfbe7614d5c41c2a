"""The real Prefect server, in this process. As a program, it is the embedded one: it ends when its parent does."""

import gc
import os
import socket
import sys
import threading
from collections.abc import Callable


def run_server(listener: socket.socket, companion: Callable[[], None], *, embedded: bool) -> None:
    """Serve until `companion` raises SystemExit or a signal arrives. Prefect's settings must be in the environment."""
    gc.disable()  # building the app makes millions of objects and no garbage
    import uvicorn
    from prefect.server.api.server import create_app

    from .database import prepare_sqlite

    prepare_sqlite(embedded=embedded)
    app = create_app(ephemeral=embedded)
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2))

    def accompany() -> None:
        try:
            companion()
        except SystemExit:
            server.should_exit = True

    threading.Thread(target=accompany, daemon=True).start()
    server.run([listener])


def _run_embedded(host: str) -> None:
    """The parent waits for the port, so nothing slow is imported before it is printed."""
    listener = socket.create_server((host, 0))
    port = listener.getsockname()[1]
    os.environ["PREFECT_API_URL"] = f"http://{host}:{port}/api"
    print(port, flush=True)
    serving, orphaned = threading.Event(), threading.Event()

    def watch_parent() -> None:
        sys.stdin.read()  # the pipe closes however the parent ends
        orphaned.set()
        if serving.is_set():
            threading.Event().wait(4)
        os._exit(0)

    def record_death() -> None:
        from .runs import mark_dead_runs

        serving.set()
        orphaned.wait()
        mark_dead_runs()
        raise SystemExit

    threading.Thread(target=watch_parent, daemon=True).start()
    run_server(listener, record_death, embedded=True)
    os._exit(0)  # the database is closed, and the parent is waiting while Python frees a million objects


if __name__ == "__main__":
    _run_embedded(sys.argv[1])
