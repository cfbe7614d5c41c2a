"""The cooldown paper's results, rerun on simulated recordings: its own are not public."""

from itertools import product
from pathlib import Path

from ...infra.cooldown.paper_report import SEVEN, SIXTY_EIGHT
from ...tasks.cooldown import reproduce as tasks
from ..steps import fan_out, on_cluster, publish, scratch
from ..workflow import workflow

REPEATS = 12


@workflow("cooldown reproduce")
def reproduce(out: Path, quick: bool = False) -> None:
    """Rerun both rigs with Table 2's parameters, and draw Figures 2 and 4 to 10. `quick` runs each rig once."""
    experiments = list(product((SIXTY_EIGHT, SEVEN), range(1 if quick else REPEATS)))
    fan_out("Filming and predicting", tasks.rerun, experiments, scratch())
    publish(on_cluster("Reporting", tasks.describe, experiments, scratch()), out)
