"""`hotleg sg sensitivity`."""

from pathlib import Path

from ...infra.exports import write_table
from ...infra.steam.sensitivity_report import sensitivity_report, sobol_table
from ...infra.steam.study import Study
from ...infra.stores import open_store
from ...tasks.steam.sensitivity import analyse
from ..steps import on_cluster, publish
from ..workflow import workflow


@workflow("sg sensitivity")
def sensitivity(study: Study, out: Path, samples: int = 2**14) -> None:
    """Local sensitivities (steam generator paper, Section 4), and Sobol indices over the study's ranges."""
    on_cluster("Perturbing the inputs", analyse, study, samples, out / "sensitivity.zarr")
    found = open_store(out / "sensitivity.zarr").load()
    write_table(found["local"].to_dataframe("sensitivity").reset_index(), out / "local.csv")
    write_table(sobol_table(found).reset_index(), out / "sobol.csv")
    publish(sensitivity_report(study, found), out)
