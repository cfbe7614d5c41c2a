"""Cooldowns to score the predictors on, and the score."""

from pathlib import Path

import numpy as np
import xarray as xr

import hotleg
from hotleg.infra.cooldown.loggers import load_series
from hotleg.learning.cooldown.trials import hidden, visible
from hotleg.physics.cooldown.rigs import RIGS, Rig
from hotleg.physics.cooldown.simulator import simulate

REFERENCE_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
NOISE = 0.3  # K


def recorded(rig: Rig, seed: int) -> xr.Dataset:
    """A simulated cooldown as instruments give it: noisy temperatures, positions and radii, and nothing else."""
    series = simulate(rig, seed)[["temperature", "radius"]]
    series["temperature"].values[:] += np.random.default_rng(seed).normal(0, NOISE, series["temperature"].shape)
    return series


def own_bundles(count: int) -> list[xr.Dataset]:
    """Bundles of 68 rods from hotleg's simulator, each with its own packing and physics."""
    rng = np.random.default_rng(2)
    rigs = [
        RIGS["68-rods"].but(
            contact_conductance=1.5 * rng.lognormal(0, 0.7),
            contact_spread=rng.uniform(0.3, 1.0),
            radiation=rng.uniform(0.2, 0.8),
            wall_cooling=28 * rng.lognormal(0, 0.7),
            wall_unevenness=rng.uniform(0.1, 0.7),
        )
        for _ in range(count)
    ]
    return [recorded(rig, 100 + seed) for seed, rig in enumerate(rigs)]


def independent_bundles() -> list[xr.Dataset]:
    """Bundles from another simulator, where the reference data lie beside the checkout."""
    logs = sorted(REFERENCE_DATA.glob("bundles/bundle?.csv"))
    return [load_series(log, log.with_stem(f"{log.stem}_positions")) for log in logs]


def score(trial: xr.Dataset, **options: object) -> dict[str, float]:
    """Mean and worst error [%] on the hidden cells, the mean in kelvin, and how often [%] each band holds the truth."""
    result, cells = hotleg.reconstruct(visible(trial, 0), **options), hidden(trial, 0)
    truth = trial["temperature"].values
    error = np.abs(result["temperature"].values[cells] - truth[cells])
    percent = 100 * error / truth[cells]
    figures = {"mean": percent.mean(), "worst": percent.max(), "kelvin": error.mean()}
    if "uncertainty" in result:
        hottest = np.nanmax(truth, axis=1)
        figures["band"] = 100 * np.mean(error <= 1.96 * result["uncertainty"].values[cells])
        figures["hottest"] = 100 * np.mean(
            (result["hottest_low"].values <= hottest) & (hottest <= result["hottest_high"].values)
        )
        figures["flagged"] = np.count_nonzero(result["fault"])
    return figures
