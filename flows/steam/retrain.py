"""A scan and a training in one, for a schedule."""

from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from ...infra.report import Report
from ...infra.steam.study import Study
from ...learning.steam.recipes import RecipeName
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
