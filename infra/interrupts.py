"""Keeping Ctrl-C from what cannot stop halfway."""

import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import resource_tracker
from typing import TypeVar

Started = TypeVar("Started")


def deaf_to_ctrl_c(start: Callable[[], Started]) -> Started:
    """Let `start` finish before a Ctrl-C is raised. The threads and processes that it starts never hear one."""
    with ThreadPoolExecutor(1, initializer=_block_ctrl_c) as thread:
        return thread.submit(start).result()


def _block_ctrl_c() -> None:
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # else the first new process starts it, which lifts the block
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
