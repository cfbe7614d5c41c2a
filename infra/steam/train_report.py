"""A training's report: the ensemble's errors on held-out cases, beside the paper's."""

import pandas as pd

from ...learning.steam.published import ENSEMBLE, ENSEMBLE_MEAN
from ...learning.steam.scoring import Score
from ...physics.steam.closure import SOFT
from ..plots import BLUE, GREY, VERMILION, new_figure
from ..report import Grid, Plot, Report, Section
from .models import Card
from .typed import with_unit

_SOFT_NOTE = (
    "In a soft triple, steam pressure must come from the steam balance, where it barely matters, and two solutions "
    "may exist. The networks are not told which one a held-out case is, so giving the other counts as an error."
)


def train_report(card: Card) -> Report:
    score, triples = card.score, card.scope.syllabus.triples
    soft = sum(triple in SOFT for triple in triples)
    errors = {
        f"Error on all {len(triples)} triples": score.overall,
        f"On the {len(triples) - soft} firm triples": score.firm,
        f"On the {soft} soft triples": score.soft,
    }
    figures = {label: f"{error:.3g}%" for label, error in errors.items() if error is not None}
    conclusion = (
        f"{card.members} networks solve for any of {len(triples)} triples with a mean error of {score.overall:.2g}%, "
        f"on {score.cases:,} cases that they never saw. The paper reports {ENSEMBLE_MEAN:.1f}% on its own cases, with "
        "every test case also among its training rows."
    )
    return Report(
        title="Steam generator ensemble",
        conclusion=" ".join([conclusion, *card.origin.notes]),
        figures=figures | {"Truth within 1.96 spreads": f"{score.coverage:.1f}%"},
        sections=[
            Section(title="Errors", blocks=[_beside_the_paper(score), _errors_plot(score), *_soft_remarks(score)]),
            Section(title="Training", blocks=[_method(card), *_discards(card), _ranges(card)]),
        ],
    )


def _beside_the_paper(score: Score) -> Grid:
    frame = pd.DataFrame(
        {
            "unknown": ["first", "second", "third", "all three"],
            "this ensemble, split by case [%]": [*score.by_output, score.overall],
            "the paper's Table 4, split by row [%]": [*ENSEMBLE, ENSEMBLE_MEAN],
        }
    )
    return Grid.of(frame.round(3), f"Mean relative error. One member alone has {score.one_member:.3g}%.")


def _errors_plot(score: Score) -> Plot:
    figure, (by_quantity, by_triple) = new_figure(1, 2, size=(10, 3.8))
    by_quantity.plot(list(score.by_quantity.values()), list(score.by_quantity), "o", color=BLUE)
    by_quantity.axvline(ENSEMBLE_MEAN, color=GREY, linestyle="--")
    by_quantity.set(xscale="log", xlabel="mean relative error [%]", title="By unknown quantity")
    by_quantity.invert_yaxis()
    by_quantity.grid(axis="y", alpha=0.3)

    ranked = sorted((error, tuple(names.split()) in SOFT) for names, error in score.by_triple.items())
    for label, is_soft, colour, marker in (("firm", False, BLUE, "o"), ("soft", True, VERMILION, "^")):
        if points := [(rank, error) for rank, (error, soft) in enumerate(ranked, 1) if soft == is_soft]:
            by_triple.plot(*zip(*points, strict=True), marker, color=colour, markersize=4, label=label)
    by_triple.axhline(ENSEMBLE_MEAN, color=GREY, linestyle="--", label="the paper's mean")
    by_triple.set(yscale="log", xlabel="triples, best first", ylabel="mean relative error [%]", title="By triple")
    by_triple.legend()
    return Plot.of(figure, "Errors on held-out cases.")


def _soft_remarks(score: Score) -> list[str]:
    if score.soft_given_branch is None:
        return []
    return [
        f"{_SOFT_NOTE} Asked for the right branch, they miss soft triples by {score.soft_given_branch:.2g}%. "
        "The spread is that of the branch asked for."
    ]


def _method(card: Card) -> str:
    recipe, origin = card.recipe, card.origin
    sampled = f", of which a random {origin.read:,} were read" if origin.read < origin.rows else ""
    return (
        f"{origin.source} has {origin.rows:,} rows{sampled}. {sum(origin.discarded.values()):,} were discarded, and "
        f"{card.training_cases:,} cases trained the members. By the {card.recipe_name} recipe, each has "
        f"{len(recipe.hidden)} × {recipe.hidden[0]} neurons, and took {recipe.steps:,} steps of {recipe.batch} masked "
        "rows. An answer is the members' mean, without the one farthest from it."
    )


def _discards(card: Card) -> list[Grid]:
    frame = pd.DataFrame(list(card.origin.discarded.items()), columns=["reason", "rows"])
    return [Grid.of(frame, "Rows that were discarded.")] if len(frame) else []


def _ranges(card: Card) -> Grid:
    rows = [(with_unit(name), low, high) for name, (low, high) in card.scope.ranges.items() if low or high]
    frame = pd.DataFrame(rows, columns=["quantity", "lowest", "highest"])
    return Grid.of(frame, "The cases' ranges. A prediction outside them is flagged as extrapolated.")
