"""The default cooldown predictor: accuracy, band, fault detection and cost, over many seeds and splits."""

import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import xarray as xr

import hotleg
from hotleg.infra.cooldown.loggers import load_series
from hotleg.learning.cooldown.baselines import inverse_distance
from hotleg.learning.cooldown.placement import trial_of
from hotleg.learning.cooldown.trials import hidden, visible
from hotleg.physics.cooldown.rigs import RIGS

from .bundles import REFERENCE_DATA, independent_bundles, own_bundles, recorded, score
from .harness import Figure


def run(scale: float = 1.0) -> Iterator[Figure]:
    def scaled(count: int) -> int:
        return max(1, round(count * scale))

    independent, own = independent_bundles(), own_bundles(scaled(12))
    if independent:
        yield from _bundles("Independent bundles", independent * scaled(8))
    yield from _bundles("Own bundles", own)
    yield from _harder((independent or own) * scaled(2))
    yield from _faults((independent or own) * scaled(2))
    for name, log, limit in (("Fire test", "nist_nrc_test03", 0.7), ("Weather stations", "molene", None)):
        if (path := REFERENCE_DATA / "sensors" / f"{log}_K.csv").exists():
            yield from _real(name, load_series(path, path.with_name(f"{log}_positions.csv")), scaled(40), limit)
    yield from _cores(scale)


def _split(series: xr.Dataset, seed: int, opening: float = 30.0, sensors: int | None = None) -> xr.Dataset:
    order = np.random.default_rng(seed).permutation(series.sizes["rod"])
    return trial_of(series, order[: sensors or len(order) // 2], opening)


def _average(trials: list[xr.Dataset], **options: object) -> pd.Series:
    return pd.DataFrame([score(trial, **options) for trial in trials]).mean()


def _bundles(name: str, bundles: list[xr.Dataset]) -> Iterator[Figure]:
    trials = [_split(bundle, seed) for seed, bundle in enumerate(bundles)]
    start = time.process_time()
    ours = _average(trials)
    seconds, svr = (time.process_time() - start) / len(trials), _average(trials, method="svr")
    yield Figure(f"{name}, {len(trials)} splits: mean error", ours["mean"], "%", at_most=0.5)
    yield Figure("  worst error", ours["worst"], "%", at_most=3)
    yield Figure("  mean error", ours["kelvin"], "K")
    yield Figure("  truth within the 95% band", ours["band"], "%", at_least=88, at_most=99)
    yield Figure("  hottest rod within its band", ours["hottest"], "%", at_least=88)
    yield Figure("  sound sensors flagged, per split", ours["flagged"], at_most=0.1)
    yield Figure("  CPU time", seconds, "s")
    yield Figure("  the SVR's mean error", svr["mean"], "%")
    yield Figure("  the SVR's worst error", svr["worst"], "%")


def _harder(bundles: list[xr.Dataset]) -> Iterator[Figure]:
    rng, trials = np.random.default_rng(0), [_split(bundle, seed) for seed, bundle in enumerate(bundles)]
    patchy = [trial.assign(temperature=trial["temperature"].where(rng.random((450, 68)) > 0.2)) for trial in trials]
    cases = {
        "No opening period": _average([trial.assign(opening=0.0) for trial in trials]),
        "No radii": _average([trial.drop_vars("radius") for trial in trials]),
        "A random third of the times": _average([trial.isel(time=rng.random(450) < 1 / 3) for trial in trials]),
        "A fifth of the readings lost": _average(patchy),
        "Causal": _average(trials, causal=True),
    }
    for name, figures in cases.items():
        yield Figure(f"{name}: mean error", figures["mean"], "%")
        yield Figure("  truth within the 95% band", figures["band"], "%")


def _faults(bundles: list[xr.Dataset]) -> Iterator[Figure]:
    """In each split, one sensor sticks at 100 s and another drifts by 0.1 K/s from 150 s."""
    found, errors = [], []
    for seed, bundle in enumerate(bundles):
        trial = _split(bundle, seed)
        series, (stuck, drifting) = visible(trial, 0), np.flatnonzero(trial["fold"] < 0)[:2]
        readings, cells = series["temperature"].values, hidden(trial, 0)
        readings[100:, stuck] = readings[100, stuck]
        readings[:, drifting] += 0.1 * (series["time"].values - 150).clip(min=0)
        result = hotleg.reconstruct(series)
        found.append(result["fault"].values[[stuck, drifting]] == [1, 2])
        errors.append(np.abs(result["temperature"] / trial["temperature"] - 1).values[cells].mean())
    yield Figure("Stuck sensors flagged", 100 * np.mean(found, axis=0)[0], "%")
    yield Figure("Drifting sensors flagged", 100 * np.mean(found, axis=0)[1], "%")
    yield Figure("  mean error with both faults", 100 * np.mean(errors), "%", at_most=0.5)


def _real(name: str, series: xr.Dataset, splits: int, limit: float | None) -> Iterator[Figure]:
    trials = [_split(series, seed, opening=0) for seed in range(splits)]
    ours = _average(trials)
    baseline = np.mean(
        [
            np.abs(inverse_distance(visible(trial, 0)) - trial["temperature"].values)[hidden(trial, 0)].mean()
            for trial in trials
        ]
    )
    yield Figure(f"{name}, {splits} splits: mean error", ours["kelvin"], "K")
    yield Figure("  over inverse-distance weighting's", ours["kelvin"] / baseline, at_most=limit)
    yield Figure("  truth within the 95% band", ours["band"], "%")
    yield Figure("  sensors flagged, per split", ours["flagged"])


def _cores(scale: float) -> Iterator[Figure]:
    full = max(2500, round(27_000 * scale))
    jobs = [("blocks", 366, 60), ("pebbles", full // 10, 200), ("pebbles", full, 200)]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:  # each with its own peak memory
        blocks, small, large = pool.map(_core, *zip(*jobs, strict=True))
    for name, figures in (("366 blocks, 60 sensors", blocks), (f"{full:,} pebbles, 200 sensors", large)):
        yield Figure(f"{name}, 1,000 times, no opening period: mean error", figures["kelvin"], "K")
        yield Figure("  inverse-distance weighting's", figures["baseline"], "K")
        yield Figure("  truth within the 95% band", figures["band"], "%")
        yield Figure("  hottest body within its band", figures["hottest"], "%")
    yield Figure("  CPU time", large["seconds"], "s")
    yield Figure("  over that for a tenth of the pebbles", large["seconds"] / small["seconds"], at_most=13)
    yield Figure("  peak memory, with the truth and the scoring", large["gigabytes"], "GB", at_most=4)


def _core(rig: str, count: int, sensors: int) -> dict[str, float]:
    trial = _split(recorded(RIGS[rig].but(count=count), seed=0), seed=0, opening=0, sensors=sensors)
    start = time.process_time()
    figures = score(trial) | {"seconds": time.process_time() - start}
    figures["gigabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    errors = inverse_distance(visible(trial, 0)) - trial["temperature"].values
    return figures | {"baseline": np.abs(errors[hidden(trial, 0)]).mean()}
