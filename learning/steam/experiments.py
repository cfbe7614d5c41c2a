"""The experiments of the steam generator paper's Section 5, each with its split by row and with a split by case."""

from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Literal

import numpy as np
from pydantic import BaseModel

from ...physics.arrays import Array, Mask
from ...physics.steam.closure import TRIPLES, Triple
from ...physics.steam.quantities import NAMES
from . import published
from .masking import Rows, masks_of

SplitBy = Literal["row", "case"]
Grid = Literal["M1", "M2", "M3"]

SPLITS: tuple[SplitBy, ...] = ("row", "case")
GRIDS: tuple[Grid, ...] = ("M1", "M2", "M3")
NEURONS = (50, 100, 150, 200)
RATIO_NEURONS = (50, 100, 200)
RATIOS = (0.4, 0.5, 0.6, 0.7, 0.8)
ERROR_EDGES = np.arange(0, 52.5, 2.5)  # [%]; the last bin takes all that is larger

_UNSOLVABLE = tuple(triple for triple in combinations(NAMES, 3) if triple not in TRIPLES)
_LEFT_IN = {"all": (), "first half": _UNSOLVABLE[38:], "later half": _UNSOLVABLE[:38], "none": _UNSOLVABLE}


@dataclass(frozen=True)
class Experiment:
    """The defaults are the paper's own choice."""

    split: SplitBy
    learner: Literal["paper", "no dropout", "longer", "default recipe", "LSSVR", "TreeBagger"] = "paper"
    size: int = 200  # neurons, LSSVR's gamma, or trees
    grid: Grid = "M1"
    ratio: float = 0.8  # the share to train on
    excluded: str = "all"  # which of the unsolvable triples

    @property
    def triples(self) -> tuple[Triple, ...]:
        return TRIPLES + _LEFT_IN[self.excluded]

    @property
    def is_in_table_4(self) -> bool:
        return (self.size, self.ratio) in published.TABLE_4 and self == Experiment(
            self.split, size=self.size, ratio=self.ratio
        )

    def train_and_test(self, valid_cases: Array) -> tuple[Rows, Rows]:
        """Draw the paper's 320 cases, mask them, and split the rows at random or by their case."""
        rng = np.random.default_rng(0)
        cases = rng.choice(valid_cases, published.VALID_CASES, replace=False)
        rows = Rows.of_every_triple(cases, len(self.triples))
        order = rng.permutation(len(rows)) if self.split == "row" else np.arange(len(rows))
        cut = round(self.ratio * len(cases)) * len(self.triples)
        return rows[order[:cut]], rows[order[cut:]]

    @property
    def masks(self) -> Mask:
        return masks_of(self.triples)


class Outcome(BaseModel):
    """Mean relative errors [%] on the test rows."""

    single: list[float]  # by output, averaged over the networks
    ensemble: list[float]  # by output
    by_quantity: list[list[float]]  # (network, quantity)
    histograms: list[list[list[float]]]  # (network, quantity, bin): shares of the rows [%]
    largest: list[float]  # by quantity, over all the networks

    @classmethod
    def of(cls, members: Array, ensemble: Array, test: Rows, masks: Mask) -> "Outcome":
        """From the values (network, row, quantity) of each network, and those (row, quantity) of all together."""
        hidden = masks[test.triple]
        errors = 100 * np.abs(members / test.values - 1)
        by_quantity = [[member[rows, at] for at, rows in enumerate(hidden.T)] for member in errors]
        return cls(
            single=errors[:, hidden].reshape(-1, 3).mean(axis=0).tolist(),
            ensemble=(100 * np.abs(ensemble / test.values - 1))[hidden].reshape(-1, 3).mean(axis=0).tolist(),
            by_quantity=[[each.mean() for each in member] for member in by_quantity],
            histograms=[[_histogram(each) for each in member] for member in by_quantity],
            largest=np.where(hidden, errors, 0).max(axis=(0, 1)).tolist(),
        )

    @property
    def mean(self) -> float:
        return float(np.mean(self.single))


def all_experiments() -> list[Experiment]:
    """Those of Figures 7 to 9 and Tables 3 to 5, and three that look for the cause of the difference."""
    experiments: list[Experiment] = []
    for split in SPLITS:
        base = Experiment(split)
        experiments += [replace(base, size=size, grid=grid) for size, grid in product(NEURONS, GRIDS)]
        experiments += [replace(base, size=size, ratio=ratio) for size, ratio in product(RATIO_NEURONS, RATIOS)]
        experiments += [replace(base, excluded=excluded) for excluded in published.TABLE_3]
        experiments += [table_5_experiment(split, model) for model in published.TABLE_5]
        experiments += [
            Experiment(split, "no dropout"),
            Experiment(split, "longer"),
            Experiment(split, "default recipe"),
        ]
    return list(dict.fromkeys(experiments))


def table_5_experiment(split: SplitBy, model: str) -> Experiment:
    kind, size = model.split("-")
    return Experiment(split, "paper" if kind == "ANN" else "LSSVR" if kind == "LSSVR" else "TreeBagger", int(size))


def _histogram(errors: Array) -> list[float]:
    counts, _ = np.histogram(np.minimum(errors, ERROR_EDGES[-1]), ERROR_EDGES)
    return [round(100 * count / len(errors), 3) for count in counts.tolist()]
