"""The report of an ingest: what was read, what was lost or masked, and how counts became temperatures."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.figure import Figure

from ...physics.arrays import Mask
from ...physics.cooldown.radiometry import SETTING_UNITS
from ..plots import GREEN, TEMPERATURE_MAP, new_figure
from ..report import Grid, Plot, Report, Section


def recording_report(stack: xr.Dataset) -> Report:
    """Of a stored stack that has its tallies."""
    frames, height, width = stack["temperature"].shape
    time, saturated, masked = (stack[name].values for name in ("time", "saturated_pixels", "masked_pixels"))
    blank = int(np.sum(masked == height * width))
    findings = stack.attrs["losses"].splitlines()
    if saturated.any():
        findings.append(
            f"Saturated pixels are masked in {np.count_nonzero(saturated):,} frame(s), the last at "
            f"{time[saturated > 0][-1]:g} s: the scene was hotter there than any temperature given."
        )
    if blank:
        findings.append(f"{blank:,} frame(s) are wholly masked, being saturated, blank or damaged.")

    blocks: list[str | Plot | Grid] = []
    if blank < frames:
        blocks.append(
            Plot.of(frame_pair(stack, masked < height * width), "The first and last frames; masked is green.")
        )
    if frames > 1:
        blocks.append(Plot.of(_history(stack), "The scene's temperatures, and the pixels masked in each frame."))
    if settings := [name for name in SETTING_UNITS if name in stack]:
        blocks.append(Grid.of(_calibration(stack, settings), "The calibration that was applied."))
    opening = f"Read {frames:,} frame(s) of {width} × {height} pixels, over {time[-1] - time[0]:g} s."
    return Report(
        title=f"Recording {stack.attrs['source']}",
        conclusion=" ".join([opening, *(findings or ["No frame was lost, and no pixel saturated."])]),
        figures={
            "Hottest pixel": f"{np.nanmax(stack['hottest']):.1f} K" if blank < frames else "none",
            "Frozen frames dropped": f"{stack.attrs['frozen_frames']:,}",
            "Dead pixels": f"{stack.attrs['dead_pixels']:,}",
            "Saturated readings": f"{saturated.sum():,.0f}",
            "Masked readings in all": f"{masked.sum():,.0f} ({masked.mean() / (height * width):.3%})",
        },
        sections=[Section(title="Frames", blocks=blocks)],
    )


def frame_pair(stack: xr.Dataset, among: Mask) -> Figure:
    """The first and the last of these frames, each on its own scale."""
    positions = np.unique(np.flatnonzero(among)[[0, -1]])
    figure, row = new_figure(1, len(positions), size=(5 * len(positions), 3.5), squeeze=False)
    colours = colormaps[TEMPERATURE_MAP].with_extremes(bad=GREEN)
    for axes, position in zip(row[0], positions, strict=True):
        frame = stack["temperature"][position]
        figure.colorbar(axes.imshow(frame.values, cmap=colours), label="Temperature [K]", shrink=0.85)
        axes.set(title=f"{float(frame['time']):g} s", xlabel="x: column [pixel]", ylabel="y: row [pixel]")
    return figure


def _history(stack: xr.Dataset) -> Figure:
    figure, (heat, faults) = new_figure(2, 1, size=(8, 4.5), sharex=True, height_ratios=[2, 1])
    for axes, name, label, style in [
        (heat, "hottest", "Hottest pixel", "-"),
        (heat, "median", "Median pixel", "--"),
        (faults, "masked_pixels", "Masked", "-"),
        (faults, "saturated_pixels", "Of which saturated", "--"),
    ]:
        axes.plot(stack["time"], stack[name], style, label=label)
        axes.legend()
    heat.set(ylabel="Temperature [K]")
    faults.set(xlabel="Time [s]", ylabel="Pixels [-]", ylim=(0, 1.1 * max(1, float(stack["masked_pixels"].max()))))
    return figure


def _calibration(stack: xr.Dataset, names: list[str]) -> pd.DataFrame:
    rows = []
    for name in names:
        low, high = np.min(stack[name].values), np.max(stack[name].values)
        if np.isfinite(low):
            unit = SETTING_UNITS[name] if SETTING_UNITS[name] != "1" else ""
            rows.append((name, f"{low:.6g}" if low == high else f"{low:.6g} to {high:.6g}", unit))
    return pd.DataFrame(rows, columns=["Setting", "Value", "Unit"])
