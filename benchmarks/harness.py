"""A measured figure beside its target, and the cost of a whole command."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

import psutil


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        limits = [
            f"{sign} {limit:g}" for sign, limit in (("≥", self.at_least), ("≤", self.at_most)) if limit is not None
        ]
        verdict = f"target {' and '.join(limits)}: {'met' if self.met else 'MISSED'}" if limits else ""
        value = f"{self.value:,.0f}" if abs(self.value) >= 1000 else f"{self.value:.3g}"
        return f"{self.name:<72} {value:>11} {self.unit:<8} {verdict}".rstrip()


def measure(*arguments: object) -> tuple[float, int]:
    """The wall time of a hotleg command, and the peak memory of it and its children together."""
    command = [sys.executable, "-P", "-m", "hotleg", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    with TemporaryFile() as errors, psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=errors) as process:
        while process.poll() is None:
            with suppress(psutil.Error):  # one ended while it was being measured
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.2)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read().decode()}")
    return time.perf_counter() - start, peak
