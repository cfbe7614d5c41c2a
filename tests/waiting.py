"""Starting real programs, and waiting on them."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

HOTLEG = [sys.executable, "-P", "-m", "hotleg"]


def wait_for(condition, seconds=300, every=0.1):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(every)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, log, environment=None, **options):
    with log.open("ab") as output:
        process = subprocess.Popen(
            [str(word) for word in command], env=environment, stdout=output, stderr=output, **options
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()


def family(process):
    """A process and its descendants."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    return []


def survivors(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if lives(process)]


def addresses(processes):
    """Every address that the processes listen on or are connected to."""
    found = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found |= {end.ip for link in process.net_connections() for end in (link.laddr, link.raddr) if end}
    return found
