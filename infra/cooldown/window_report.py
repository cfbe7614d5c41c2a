"""The report of a window's calibration."""

import pandas as pd
from matplotlib.figure import Figure

from ...physics.arrays import Array
from ...physics.cooldown.window import WindowFit
from ..plots import BLUE, GREY, SKY, TEMPERATURE_MAP, new_figure
from ..report import Grid, Plot, Report, Section

_STEADY = 3.0  # K: a target that ranges over more than this is not steady


def window_report(fit: WindowFit, window_temperature: float, bare_frame: Array) -> Report:
    low, high = fit.target_temperature.min(), fit.target_temperature.max()
    conclusion = (
        f"The window passes {fit.transmission:.4f} ± {fit.uncertainty:.4f} of the radiance (one deviation). "
        f"Use --window-transmission {min(fit.transmission, 1):.4f}."
    )
    if high - low > _STEADY:
        conclusion += (
            f" The target was not steady, but went between {low:.0f} K and {high:.0f} K: "
            "the result holds only if it followed the same course in both recordings."
        )
    budget = pd.DataFrame(fit.budget.items(), columns=["Source", "Deviation of the transmission [-]"])
    blocks: list[str | Plot | Grid] = [
        Plot.of(_evidence(fit, bare_frame), "The outlined part of the target, and what each pair of frames gives."),
        Grid.of(budget, "The uncertainty's parts, which add in quadrature."),
    ]
    return Report(
        title="Window transmission",
        conclusion=conclusion,
        figures={
            "Transmission": f"{fit.transmission:.4f} ± {fit.uncertainty:.4f}",
            "Target": f"{fit.target.sum():,} pixels at {fit.target_temperature.mean():.0f} K, as a black body",
            "Window": f"{window_temperature:.1f} K",
        },
        sections=[Section(title="Evidence", blocks=blocks)],
    )


def _evidence(fit: WindowFit, bare_frame: Array) -> Figure:
    figure, (scene, pairs) = new_figure(1, 2, size=(10, 3.6))
    figure.colorbar(scene.imshow(bare_frame, cmap=TEMPERATURE_MAP), label="Temperature [K]", shrink=0.85)
    scene.contour(fit.target, levels=[0.5], colors=SKY)
    scene.set(title="Without the window", xlabel="x: column [pixel]", ylabel="y: row [pixel]")
    band = fit.transmission - fit.uncertainty, fit.transmission + fit.uncertainty
    pairs.axhspan(*band, color=GREY, alpha=0.25, label="Result ± one deviation")
    pairs.plot(range(1, len(fit.by_frame) + 1), fit.by_frame, "o", color=BLUE, label="One pair of frames")
    pairs.set(xlabel="Pair of frames [-]", ylabel="Transmission [-]", ymargin=0.5)
    pairs.locator_params(axis="x", integer=True)
    pairs.legend()
    return figure
