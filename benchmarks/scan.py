"""`hotleg sg scan` from 2 to 20 million cases: its memory, and its speed against the peer on every core.

`--scale 5` ends at 100 million, which needs 9 GB in the temporary folder.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from dask.system import CPU_COUNT

from .harness import Figure
from .solver import peer_seconds_per_case, table_2_cases


def run(scale: float = 1.0) -> Iterator[Figure]:
    few, many = int(2e6 * scale), int(2e7 * scale)
    scan(1000)  # compiles the solver, and makes the server's database
    (few_seconds, few_bytes), (many_seconds, many_bytes) = scan(few), scan(many)
    added = (many_seconds - few_seconds) / (many - few)
    peer = peer_seconds_per_case(table_2_cases(20_000)) / CPU_COUNT
    yield Figure(f"{few:,} cases, the whole command", few_seconds, "s")
    yield Figure(f"{many:,} cases, the whole command", many_seconds, "s")
    yield Figure(f"Each added case, solved and stored on {CPU_COUNT} cores", 1e6 * added, "µs")
    yield Figure("Added cases, against the peer only solving on every core", peer / added, "×", at_least=20)
    yield Figure(f"Peak memory of all processes at {many:,} cases", many_bytes / 1e6, "MB")
    yield Figure(f"Its growth from {few:,} cases", 100 * (many_bytes / few_bytes - 1), "%", at_most=30)


def scan(cases: int) -> tuple[float, int]:
    with TemporaryDirectory() as folder:
        return measure("sg", "scan", "--cases", cases, "--out", Path(folder) / "scan.zarr")


def measure(*arguments: object) -> tuple[float, int]:
    """The wall time of a hotleg command, and the peak memory of it and its children together."""
    command = [sys.executable, "-c", "from hotleg.cli import main; main()", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):  # one ended while it was being measured
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak
