"""Each feature through each interface, on a small and a large input, in wall time.

"Python" is the call in a warm process. "flow" is the flow, with its files and report, on a server and a cluster that
are up already. "command" is the whole program, which starts its own. A peer does the Python call's job, or
for a scan only solves, on every core. The SVR's peer takes minutes, and is in the topic `svr`.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from dask.system import CPU_COUNT
from scipy import ndimage

import hotleg
from hotleg.flows.catalogue import find_flow
from hotleg.infra.cooldown.loggers import load_series
from hotleg.infra.services import services
from hotleg.infra.steam.plant import load_plant
from hotleg.infra.steam.study import Study
from hotleg.learning.cooldown.placement import place_sensors
from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate
from hotleg.tasks.steam.sensitivity import sensitivities

from .extraction import rod_labels
from .harness import Figure, measure
from .monitor import PLANT, simulated_log, simulated_readings
from .solver import peer_seconds_per_case, table_2_cases
from .video import write_recording


@dataclass
class Feature:
    name: str  # of its command and its flow
    size: str
    words: list[object]  # the command's arguments
    arguments: dict[str, object] | None  # the flow's
    call: Callable[[], object] | None
    out: str = "result"
    peer: tuple[str, Callable[[], float]] | None = None  # its name, and a measurement of its seconds


def run(scale: float = 1.0) -> Iterator[Figure]:
    yield Figure("hotleg --help", min(measure("--help")[0] for _ in range(5)), "s", at_most=0.5)
    with TemporaryDirectory() as temporary:
        yield Figure("An empty flow on stock Prefect and Dask: command", _bare_flow_seconds(Path(temporary)), "s")
        features = []
        for large in (False, True):
            (folder := Path(temporary, "large" if large else "small")).mkdir()
            features += [*_steam(folder, scale if large else 0), *_cooldown(folder, scale if large else 0)]
        flows = _time_flows(features, Path(temporary))
        for index, feature in sorted(enumerate(features), key=lambda item: item[1].name):
            label = f"{feature.name}, {feature.size}"
            if feature.peer:
                yield Figure(f"{label}: {feature.peer[0]}", feature.peer[1](), "s")
            if feature.call:
                yield Figure(f"{label}: Python", min(_seconds(feature.call) for _ in range(2)), "s")
            if index in flows:
                yield Figure(f"{label}: flow", flows[index], "s")
            out = Path(temporary, f"command-{index}", feature.out)
            yield Figure(f"{label}: command", measure(*feature.name.split(), *feature.words, "--out", out)[0], "s")


def _time_flows(features: list[Feature], folder: Path) -> dict[int, float]:
    def time_one(feature: Feature, out: Path) -> float:
        return _seconds(lambda: find_flow(feature.name)(**feature.arguments, out=out))

    flows = {index: feature for index, feature in enumerate(features) if feature.arguments}
    with services():
        for index, feature in list(flows.items())[: len(flows) // 2]:  # the small ones, for the workers' imports
            time_one(feature, folder / f"warm-up-{index}")
        return {index: time_one(feature, folder / f"flow-{index}") for index, feature in flows.items()}


def _bare_flow_seconds(folder: Path) -> float:
    command, variables = [sys.executable, "-m", "benchmarks.bare_flow"], {"PREFECT_HOME": str(folder / "prefect")}
    start = partial(subprocess.run, command, env=os.environ | variables, check=True, capture_output=True)
    return min(_seconds(start) for _ in range(2))  # the first builds a database


def _brentq(cases: int, cores: int = 1) -> tuple[str, Callable[[], float]]:
    """Timed on up to 20,000 of the cases."""
    return "seuif97 under brentq", lambda: cases / cores * peer_seconds_per_case(table_2_cases(min(cases, 20_000)))


def _labelled_means(film: Path) -> float:
    """The time to read the frames, and to average the rods over labels that are handed over."""
    labels = rod_labels(hotleg.extract(hotleg.read_video(film)), hotleg.read_video(film)["temperature"].shape[1:])
    rods = np.arange(1, labels.max() + 1)
    return _seconds(lambda: [ndimage.mean(frame, labels, rods) for frame in hotleg.read_video(film).temperature.values])


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _steam(folder: Path, scale: float) -> Iterator[Feature]:
    """Scale 0 gives the small inputs."""
    rows = max(10, round(200_000 * scale))
    known = table_2_cases(rows)
    pd.DataFrame(known).to_csv(folder / "cases.csv", index=False)
    call = partial(hotleg.solve, **known)
    yield Feature("sg solve", f"{rows:,} rows", [folder / "cases.csv"], None, call, "out.csv", _brentq(rows))

    study = Study(cases=max(1000, round(5_000_000 * scale)))
    peer = _brentq(study.size, CPU_COUNT)
    yield Feature("sg scan", f"{study.size:,} cases", ["--cases", study.size], {"study": study}, None, peer=peer)

    samples = 2**16 if scale >= 1 else 2**8
    arguments, call = {"study": Study(), "samples": samples}, partial(sensitivities, Study(), samples)
    yield Feature("sg sensitivity", f"{samples:,} samples", ["--samples", samples], arguments, call)

    solved = hotleg.solve(**table_2_cases(max(500, round(50_000 * scale))))
    solved.to_dataframe().query("status == 0").drop(columns="status").to_csv(table := folder / "runs.csv", index=False)
    words, arguments = [table, "--recipe", "quick"], {"cases": table, "recipe": "quick"}
    yield Feature("sg train", f"quick, {solved.status.size:,} cases", words, arguments, None)

    minutes, plant = round(1440 * max(2, 100 * scale)), load_plant(PLANT)
    simulated_log(minutes / 1440, minutes=1, seed=1).to_csv(log := folder / "plant.csv", index=False)
    readings, deviations = simulated_readings(np.ones(minutes), np.full(minutes, 2e-5), np.random.default_rng(1))
    measured = {name: reading.value for name, reading in plant.design.items()} | readings
    words, arguments = [log, "--plant", PLANT], {"log": log, "plant": PLANT}
    yield Feature("sg monitor", f"{minutes:,} rows", words, arguments, lambda: hotleg.reconcile(measured, deviations))


def _cooldown(folder: Path, scale: float) -> Iterator[Feature]:
    seconds = max(1, round(30 * scale))
    write_recording(film := folder / "rods.seq", seconds)
    size = f"{30 * seconds} frames"
    yield Feature("cooldown ingest", size, [film], {"recording": film}, lambda: hotleg.read_video(film).load())
    call, peer = lambda: hotleg.extract(hotleg.read_video(film)), ("ndimage.mean", partial(_labelled_means, film))
    yield Feature("cooldown extract", size, [film], {"stack": film}, call, peer=peer)

    name, count = ("pebbles", max(300, round(5000 * scale))) if scale else ("68-rods", 68)
    rig, size = RIGS[name].but(count=count), f"{count:,} {name.removeprefix('68-')}"
    words = [name, "--count", count, "--seed", 9]
    yield Feature("cooldown simulate", size, words, {"rig": rig, "seed": 9}, lambda: simulate(rig, 9))

    measure("cooldown", "simulate", *words, "--out", folder / "core")
    log, positions = folder / "core/log.csv", folder / "core/positions.csv"
    series = load_series(log, positions)
    words, arguments = [log, "--positions", positions], {"series": log, "positions": positions}
    yield Feature("cooldown predict", size, words, arguments, lambda: hotleg.reconstruct(series))
    bodies = series.drop_dims("time")
    yield Feature("cooldown place", size, [positions], {"source": positions}, lambda: place_sensors(bodies, 12))
