"""`hotleg sg sensitivity`."""

from pathlib import Path

from ...infra.steam.study import Study
from ...tasks.steam.sensitivity import analyse
from ..steps import on_cluster, publish
from ..workflow import workflow


@workflow("sg sensitivity")
def sensitivity(study: Study, out: Path, samples: int = 2**14) -> None:
    """Local sensitivities (steam generator paper, Section 4), and Sobol indices over the study's ranges."""
    publish(on_cluster("Perturbing the inputs", analyse, study, samples, out), out)
