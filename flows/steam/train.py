"""`hotleg sg train`."""

from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from ...infra.steam.models import read_card
from ...infra.steam.train_report import train_report
from ...learning.steam.recipes import MEMBERS, RecipeName
from ...tasks.steam.train import combine, prepare, train_one
from ..steps import fan_out, on_cluster, publish, scratch
from ..workflow import workflow


@workflow("sg train")
def train(
    cases: Path, out: Path, recipe: RecipeName = "default", steps: PositiveInt | None = None, seed: NonNegativeInt = 0
) -> None:
    """Discard what failed, train ten members on masked rows, and score them (steam generator paper, Section 5)."""
    plan = on_cluster("Splitting by case", prepare, cases, recipe, steps, seed, scratch())
    fan_out("Training members", train_one, range(MEMBERS), plan, scratch())
    on_cluster("Scoring and exporting", combine, MEMBERS, plan, scratch(), out)
    publish(train_report(read_card(out)), out)
