"""A scan's report: its yield, the reasons for rejection, and where in the ranges they fall."""

import numpy as np
import pandas as pd

from ...physics.steam.quantities import TABLE_2_RANGES, Status
from ..plots import VERMILION, new_figure
from ..report import Grid, Plot, Report, Section
from .scans import Tally
from .study import Study
from .typed import with_unit

_DESIGNS = {"sobol": "Sobol points", "latin-hypercube": "a Latin hypercube", "grid": "a grid"}


def scan_report(study: Study, tally: Tally) -> Report:
    counts = {status: count for status, count in zip(Status, tally.by_status, strict=True) if count}
    rejections = {status: count for status, count in counts.items() if status > Status.TWO_SOLUTIONS}
    solved = study.size - sum(rejections.values())
    design = _DESIGNS.get(study.design, f"the paper's {study.design} grid")
    conclusion = f"{solved:,} of {study.size:,} cases ({solved / study.size:.1%}) from {design} have a solution."
    figures = {"Cases solved": f"{solved:,}"}
    if Status.TWO_SOLUTIONS in counts:
        figures[f"With a second solution (the {study.branch} one is stored)"] = f"{counts[Status.TWO_SOLUTIONS]:,}"
    figures |= {f"Rejected, {status.name.lower().replace('_', ' ')}": f"{n:,}" for status, n in rejections.items()}
    verdicts = pd.DataFrame(
        [(int(status), status.reason, f"{count:,}", 100 * count / study.size) for status, count in counts.items()],
        columns=["status", "meaning", "cases", "share [%]"],
    )
    blocks: list[str | Plot | Grid] = [Grid.of(verdicts, "Every case keeps its row and its status.")]
    if rejections:
        conclusion += f" Most of the others are rejected because {max(rejections, key=rejections.__getitem__).reason}."
        blocks.append(_where_rejected(study, tally))
    return Report(
        title="Steam generator scan",
        conclusion=conclusion,
        figures=figures,
        sections=[Section(title="Yield", blocks=blocks), Section(title="The study", blocks=[study_table(study)])],
    )


def study_table(study: Study) -> Grid:
    rows = [
        (name, low, high, "Table 2" if (low, high) == TABLE_2_RANGES.get(name) else "the study")
        for name, (low, high) in study.varied.items()
    ] + [(name, value, value, "fixed") for name, value in study.fixed.items()]
    frame = pd.DataFrame(rows, columns=["quantity", "lowest", "highest", "from"])
    frame["quantity"] = frame["quantity"].map(with_unit)
    return Grid.of(frame, f"Solved for {', '.join(study.unknown)}, with the {study.boiling} boiling law.")


def _where_rejected(study: Study, tally: Tally) -> Plot:
    columns = min(4, len(study.varied))
    rows = -(-len(study.varied) // columns)
    figure, axes = new_figure(rows, columns, size=(10, 0.5 + 2.1 * rows), sharey=True, squeeze=False)
    panels = zip(axes.flat, study.varied.items(), tally.tried, tally.rejected, strict=False)
    for axis, (name, (low, high)), tried, rejected in panels:
        width = (high - low) / len(tried)
        inset = 0 if study.grid.get(name) == len(tried) else width / 2  # a grid's levels include the bounds
        share = 100 * np.array(rejected) / np.maximum(tried, 1)
        axis.bar(np.linspace(low + inset, high - inset, len(tried)), share, 0.85 * width, color=VERMILION)
        axis.set_xlabel(with_unit(name))
        axis.locator_params("x", nbins=4)
    for axis in axes.flat[len(study.varied) :]:
        axis.set_visible(False)
    for axis in axes[:, 0]:
        axis.set_ylabel("rejected [%]")
    return Plot.of(figure, "The share of cases that have no solution, along each range (the paper's Figure 4).")
