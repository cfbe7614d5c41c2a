"""The cooldown paper's figures and errors, beside ours from simulated recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from ...learning.cooldown import scoring
from ...learning.cooldown.scoring import DEFAULT, MEAN_PERCENT, SVR, WORST_PERCENT
from ...learning.cooldown.svr import SVRParameters
from ..plots import TEMPERATURE_MAP, new_figure
from ..report import Grid, Plot, Report, Section
from . import maps, trial_plots

SEVEN, SIXTY_EIGHT = "7-rods", "68-rods"

# What the paper says, in percent.
_MEAN_LIMIT, _WORST_LIMIT = 2.0, 7.0
_SEVEN_RODS_WORST = {"Section 4": 10.0, "Section 5": 1.0}
_SYMBOLS = {"l0": "l₀ [-]", "theta0": "θ₀ [K]", "C": "C [K]", "epsilon": "ε [K]", "tau": "τ [s]", "sigma": "σ [-]"}


def paper_report(runs: Mapping[str, Sequence[xr.Dataset]], table_2: Mapping[str, SVRParameters]) -> Report:
    """`runs` holds each rig's scored trials. The errors are averages over them, and the figures show the first."""
    seven, full = (_average_scores(runs[rig]) for rig in (SEVEN, SIXTY_EIGHT))
    outer, inner = _outer_and_inner(runs[SIXTY_EIGHT])
    mean, worst, lone = full[MEAN_PERCENT][SVR], full[WORST_PERCENT][SVR], seven[WORST_PERCENT][SVR]
    claims = [
        ("The 68 rods' mean error", f"under {_MEAN_LIMIT:g}%", f"{mean:.2f}%", mean < _MEAN_LIMIT),
        ("The 68 rods' worst error", f"under {_WORST_LIMIT:g}%", f"{worst:.2f}%", worst < _WORST_LIMIT),
        ("The error on the wall", "above that inside", f"{outer:.2f}% against {inner:.2f}%", outer > inner),
        *(
            (f"The 7 rods' worst error in {section}", f"{limit:g}%", f"{lone:.1f}%", lone <= limit)
            for section, limit in _SEVEN_RODS_WORST.items()
        ),
    ]
    verdicts = pd.DataFrame(claims, columns=["Claim", "The paper", "The SVR here", "Reproduced"])
    missed = "; ".join(f"t{claim[1:]} ({ours}, against {theirs})" for claim, theirs, ours, met in claims if not met)
    count = len(runs[SIXTY_EIGHT])
    basis = (
        f"Averages over {count} simulated packings of each rig" if count > 1 else "One simulated packing of each rig"
    )

    return Report(
        title="The cooldown paper, on simulated recordings",
        conclusion=(
            f"On simulated recordings of the 68 rods, the paper's SVR has a mean error of {mean:.2f}% and a worst of "
            f"{worst:.1f}%, where the paper gives under {_MEAN_LIMIT:g}% and {_WORST_LIMIT:g}%. The default method has "
            f"{full[MEAN_PERCENT][DEFAULT]:.2f}% and {full[WORST_PERCENT][DEFAULT]:.1f}%. "
            + (f"What does not reproduce: {missed}." if missed else "Each of the paper's claims holds here.")
        ),
        figures={
            "68 rods, SVR": f"{mean:.2f}% mean, {worst:.1f}% worst",
            "68 rods, default": f"{full[MEAN_PERCENT][DEFAULT]:.2f}% mean, {full[WORST_PERCENT][DEFAULT]:.1f}% worst",
            "7 rods, SVR": f"{lone:.1f}% worst",
        },
        sections=[
            Section(
                title="Beside the paper",
                blocks=[
                    "The paper's recordings are not public. Each rig was simulated and filmed by a simulated camera, "
                    "and its rods were found in the frames. So agreement supports the method, not the paper's data. "
                    "The paper gives the 7 rods' worst error twice, and differently.",
                    Grid.of(verdicts.replace({True: "yes", False: "no"}), f"{basis}. Errors are the paper's Eq. 23."),
                    Grid.of(_parameter_table(table_2), "Table 2. It gives no units; these are the ones that fit."),
                ],
            ),
            Section(title="Seven alumina rods", blocks=_seven_rods(runs[SEVEN][0], seven)),
            Section(title="Sixty-eight graphite rods", blocks=_sixty_eight_rods(runs[SIXTY_EIGHT][0], full)),
        ],
    )


def _average_scores(runs: Sequence[xr.Dataset]) -> pd.DataFrame:
    return pd.concat(map(scoring.scores, runs)).groupby(level=0, sort=False).mean()


def _outer_and_inner(runs: Sequence[xr.Dataset]) -> tuple[float, float]:
    """The SVR's mean error [%] on the rods that touch the wall, and on the others."""
    errors = pd.concat(abs(scoring.percent_errors(run).loc[SVR]).mean("time").to_series() for run in runs)
    on_wall = pd.concat(run["on_wall"].to_series() for run in runs).to_numpy(dtype=bool)
    return errors[on_wall].mean(), errors[~on_wall].mean()


def _parameter_table(table_2: Mapping[str, SVRParameters]) -> pd.DataFrame:
    table = pd.DataFrame({rig.replace("-", " "): asdict(parameters) for rig, parameters in table_2.items()})
    return table.loc[list(_SYMBOLS)].rename(index=_SYMBOLS).reset_index(names="Parameter")


def _seven_rods(run: xr.Dataset, scores: pd.DataFrame) -> list[str | Plot | Grid]:
    return [
        _score_grid(scores, f"One random rod is hidden after {float(run['opening']):g} s."),
        _plot(4, trial_plots.sensor_map(run), "The training rods and the test rod."),
        _plot(5, trial_plots.worst_rods(run), "The test rod, measured and predicted."),
    ]


def _sixty_eight_rods(run: xr.Dataset, scores: pd.DataFrame) -> list[str | Plot | Grid]:
    row = trial_plots.map_row(run)
    return [
        _score_grid(scores, f"A random half of the rods is hidden after {float(run['opening']):g} s."),
        _plot("2a", _frame(run["frame"]), f"The camera's frame at {run['frame'].attrs['time']:g} s."),
        _plot("2b and c", maps.contact_graph(run), "The contacts found in the frames, and their spectral embedding."),
        _plot(6, trial_plots.sensor_map(run), "The rods that stand for working sensors."),
        _plot(7, trial_plots.measured_and_predicted(run, row), f"At {float(run['time'][row]):g} s. Dots are sensors."),
        _plot(8, trial_plots.worst_rods(run), "The rod with the greatest relative error."),
        _plot(9, trial_plots.errors_over_time(run), "The hidden rods' errors over time."),
        _plot(10, trial_plots.error_map(run, scoring.percent_errors(run), "%"), "Mean errors; the scales differ."),
    ]


def _score_grid(scores: pd.DataFrame, caption: str) -> Grid:
    return Grid.of(scores.round(2).reset_index(names="Method"), f"Simulated. {caption}")


def _plot(number: int | str, figure: Figure, caption: str) -> Plot:
    return Plot.of(figure, f"Figure {number}, simulated. {caption}")


def _frame(frame: xr.DataArray) -> Figure:
    figure, axes = new_figure(size=(5.8, 4.6))
    figure.colorbar(axes.imshow(frame.values, cmap=TEMPERATURE_MAP), label="Temperature [K]")
    axes.set(xlabel="x [pixel]", ylabel="y [pixel]")
    return figure
