"""The steam generator half of `hotleg reproduce`."""

from pathlib import Path

from ...infra.steam.paper_report import paper_report
from ...learning.steam.experiments import all_experiments
from ...tasks.steam.reproduce import check_model, run_experiment
from ..steps import fan_out, on_cluster, publish
from ..workflow import workflow


@workflow("sg reproduce")
def reproduce(out: Path, quick: bool = False) -> None:
    """The steam generator paper's tables and figures, each beside the paper's own numbers."""
    check = on_cluster("Solving Table 1 and the grids", check_model)
    experiments = all_experiments()
    outcomes = fan_out("Training", run_experiment, experiments, quick)
    publish(paper_report(check, dict(zip(experiments, outcomes, strict=True)), quick), out)
