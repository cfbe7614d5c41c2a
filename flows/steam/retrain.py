"""A scan and a training in one, for a schedule."""

from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from ...infra.archive import point
from ...infra.report import Report
from ...infra.steam.study import Study
from ...learning.steam.recipes import RecipeName
from ...tasks.steam.train import score_saved
from ..steps import publish
from ..workflow import workflow
from .scan import scan
from .train import train

CASES, ENSEMBLE = "scan.zarr", "ensemble"


@workflow("sg retrain")
def retrain(
    study: Study, out: Path, recipe: RecipeName = "default", steps: PositiveInt | None = None, seed: NonNegativeInt = 0
) -> None:
    """Scan a study, and train an ensemble on it."""
    cases = scan(study, out / CASES)
    ensemble = Report.load(train(cases, out / ENSEMBLE, recipe, steps, seed))
    publish(ensemble.model_copy(update={"sections": ensemble.sections + Report.load(cases).as_sections()}), out)


def promote(candidate: Path, cases: Path, current: Path) -> str:
    """Point `current` at the candidate unless it scores worse, and say which.

    Both sit the same test: the held-out share of the candidate's cases, on which no ensemble ever trains.
    """
    verdict = f"{candidate} is the first ensemble."
    if current.exists():
        new, old = (score_saved(model, cases)["overall"] for model in (candidate, current))
        verdict = f"{candidate} has a mean error of {new:.3g}%, and {current.resolve()} has {old:.3g}%."
        if not new <= old:
            return f"{verdict} The current one stays."
    point(current, candidate)
    return f"{verdict} The new one is now current."
