"""What orchestration costs, measured here, and a model of a large scan on many workers that is built from it."""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import default_client

from hotleg.flows.steps import fan_out, on_cluster
from hotleg.flows.workflow import workflow
from hotleg.infra.files import checksums, files_in
from hotleg.infra.services import services
from hotleg.infra.steam.study import CHUNK, Study
from hotleg.tasks.steam.scan import lay_out_store, solve_chunk

from .harness import Figure

MODELLED_CASES = 1_000_000_000


def run(scale: float = 1.0) -> Iterator[Figure]:
    start = time.perf_counter()
    with TemporaryDirectory() as folder, services():
        start_up = time.perf_counter() - start
        units, steps = max(100, round(2000 * scale)), max(5, round(20 * scale))
        costs: dict[str, tuple[float, float]] = {}

        @workflow("overheads")
        def overheads(out: Path) -> None:
            fan_out("Warming up", abs, range(20))
            costs["unit"] = _cpu_seconds(lambda: fan_out("Empty units", abs, range(units)), units)
            costs["step"] = _cpu_seconds(lambda: [on_cluster("Empty step", abs, 0) for _ in range(steps)], steps)

        overheads(Path(folder, "overheads"))
        solving, sealing = _chunk_seconds(Path(folder, "scan.zarr"))

    (in_flow, in_worker), (step, _) = costs["unit"], costs["step"]
    yield Figure("Starting the embedded server and the local cluster", start_up, "s")
    yield Figure("CPU for each unit of work, in the flow's process and its scheduler", 1e3 * in_flow, "ms")
    yield Figure("CPU for each unit of work, in the worker", 1e3 * in_worker, "ms")
    yield Figure("CPU for each step, in the flow's process", 1e3 * step, "ms")
    yield Figure("Solving and storing one chunk of a scan", 1e3 * solving, "ms")
    yield Figure("Checksumming that chunk, in the flow's process", 1e3 * sealing, "ms")
    chunks = math.ceil(MODELLED_CASES / CHUNK)
    for workers in (1, 10, 100, 1000):
        computing = math.ceil(chunks / workers) * (solving + in_worker)
        seconds = start_up + max(computing, chunks * in_flow) + chunks * sealing
        yield Figure(f"Model, not measured: a billion cases on {workers} workers", seconds, "s")


def _cpu_seconds(work: Callable[[], object], count: int) -> tuple[float, float]:
    """For each of `count` items: in this process, and in the workers."""

    def used() -> tuple[float, float]:
        return time.process_time(), sum(default_client().run(time.process_time).values())

    before = used()
    work()
    after = used()
    return (after[0] - before[0]) / count, (after[1] - before[1]) / count


def _chunk_seconds(store: Path) -> tuple[float, float]:
    study = Study(cases=9 * CHUNK)
    lay_out_store(study, store)
    solve_chunk(0, study, store)
    start = time.perf_counter()
    for chunk in study.chunks[1:]:
        solve_chunk(chunk, study, store)
    solved = time.perf_counter()
    checksums(files_in(store))
    return (solved - start) / 8, (time.perf_counter() - solved) / 9
