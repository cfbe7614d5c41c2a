"""Units of work of the steam generator paper's reproduction."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ...infra.steam.paper_report import ModelCheck
from ...infra.steam.study import Study
from ...learning.steam import published
from ...learning.steam.encoding import ZeroMasking
from ...learning.steam.ensemble import Domain, Ensemble, screened_mean
from ...learning.steam.experiments import GRIDS, Experiment, Grid, Outcome
from ...learning.steam.masking import Rows
from ...learning.steam.recipes import MEMBERS, RECIPES
from ...learning.steam.syllabus import Syllabus
from ...physics.arrays import Array
from ...physics.steam.quantities import FORWARD, NAMES, QUANTITIES, TABLE_2_RANGES
from ...physics.steam.solver import solve

_QUICK_SHARE = 0.02  # of the steps, trees and landmarks
_LANDMARKS = 1500


def check_model() -> ModelCheck:
    """Table 1, with its wall resistance and with Table 2's conductivity, and each grid's count of valid cases."""
    unit: dict[str, Any] = {name: QUANTITIES[name].nominal for name in TABLE_2_RANGES}
    outer, bore = unit["tube_diameter"], unit["tube_diameter"] - 2 * unit["tube_wall"]
    implied = 0.5e-3 * outer * np.log(outer / bore) / published.TABLE_1_WALL_RESISTANCE
    both = solve(**unit, tube_conductivity=[implied, QUANTITIES["tube_conductivity"].nominal])
    return ModelCheck(
        table_1={name: both[name].values.tolist() for name in (*FORWARD, "tube_conductivity")},
        valid={grid: (len(_valid_cases(grid)), Study(design=grid).size) for grid in GRIDS},
    )


def run_experiment(experiment: Experiment, quick: bool) -> Outcome:
    train, test = experiment.train_and_test(_valid_cases(experiment.grid))
    learn = _baseline if experiment.learner in ("LSSVR", "TreeBagger") else _networks
    members = learn(experiment, train, test, quick)
    return Outcome.of(members, screened_mean(members, len(members)), test, experiment.masks)


@cache
def _valid_cases(grid: Grid) -> Array:
    study = Study(design=grid)
    cases = solve(**study.known_at(study.unit_points(0)))
    solved = cases["status"].values == 0
    return np.column_stack([cases[name].values[solved] for name in NAMES])


def _networks(experiment: Experiment, train: Rows, test: Rows, quick: bool) -> Array:
    """Each network's answers (network, row, quantity) to the test rows."""
    from ...learning.steam.training import draw_rows, train_member

    recipe = replace(RECIPES["paper"], hidden=(experiment.size,))
    count = MEMBERS if experiment.is_in_table_4 else 1
    if experiment.learner == "no dropout":
        recipe = replace(recipe, dropout=0)
    if experiment.learner == "longer":
        recipe = recipe.with_steps(5 * recipe.steps)
    if experiment.learner == "default recipe":
        recipe = RECIPES["default"].for_cases(published.VALID_CASES)
    if quick:
        recipe, count = recipe.with_steps(round(_QUICK_SHARE * recipe.steps)), max(1, count // 3)

    syllabus = Syllabus(NAMES, experiment.triples)
    encoding, masks = syllabus.encoding(recipe, train.values), syllabus.masks
    members = [train_member(recipe, encoding, masks, partial(draw_rows, train), [seed]) for seed in range(count)]
    ensemble = Ensemble.of(members, encoding, Domain.fit(train.values[:16], masks, syllabus.soft, encoding))
    return np.array([ensemble.member(index).answer_many(test.masked(masks)).values for index in range(count)])


def _baseline(experiment: Experiment, train: Rows, test: Rows, quick: bool) -> Array:
    from ...learning.steam.baselines import bagged_trees, lssvr

    share, masks = _QUICK_SHARE if quick else 1, experiment.masks
    if experiment.learner == "LSSVR":
        model = lssvr(experiment.size, round(share * _LANDMARKS))
    else:
        model = bagged_trees(round(share * experiment.size))
    encoding, known = ZeroMasking.fit(train.values, masks), test.masked(masks)
    model.fit(encoding.features(train.masked(masks), train.triple), encoding.targets(train))
    outputs = model.predict(encoding.features(known, test.triple))
    return np.asarray(encoding.decode(outputs[None], known, test.triple, False)[0])
