"""The report of a simulation: the rig, and how it cooled."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from ...physics.cooldown.rigs import Rig
from ..plots import BLUE, GREY, TEMPERATURE_MAP, VERMILION, new_figure
from ..report import Grid, Plot, Report, Section
from .maps import Scale, is_solid, side_by_side, slices
from .recording_report import frame_pair
from .trial_plots import time_axis


def simulation_report(rig: Rig, truth: xr.Dataset, sensors: xr.DataArray, stack: xr.Dataset | None) -> Report:
    temperature, time = truth["temperature"].values, truth["time"].values
    peak = int(temperature.max(axis=1).argmax())
    blocks: list[str | Plot | Grid] = [
        Plot.of(_history(truth), "Simulated temperatures."),
        Plot.of(_map(truth, sensors), f"The {rig.bodies} at {time[len(time) // 4]:,.6g} s. Dots mark the logged ones."),
    ]
    if stack is not None:
        blocks.append(Plot.of(frame_pair(stack, np.ones(len(time), bool)), "Simulated frames; dead pixels are green."))
    settings = [(name, value, Rig.model_fields[name].description or "") for name, value in rig]
    table = Grid.of(pd.DataFrame(settings, columns=["Setting", "Value", "Unit and meaning"]), "The rig's settings.")
    return Report(
        title=f"Simulated cooldown of {rig.count:,} {rig.bodies}",
        conclusion=(
            f"Simulated, not measured: the mean of {rig.count:,} {rig.bodies} goes from {temperature[0].mean():.0f} K "
            f"to {temperature[-1].mean():.0f} K in {time[-1]:,.6g} s."
        ),
        figures={
            "Hottest body": f"{temperature[peak].max():.0f} K at {time[peak]:,.6g} s",
            "Contacts": f"{truth.sizes['contact']:,}, and {int(truth['on_wall'].sum()):,} with the wall",
            "Logged in log.csv": f"{sensors.sizes['rod']:,} {rig.bodies} at {len(time):,} times",
        },
        sections=[Section(title="Cooldown", blocks=blocks), Section(title="Rig", blocks=[table])],
    )


def _history(truth: xr.Dataset) -> Figure:
    figure, axes = new_figure()
    (time, time_label), temperature = time_axis(truth), truth["temperature"].values
    axes.plot(time, temperature.max(axis=1), color=VERMILION, label="Hottest")
    axes.plot(time, temperature.mean(axis=1), color="black", linestyle="--", label="Mean")
    axes.plot(time, temperature.min(axis=1), color=BLUE, linestyle="-.", label="Coldest")
    wall = truth["wall_temperature"].values
    axes.fill_between(time, wall.min(axis=1), wall.max(axis=1), color=GREY, alpha=0.3, label="The wall's sectors")
    axes.set(xlabel=time_label, ylabel="Temperature [K]")
    axes.legend()
    return figure


def _map(truth: xr.Dataset, sensors: xr.DataArray) -> Figure:
    values = truth["temperature"][truth.sizes["time"] // 4].values
    scale = Scale.spanning("Temperature [K]", TEMPERATURE_MAP, values)
    marked = np.isin(np.arange(len(values)), sensors["rod"])
    if is_solid(truth):
        return slices(truth, values, scale, int(values.argmax()), marked)
    return side_by_side(truth, {"": values}, scale, marked)
