"""The paper's equations as printed, on iapws's own properties, and states to try the solver on."""

from math import exp, log, pi

import numpy as np
from iapws import IAPWS97

import hotleg
from hotleg.physics.steam.quantities import TABLE_2_RANGES

REFERENCE_UNIT = {
    "power": 733, "primary_flow": 20404.7, "t_hot": 316.7, "tube_diameter": 22.23, "tube_wall": 1.27,
    "area": 4127.7, "tubes": 3260, "t_feed": 223.9,
}  # fmt: skip
AP1000 = {
    "power": 1700, "primary_flow": 35772.1, "t_hot": 321.111, "tube_diameter": 17.472, "tube_wall": 1.016,
    "area": 11477, "tubes": 10025, "t_feed": 226.667, "primary_pressure": 15.513,
}  # fmt: skip
PGV_1000 = {
    "power": 750, "primary_flow": 21200, "t_hot": 320, "tube_diameter": 16, "tube_wall": 1.5,
    "area": 6115, "tubes": 11000, "t_feed": 220, "primary_pressure": 15.7,
}  # fmt: skip


def worst_residual(case, boiling="paper"):
    """The largest relative imbalance of one solved case."""
    v = {"plugging": 0, "blowdown": 0, "moisture": 0} | {name: case[name].item() for name in case}
    t_mean, p, watts = (v["t_hot"] + v["t_cold"]) / 2, v["steam_pressure"], 1e6 * v["power"]
    hot, cold, mean = (IAPWS97(T=t + 273.15, P=v["primary_pressure"]) for t in (v["t_hot"], v["t_cold"], t_mean))
    steam, boiling_water, feed = IAPWS97(P=p, x=1), IAPWS97(P=p, x=0), IAPWS97(T=v["t_feed"] + 273.15, P=p)
    t_steam, flow = steam.T - 273.15, v["primary_flow"] / 3600 * cold.rho

    outer, inner = v["tube_diameter"] / 1e3, (v["tube_diameter"] - 2 * v["tube_wall"]) / 1e3
    area, tubes = (1 - v["plugging"]) * v["area"], (1 - v["plugging"]) * v["tubes"]
    velocity = flow / (mean.rho * tubes * pi / 4 * inner**2)
    inside = 0.023 * (mean.rho * inner * velocity / mean.mu) ** 0.8 * mean.Prandt**0.4 * mean.k / inner
    flux = watts / area
    outside = {
        "paper": 57.59 * exp(p / 15.5) * (t_mean - t_steam) ** 3,
        "thom": flux / (22.65 * (flux / 1e6) ** 0.5 * exp(-p / 8.7)),
        "jens-lottes": flux / (25 * (flux / 1e6) ** 0.25 * exp(-p / 6.2)),
    }[boiling]
    wall = outer / (2 * v["tube_conductivity"]) * log(outer / inner)
    log_mean = (v["t_hot"] - v["t_cold"]) / log((v["t_hot"] - t_steam) / (v["t_cold"] - t_steam))

    wet_steam = (1 - v["moisture"]) * steam.h + v["moisture"] * boiling_water.h
    heats = (
        1e3 * flow * (hot.h - cold.h),
        1e3 * (v["steam_flow"] * (wet_steam - feed.h) + v["blowdown"] * (boiling_water.h - feed.h)),
        area * log_mean / (outer / inner / inside + 1 / outside + wall + v["fouling"]),
    )
    return max(abs(heat / watts - 1) for heat in heats)


def table_2_states(count, seed=0):
    return _solved(_table_2_inputs(2 * count, np.random.default_rng(seed)), count, "paper")


def unusual_states(count, boiling, seed=0):
    """Low power and flow, cold feedwater, thick walls, and every optional quantity varied."""
    random, drawn = np.random.default_rng(seed), 4 * count
    inputs = _table_2_inputs(drawn, random)
    for name, (low, high) in {"power": (0.05, 1.2), "primary_flow": (0.3, 1.5), "tube_wall": (0.5, 2.5)}.items():
        inputs[name] *= np.exp(random.uniform(log(low), log(high), drawn))
    ranges = {
        "t_hot": (150, 350), "t_feed": (5, 270), "primary_pressure": (8, 24), "fouling": (-1e-5, 1e-4),
        "tube_conductivity": (12, 60), "plugging": (0, 0.2), "moisture": (0, 0.02), "blowdown": (0, 1),
    }  # fmt: skip
    return _solved(inputs | {name: random.uniform(*ends, drawn) for name, ends in ranges.items()}, count, boiling)


def without(state, *names):
    return {name: value for name, value in state.items() if name not in names}


def _table_2_inputs(count, random):
    return {name: random.uniform(*ends, count) for name, ends in TABLE_2_RANGES.items()}


def _solved(inputs, count, boiling):
    result = hotleg.solve(**inputs, boiling=boiling)
    kept = np.flatnonzero(result.status == 0)[:count]
    assert len(kept) == count
    return {name: result[name].values[kept] for name in result if name != "status"}
