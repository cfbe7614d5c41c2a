"""From some measured temperatures to all of them, with the evidence for how far to trust the result."""

from itertools import product
from pathlib import Path

from ...learning.cooldown.scoring import SVR, TUNED_SVR, methods
from ...learning.cooldown.svr import SIXTY_EIGHT_RODS
from ...learning.cooldown.svr_tuning import best_of, candidate_kernels
from ...tasks.cooldown import predict as tasks
from ..steps import fan_out, on_cluster, publish, scratch
from ..workflow import workflow


@workflow("cooldown predict")
def predict(
    series: Path,
    out: Path,
    positions: Path | None = None,
    unit: str | None = None,
    day_first: bool | None = None,
    causal: bool = False,
    tune_svr: bool = False,
    seed: int = 0,
) -> None:
    """Predict every unmeasured temperature, then hide sensors to score that method, the SVR and two baselines."""
    work = scratch()
    on_cluster("Reading", tasks.gather_readings, series, positions, unit, day_first, work)
    on_cluster("Predicting", tasks.fill_in, causal, work, out)
    folds = on_cluster("Holding sensors out", tasks.hold_out, seed, work, out)

    svrs = {SVR: SIXTY_EIGHT_RODS}
    if tune_svr:
        _, svrs[TUNED_SVR] = best_of(fan_out("Tuning the SVR", tasks.try_kernel, candidate_kernels(), work))
        on_cluster("Predicting by the SVR", tasks.fill_in_by_svr, svrs[TUNED_SVR], work, out)

    rounds = list(product(methods(svrs), range(folds)))
    outcomes = dict(zip(rounds, fan_out("Scoring", tasks.try_method, rounds, svrs, causal, work), strict=True))
    publish(on_cluster("Reporting", tasks.describe, outcomes, svrs, causal, work, out), out)
