"""Names for processes that stay true after they die, when the system reuses their numbers."""

import os
import socket
import threading
import time

import psutil


def identity(pid: int | None = None) -> str:
    process = psutil.Process(pid)
    # Since boot, because the date of a start shifts when the clock is set.
    return f"{socket.gethostname()} {process.pid} {process.create_time() - psutil.boot_time():.2f}"


def is_dead(who: str) -> bool:
    """Whether a process is known to have ended. One on another machine never is."""
    host, pid, _ = who.split()
    if host != socket.gethostname():
        return False
    try:
        return bool(psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE) or identity(int(pid)) != who
    except psutil.NoSuchProcess:
        return True


def exit_with(who: str) -> None:
    """End this process as soon as the other one is dead."""

    def watch() -> None:
        while not is_dead(who):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
