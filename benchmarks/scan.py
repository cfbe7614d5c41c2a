"""`hotleg sg scan` from 2 to 20 million cases: its memory, and its speed against the peer on every core.

`--scale 5` ends at 100 million, which needs 9 GB in the temporary folder.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from dask.system import CPU_COUNT

from .harness import Figure, measure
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
