"""Twelve placed sensors against the SVR with 34 random ones. The placement sees positions only, never temperatures."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from hotleg.learning.cooldown.placement import place_sensors, trial_of

from .bundles import independent_bundles, own_bundles, score
from .harness import Figure


def run(scale: float = 1.0) -> Iterator[Figure]:
    for name, bundles in (("Independent", independent_bundles()), ("Own", own_bundles(max(1, round(8 * scale))))):
        for opening in (30, 0) if bundles else ():
            yield from _compare(f"{name} bundles, {opening} s opening", bundles, opening, max(1, round(3 * scale)))


def _compare(name: str, bundles: list[xr.Dataset], opening: float, draws: int) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    placed, random, svr = [], [], []
    for bundle in bundles:
        sensors = place_sensors(bundle.drop_dims("time"), 12)["body"].values[:12]
        placed.append(score(trial_of(bundle, sensors, opening))["mean"])
        for order in (rng.permutation(68) for _ in range(draws)):
            random.append(score(trial_of(bundle, order[:12], opening))["mean"])
            svr.append(score(trial_of(bundle, order[:34], opening), method="svr")["mean"])
    yield Figure(f"{name}: mean error with 12 placed sensors", np.mean(placed), "%", at_most=round(np.mean(svr), 2))
    yield Figure("  with 12 random ones", np.mean(random), "%")
    yield Figure("  the SVR's with 34 random ones", np.mean(svr), "%")
