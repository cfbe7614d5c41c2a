"""`hotleg sg scan`."""

from functools import reduce
from operator import add
from pathlib import Path

from ...infra.steam.scan_report import scan_report
from ...infra.steam.study import Study
from ...tasks.steam.scan import lay_out_store, solve_chunk
from ..steps import fan_out, on_cluster, publish
from ..workflow import workflow


@workflow("sg scan")
def scan(study: Study, out: Path) -> None:
    """Solve every case of a study into one Zarr store (steam generator paper, Section 5.1)."""
    on_cluster("Laying out the store", lay_out_store, study, out)
    tallies = fan_out("Solving", solve_chunk, study.chunks, study, out)
    publish(scan_report(study, reduce(add, tallies)), out)
