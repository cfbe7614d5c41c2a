"""The report of the steam generator paper's reproduction. Every verdict in it is worked out from the outcomes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ...learning.steam import published
from ...learning.steam.experiments import GRIDS, NEURONS, RATIOS, SPLITS, Experiment, table_5_experiment
from ...learning.steam.recipes import RECIPES
from ...physics.steam.quantities import FORWARD
from ..report import Grid, Report, Section
from .paper_plots import Outcomes, error_histograms, neurons_against_sampling, training_ratio
from .typed import with_unit

_QUICK = "Quick mode trains for a moment only, to exercise the code: its learners' errors and verdicts mean nothing. "
_CHOICES = (
    "The paper names no scaling, batch size or training time. Here each range is scaled to one span, and a network "
    f"takes {RECIPES['paper'].steps:,} steps of {RECIPES['paper'].batch} rows with Adam, from a learning rate of 0.01 "
    "down to zero. Table 4's settings have ten networks each, and others one. The paper's split by row leaves rows of "
    "every test case in the training set; the split by case does not. LSSVR spans its Gaussian kernel with 1,500 of "
    "the rows, and the trees have at least five rows in a leaf."
)


class ModelCheck(BaseModel):
    table_1: dict[str, tuple[float, float]]  # with Table 1's wall resistance, and with Table 2's conductivity
    valid: dict[str, tuple[int, int]]  # of how many, by grid


def paper_report(check: ModelCheck, outcomes: Outcomes, quick: bool) -> Report:
    by_row, by_case = (np.mean(outcomes[Experiment(split)].ensemble) for split in SPLITS)
    claims = _claims(check, outcomes)
    verdicts = pd.DataFrame(
        [(claim, found, "yes" if holds else "no") for claim, found, holds in claims],
        columns=["the paper says", "hotleg finds", "reproduced"],
    )
    conclusion = (
        f"{sum(holds for *_, holds in claims)} of the paper's {len(claims)} findings reproduce. Its ensemble has a "
        f"mean error of {by_row:.1f}% with its own split by row, and {by_case:.1f}% split by case, where it reports "
        f"{published.ENSEMBLE_MEAN:.1f}%."
    )
    return Report(
        title="The steam generator paper, reproduced",
        conclusion=_QUICK + conclusion if quick else conclusion,
        figures={
            "The paper's ensemble, as printed": f"{published.ENSEMBLE_MEAN:.2f}%",
            "Rebuilt, split by row": f"{by_row:.2f}%",
            "Rebuilt, split by case": f"{by_case:.2f}%",
        },
        sections=[
            Section(title="Findings", blocks=[Grid.of(verdicts, "Judged on the paper's split by row."), _CHOICES]),
            Section(title="The thermal model", blocks=[_table_1(check)]),
            Section(title="Error distributions", blocks=[error_histograms(outcomes, split) for split in SPLITS]),
            Section(
                title="Neurons, sampling and training ratio",
                blocks=[neurons_against_sampling(outcomes), training_ratio(outcomes)],
            ),
            Section(title="Constraints and ensembles", blocks=[_table_3(outcomes), _table_4(outcomes)]),
            Section(title="Other learners", blocks=[_table_5(outcomes)]),
        ],
    )


def _claims(check: ModelCheck, outcomes: Outcomes) -> list[tuple[str, str, bool]]:
    base = outcomes[Experiment("row")]
    together = float(np.mean(base.ensemble))
    miss = max(abs(check.table_1[name][0] / printed[0] - 1) for name, printed in published.TABLE_1.items())
    valid = ", ".join(f"{count:,} of {size:,} ({grid})" for grid, (count, size) in check.valid.items())
    by_size = {str(size): outcomes[Experiment("row", size=size)].mean for size in NEURONS}
    by_grid: dict[str, float] = {
        grid: float(np.mean([outcomes[Experiment("row", size=size, grid=grid)].mean for size in NEURONS]))
        for grid in GRIDS
    }
    by_ratio = {f"{ratio:.0%}": outcomes[Experiment("row", ratio=ratio)].mean for ratio in (RATIOS[0], RATIOS[-1])}
    by_exclusion = {kind: outcomes[Experiment("row", excluded=kind)].mean for kind in published.TABLE_3}
    by_screening = {"single": base.mean, "ensemble": together}
    by_learner = {model: outcomes[table_5_experiment("row", model)].mean for model in published.TABLE_5}
    return [
        ("Table 1's three outputs", f"within {miss:.2%}", miss < 0.002),
        ("Each grid has 320 valid cases", valid, all(n == published.VALID_CASES for n, _ in check.valid.values())),
        ("The ensemble's errors are within 2.1%", _by_output(base.ensemble), max(base.ensemble) <= 2.1),
        _is_best("The most neurons do best", "200", by_size),
        _is_best("M1 is the best sampling method", "M1", by_grid),
        _is_best("A larger training ratio helps", "80%", by_ratio),
        _is_best("Excluding all unsolvable triples does best", "all", by_exclusion),
        _is_best("Screening ten networks helps", "ensemble", by_screening),
        _is_best("The network beats LSSVR and bagged trees", "ANN-200", by_learner),
    ]


def _is_best(claim: str, favourite: str, errors: dict[str, float]) -> tuple[str, str, bool]:
    found = "; ".join(f"{label}: {error:.2f}%" for label, error in errors.items())
    return claim, found, errors[favourite] == min(errors.values())


def _table_1(check: ModelCheck) -> Grid:
    implied, nominal = check.table_1["tube_conductivity"]
    frame = pd.DataFrame(
        [
            (with_unit(name), *map(str, published.TABLE_1[name]), *(f"{x:#.6g}" for x in check.table_1[name]))
            for name in FORWARD
        ],
        columns=["output", "paper", "its reference", f"hotleg, λ = {implied:.3f}", f"hotleg, λ = {nominal:g}"],
    )
    return Grid.of(
        frame,
        f"Table 1. Its wall resistance needs a tube conductivity λ of {implied:.3f} W/(m·K), while Table 2 has "
        f"{nominal:g}. Its tube sizes are read as mm.",
    )


def _table_3(outcomes: Outcomes) -> Grid:
    rows = [
        (
            kind,
            _by_output(printed),
            *(_by_output(outcomes[Experiment(split, excluded=kind)].single) for split in SPLITS),
        )
        for kind, printed in published.TABLE_3.items()
    ]
    return Grid.of(
        pd.DataFrame(rows, columns=["unsolvable triples excluded", "paper", "by row", "by case"]),
        "Table 3: errors of outputs 1 / 2 / 3. Triples that are left in are both trained and tested on. The paper does "
        "not list the 76, so its halves may differ from these.",
    )


def _table_4(outcomes: Outcomes) -> Grid:
    rows = []
    for (size, ratio), printed in published.TABLE_4.items():
        ours = [outcomes[Experiment(split, size=size, ratio=ratio)] for split in SPLITS]
        rows.append((size, f"{ratio:.0%}", "single", *map(_by_output, [printed[0], *(each.single for each in ours)])))
        rows.append(("", "", "ensemble", *map(_by_output, [printed[1], *(each.ensemble for each in ours)])))
    frame = pd.DataFrame(rows, columns=["neurons", "training ratio", "networks", "paper", "by row", "by case"])
    return Grid.of(frame, "Table 4: errors of outputs 1 / 2 / 3.")


def _table_5(outcomes: Outcomes) -> Grid:
    rows: list[tuple[object, ...]] = [
        (model, printed, *(outcomes[table_5_experiment(split, model)].mean for split in SPLITS))
        for model, printed in published.TABLE_5.items()
    ]
    rows.append(("ANN-200 without dropout", None, *(outcomes[Experiment(by, "no dropout")].mean for by in SPLITS)))
    rows.append(("ANN-200, five times the steps", None, *(outcomes[Experiment(by, "longer")].mean for by in SPLITS)))
    rows.append(("hotleg's default recipe", None, *(outcomes[Experiment(by, "default recipe")].mean for by in SPLITS)))
    frame = pd.DataFrame(rows, columns=["model", "paper [%]", "by row [%]", "by case [%]"]).round(2)
    return Grid.of(frame, "Table 5: mean relative errors. The last three are single networks on the same rows.")


def _by_output(errors: Sequence[float]) -> str:
    return " / ".join(f"{error:.2f}" for error in errors) + "%"
