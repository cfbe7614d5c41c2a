"""The one way in which hotleg compiles a function with Numba."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: object) -> Callable[[Function], Function]:
    """Like `numba.njit`, with IEEE division, no GIL, and a disk cache that cannot go stale.

    Numba misses a change to a callee in another file, so the cache is tied to the function's whole folder.
    """

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        users_choice = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent, users_choice)
        try:
            with suppress(RuntimeError):  # nowhere is writable: compile in each process instead
                dispatcher.enable_caching()
        finally:
            numba.config.CACHE_DIR = users_choice
        return cast("Function", dispatcher)

    return decorate


@cache
def _cache_folder(sources: Path, users_choice: str) -> str:
    last_change = max((file.stat().st_mtime_ns for file in sources.glob("*.py")), default=0)
    return str(Path(users_choice or sources / "__pycache__") / f"numba-{last_change}")
