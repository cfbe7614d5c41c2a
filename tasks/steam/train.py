"""Units of work of a training. They hand each other arrays through a folder."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from ...infra.steam.models import Card, Origin, load_ensemble, read_arrays, save_ensemble, write_arrays
from ...infra.steam.training_cases import read_training_cases
from ...learning.steam.ensemble import Domain, Ensemble
from ...learning.steam.masking import Split, split_by_case
from ...learning.steam.recipes import RECIPES, Recipe, RecipeName
from ...learning.steam.scoring import Score, calibrate, score
from ...learning.steam.surrogate import Scope

_SPLIT = "split.safetensors"


class Plan(BaseModel):
    """What every member of one ensemble shares."""

    recipe_name: RecipeName
    recipe: Recipe
    seed: int
    origin: Origin
    scope: Scope


def prepare(source: Path, recipe_name: RecipeName, steps: int | None, seed: int, work: Path) -> Plan:
    """Discard the cases that failed, set some aside, and size the effort to the rest."""
    cases = read_training_cases(source)
    scope, recipe = Scope.of(cases.values, cases.boiling), RECIPES[recipe_name]
    split = split_by_case(cases.table(scope.syllabus.columns), most_to_train=recipe.cases)
    write_arrays(work / _SPLIT, asdict(split))
    recipe = recipe.with_steps(steps) if steps else recipe.for_cases(len(split.train))
    return Plan(recipe_name=recipe_name, recipe=recipe, seed=seed, origin=cases.origin, scope=scope)


def train_one(member: int, plan: Plan, work: Path) -> None:
    from ...learning.steam.training import draw_masked, train_member  # only a worker that trains needs PyTorch

    cases, syllabus = read_arrays(work / _SPLIT)["train"], plan.scope.syllabus
    soft = syllabus.soft & (not plan.recipe.follows_paper)  # the paper draws every triple alike
    encoding, draw = syllabus.encoding(plan.recipe, cases), partial(draw_masked, cases, soft)
    layers = train_member(plan.recipe, encoding, syllabus.masks, draw, seed=(plan.seed, member))
    write_arrays(_member_file(work, member), {f"{depth:02}": layer for depth, layer in enumerate(layers)})


def combine(members: int, plan: Plan, work: Path, out: Path) -> None:
    """Join the members, size their spread on one held-out share of the cases, and score them on another."""
    split, syllabus = Split(**read_arrays(work / _SPLIT)), plan.scope.syllabus
    encoding = syllabus.encoding(plan.recipe, split.train)
    files = [read_arrays(_member_file(work, member)) for member in range(members)]
    layers = [[arrays[depth] for depth in sorted(arrays)] for arrays in files]
    domain = Domain.fit(split.train, syllabus.masks, syllabus.soft, encoding)
    ensemble = calibrate(Ensemble.of(layers, encoding, domain), split.calibration)
    card = Card(**dict(plan), members=members, training_cases=len(split.train), score=score(ensemble, split.test))
    save_ensemble(out, ensemble, card)


def score_saved(model: Path, source: Path) -> Score:
    """Score a saved ensemble on the held-out cases of a scan or table, on which no ensemble ever trains."""
    surrogate, cases = load_ensemble(model), read_training_cases(source)
    held_out = split_by_case(cases.table(surrogate.scope.syllabus.columns)).test
    return score(surrogate.ensemble, held_out)


def _member_file(work: Path, member: int) -> Path:
    return work / f"member-{member}.safetensors"
