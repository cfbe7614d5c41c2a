"""The SVR's parameters, chosen by how well they predict sensors that are held out."""

from dataclasses import replace
from itertools import product

import numpy as np
import xarray as xr

from ...errors import InputError
from ...physics.cooldown.contacts import complete_geometry
from .graph import diffusion_columns, graph_laplacian
from .svr import SVRParameters, fit_svr, training_set
from .trials import MIN_SENSORS, fold_count, hidden, in_turn, thinned

# Each range holds the paper's value. With l0 = 0 the surroundings play no part, as suits a room or a field.
SIGMAS = (1.0, 2.1, 4.5, 10.0, 25.0)
WALL_WEIGHTS = (0.0, 0.1, 0.625)
CAPS = (5e2, 1.5e3, 5e3, 1.5e4, 5e4, 1.5e5, 5e5, 1.5e6)  # a wider kernel is also lower, and needs a higher cap
OVERSHOOT = 1.1
TUNING_TIMES = 30

Verdict = tuple[float, SVRParameters]  # the mean error [K] that these parameters gave


def tuned_parameters(series: xr.Dataset, **fixed: float) -> SVRParameters:
    """The best parameters for a series, other than those that are `fixed`."""
    trial = tuning_trial(series)
    caps = (fixed["C"],) if "C" in fixed else CAPS
    _, best = best_of([best_cap(trial, kernel, caps) for kernel in candidate_kernels(**fixed)])
    return best


def tuning_trial(series: xr.Dataset) -> xr.Dataset:
    trial = in_turn(thinned(complete_geometry(series), TUNING_TIMES), seed=0)
    if not fold_count(trial):
        raise InputError(f"Tuning holds sensors out, so it needs at least {MIN_SENSORS}. Give the parameters instead.")
    return trial


def candidate_kernels(**fixed: float) -> list[SVRParameters]:
    """One set of parameters for each diffusion kernel that is worth trying."""
    candidates = (SVRParameters(**{"sigma": sigma, "l0": l0} | fixed) for sigma, l0 in product(SIGMAS, WALL_WEIGHTS))
    return list(dict.fromkeys(candidates))


def best_cap(trial: xr.Dataset, parameters: SVRParameters, caps: tuple[float, ...] = CAPS) -> Verdict:
    """Raise C until the fit overshoots, with one diffusion kernel: on a large graph that costs more than the fits."""
    nodes, samples = training_set(trial, parameters.theta0)
    spatial = diffusion_columns(graph_laplacian(trial, parameters.l0), parameters.sigma, nodes)[nodes]
    rounds = [np.pad(hidden(trial, fold), [(0, 0), (0, 1)])[:, nodes] for fold in range(fold_count(trial))]
    time = trial["time"].values.astype(float)

    def judge(candidate: SVRParameters) -> Verdict:
        errors = []
        for withheld in rounds:
            sources, bias = fit_svr(time, np.where(withheld, np.nan, samples), spatial, candidate)
            errors.append((sources @ spatial + bias - samples)[withheld])
        return float(np.abs(np.concatenate(errors)).mean()), candidate

    verdicts: list[Verdict] = []
    for cap in caps:
        verdicts.append(judge(replace(parameters, C=cap)))
        if verdicts[-1][0] > OVERSHOOT * best_of(verdicts)[0]:
            break
    return best_of(verdicts)


def best_of(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: verdict[0])
