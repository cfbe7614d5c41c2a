"""The steam generator paper's Figures 7 to 9, from hotleg's experiments."""

from collections.abc import Mapping
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from ...learning.steam import published
from ...learning.steam.experiments import (
    ERROR_EDGES,
    GRIDS,
    NEURONS,
    RATIO_NEURONS,
    RATIOS,
    SPLITS,
    Experiment,
    Outcome,
    SplitBy,
)
from ...physics.steam.quantities import NAMES
from ..plots import BLUE, GREEN, GREY, PALETTE, VERMILION, new_figure
from ..report import Plot

Outcomes = Mapping[Experiment, Outcome]

_MARKERS = "os^"


def error_histograms(outcomes: Outcomes, split: SplitBy) -> Plot:
    outcome = outcomes[Experiment(split)]
    histograms, means = np.array(outcome.histograms), np.array(outcome.by_quantity)
    best, worst = means.mean(axis=1).argmin(), means.mean(axis=1).argmax()
    figure, axes = new_figure(3, 4, size=(10, 6.2), sharex=True)
    for at, (axis, name) in enumerate(zip(axes.flat, NAMES, strict=False)):
        axis.stairs(histograms[:, at].mean(axis=0), ERROR_EDGES, fill=True, color=BLUE, alpha=0.4, label="average")
        axis.stairs(histograms[best, at], ERROR_EDGES, color=GREEN, label="best network")
        axis.stairs(histograms[worst, at], ERROR_EDGES, color=VERMILION, linestyle=":", label="worst network")
        axis.axvline(means[:, at].mean(), color=GREY, linestyle="--", label="mean error")
        axis.set_title(f"{name}\nmean {means[:, at].mean():.1f}%, largest {outcome.largest[at]:.0f}%")
    axes.flat[-1].axis("off")
    axes.flat[-1].legend(*axes.flat[0].get_legend_handles_labels(), loc="center")
    figure.supxlabel("relative error [%]; the last bar takes all that are larger", fontsize="medium")
    figure.supylabel("share of the test rows [%]", fontsize="medium")
    caption = f"Figure 7, split by {split}: the errors of {len(means)} single networks."
    return Plot.of(figure, f"{caption} The paper's average {published.TABLE_5['ANN-200']}% over all the quantities.")


def neurons_against_sampling(outcomes: Outcomes) -> Plot:
    figure, axes = new_figure(2, 3, size=(10, 5.4), sharex=True, sharey=True)
    printed = {size: single for (size, ratio), (single, _) in published.TABLE_4.items() if ratio == 0.8}
    for axis, (split, output) in zip(axes.flat, product(SPLITS, range(3)), strict=True):
        for grid, colour, marker in zip(GRIDS, PALETTE, _MARKERS, strict=False):
            errors = [outcomes[Experiment(split, size=size, grid=grid)].single[output] for size in NEURONS]
            axis.plot(NEURONS, errors, color=colour, marker=marker, label=grid)
        axis.plot(list(printed), [each[output] for each in printed.values()], "x--", color=GREY, label="paper, M1")
        axis.set(title=f"output {output + 1}, split by {split}", xticks=NEURONS)
    return _labelled(figure, "neurons", "Figure 8: neurons against sampling method, for single networks.")


def training_ratio(outcomes: Outcomes) -> Plot:
    figure, axes = new_figure(2, 3, size=(10, 5.4), sharex=True, sharey=True)
    percent = [100 * ratio for ratio in RATIOS]
    for axis, (split, output) in zip(axes.flat, product(SPLITS, range(3)), strict=True):
        for size, colour, marker in zip(RATIO_NEURONS, PALETTE, _MARKERS, strict=False):
            errors = [outcomes[Experiment(split, size=size, ratio=ratio)].single[output] for ratio in RATIOS]
            axis.plot(percent, errors, color=colour, marker=marker, label=f"{size} neurons")
        printed = [published.TABLE_4[200, ratio][0][output] for ratio in RATIOS]
        axis.plot(percent, printed, "x--", color=GREY, label="paper, 200 neurons")
        axis.set(title=f"output {output + 1}, split by {split}", xticks=percent)
    return _labelled(figure, "training ratio [%]", "Figure 9: the share that is trained on, for single networks.")


def _labelled(figure: Figure, x_label: str, caption: str) -> Plot:
    figure.axes[0].set_ylim(bottom=0)
    figure.supxlabel(x_label, fontsize="medium")
    figure.supylabel("mean relative error [%]", fontsize="medium")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return Plot.of(figure, f"{caption} The paper's points are from its Table 4, which is split by row.")
