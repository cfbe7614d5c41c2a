"""The report of a sensitivity analysis."""

import numpy as np
import pandas as pd
import xarray as xr

from ..plots import new_figure
from ..report import Grid, Plot, Report, Section
from .scan_report import study_table
from .study import Study
from .typed import with_unit


def sensitivity_report(study: Study, found: xr.Dataset) -> Report:
    summed = found["local"].sum("output", skipna=False)
    totals = {name: found["total"].sel(output=name).to_series() for name in study.unknown}
    leaders = [
        f"{name} depends most on {total.idxmax()}" if total.any() else f"{name} does not change"
        for name, total in totals.items()
    ]
    nominal = summed.sel(point="nominal").to_series().dropna().sort_values(key=abs, ascending=False)
    conclusion = f"Over the ranges, {'; '.join(leaders)}."
    if len(nominal):
        conclusion += f" At the nominal point, one percent of {nominal.index[0]} moves the unknowns most."
    return Report(
        title="Steam generator sensitivities",
        conclusion=conclusion,
        figures={f"Nominal sensitivity to {name}": f"{value:.3g}% per %" for name, value in nominal.head(4).items()},
        sections=[
            Section(title="At three points", blocks=_local_blocks(found)),
            Section(title="Over the ranges", blocks=_global_blocks(found)),
            Section(title="The study", blocks=[study_table(study)]),
        ],
    )


def sobol_table(found: xr.Dataset) -> pd.DataFrame:
    return found[["first_order", "first_order_interval", "total", "total_interval"]].to_dataframe(["output", "input"])


def _local_blocks(found: xr.Dataset) -> list[str | Plot | Grid]:
    summed = found["local"].sum("output", skipna=False)
    figure, axis = new_figure(size=(9, 3.6))
    places = np.arange(found.sizes["input"])
    for offset, point in zip((-0.27, 0, 0.27), found["point"].values, strict=True):
        axis.bar(places + offset, summed.sel(point=point), 0.26, label=point)
    axis.axhline(0, color="black", linewidth=0.6)
    axis.set_xticks(places, found["input"].values, rotation=20, ha="right")
    axis.set_ylabel("sum of relative sensitivities [% per %]")
    axis.legend(title="point")
    table = summed.T.to_pandas().add_prefix("sensitivity, ").join(found["at"].T.to_pandas().add_prefix("value, "))
    blocks: list[str | Plot | Grid] = [
        Plot.of(
            figure, "Percent of change per percent of each input, summed over the unknowns (the paper's Figure 3)."
        ),
        Grid.of(table.rename(index=with_unit).reset_index(), "A percent of a temperature is one of its value in °C."),
    ]
    unsolved = found["point"].values[summed.isnull().any("input").values]
    return blocks + [f"The model has no solution at, or right beside, the {point} point." for point in unsolved]


def _global_blocks(found: xr.Dataset) -> list[str | Plot | Grid]:
    figure, axes = new_figure(1, 3, size=(10, 1.4 + 0.32 * found.sizes["input"]), sharey=True, sharex=True)
    places = np.arange(found.sizes["input"])
    for axis, name in zip(axes, found["output"].values, strict=True):
        indices = found.sel(output=name)
        for offset, kind, label in ((-0.2, "first_order", "alone"), (0.2, "total", "with interactions")):
            axis.barh(places + offset, indices[kind], 0.38, xerr=indices[f"{kind}_interval"], label=label)
        axis.set(title=name, xlabel="share of the variance [–]")
    axes[0].set_yticks(places, found["input"].values)
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    caption = f"Sobol indices from SALib, with 95% bootstrap intervals, on {found.attrs['samples']:,} samples."
    table = sobol_table(found).round(4) + 0.0  # no negative zeros
    table.columns = pd.Index(["first order", "first order ±", "total", "total ±"])
    blocks: list[str | Plot | Grid] = [Plot.of(figure, caption), Grid.of(table.reset_index(), "The same as numbers.")]
    if (solved := found.attrs["solved"]) < 1:
        blocks.insert(
            0,
            f"{1 - solved:.1%} of the sampled cases have no solution. The indices need the whole ranges, so these take "
            "the values of a cubic that is fitted to the others. The intervals leave out that fit's error.",
        )
    return blocks
