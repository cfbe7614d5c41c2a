"""Reconciliation and monitoring, on simulated logs of the plant in examples/plant.toml."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import hotleg
from hotleg.infra.steam.plant import load_plant
from hotleg.infra.steam.typed import Typed

from .harness import Figure, measure

PLANT = Path(__file__).parents[1] / "examples" / "plant.toml"


def run(scale: float = 1.0) -> Iterator[Figure]:
    random, plant = np.random.default_rng(0), load_plant(PLANT)
    rows = int(100_000 * scale)
    fouling = random.uniform(-10e-6, 60e-6, rows)
    readings, deviations = simulated_readings(random.uniform(0.5, 1, rows), fouling, random)
    design = {name: reading.value for name, reading in plant.design.items()}

    hotleg.reconcile(design | {name: values[:10] for name, values in readings.items()}, {})
    start = time.process_time()
    sound = hotleg.reconcile(design | readings, deviations, boiling=plant.boiling)
    yield Figure("hotleg.reconcile", 1e6 * (time.process_time() - start) / rows, "µs/row")
    held = abs(sound.fouling - fouling) <= 1.96 * sound.fouling_uncertainty
    yield Figure("The 95% band holds the true fouling", 100 * float(held.mean()), "%", at_least=90, at_most=99)
    yield Figure("False alarms", 100 * float((~sound.consistent).mean()), "%")

    readings["steam_flow"] *= 1.1
    faulty = hotleg.reconcile(design | readings, deviations, boiling=plant.boiling)
    yield Figure("A 10% steam flow fault is caught", 100 * float((~faulty.consistent).mean()), "%", at_least=95)
    yield Figure("and that meter is the suspect", 100 * float((faulty.suspect == "steam_flow").mean()), "%")
    yield Figure(f"hotleg sg monitor, {365 * scale:g} days of one-minute rows", monitor_seconds(scale), "s", at_most=60)


def monitor_seconds(scale: float) -> float:
    with TemporaryDirectory() as folder:
        log, out = Path(folder) / "log.csv", Path(folder) / "trend"
        simulated_log(days=365 * scale, minutes=1).to_csv(log, index=False)
        return measure("sg", "monitor", log, "--plant", PLANT, "--out", out)[0]


def simulated_readings(
    load: np.ndarray, fouling: np.ndarray, random: np.random.Generator, noise: float = 1.0
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """What each instrument reads, with `noise` times its stated deviation, and that deviation, in default units."""
    plant = load_plant(PLANT)
    operating = {"power": load * plant.full_power["power"], "t_hot": plant.full_power["t_hot"] - 29 * (1 - load)}
    true = hotleg.solve(**plant.full_power | operating, fouling=fouling, boiling=plant.boiling)
    readings, deviations = {}, {}
    for name, instrument in plant.instruments.items():
        deviations[name] = instrument.deviation(Typed(name), true[name].values)
        readings[name] = true[name].values + noise * deviations[name] * random.standard_normal(len(load))
    return readings, deviations


def simulated_log(days: float, minutes: float, seed: int = 0) -> pd.DataFrame:
    """Fouling grows from 20 to 32e-6 m²K/W. There is a spell at low load, an outage, and a steam flow meter fault."""
    random, plant = np.random.default_rng(seed), load_plant(PLANT)
    times = pd.date_range("2026-01-01", periods=int(days * 1440 / minutes), freq=pd.Timedelta(minutes=minutes))
    age = np.linspace(0, 1, len(times))
    load = np.where((age > 0.2) & (age < 0.25), 0.7, 1.0)
    readings, _ = simulated_readings(load, 20e-6 + 12e-6 * age, random, noise=0.7)
    readings["steam_flow"][(age > 0.7) & (age < 0.8)] *= 1.1
    outage = {"power": 0, "primary_flow": 0, "steam_flow": 0, "steam_pressure": 0.1013}

    log = pd.DataFrame({"Timestamp": times.strftime("%Y-%m-%d %H:%M")})
    for name, instrument in plant.instruments.items():
        values = np.where((age > 0.45) & (age < 0.52), outage.get(name, 40.0), readings[name])
        typed = Typed(name, instrument.unit).from_default(values).round(1)
        log[instrument.column] = pd.Series(typed, dtype=object).mask(random.random(len(times)) < 0.01, "Bad")
    return log
