"""The exact solver, per core, against what an engineer would write: seuif97's properties under SciPy's `brentq`."""

import math
import time
from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq
from seuif97 import pt, pt2h, pt2v, tx2h, tx2p

import hotleg
from hotleg.physics.steam.closure import FIRM, SOFT, TRIPLES
from hotleg.physics.steam.quantities import NAMES, TABLE_2_RANGES

from .harness import Figure, measure

PRESSURE, FOULING, CONDUCTIVITY = 15.51, 5.28e-5, 18.8
HEAT_CAPACITY, VISCOSITY, THERMAL_CONDUCTIVITY = 8, 24, 26  # seuif97's numbers for them
ONE_CASE = (
    "power=733MW primary_flow=89839gpm t_hot=602degF tube_diameter=0.875in tube_wall=0.05in area=44430ft2 "
    "tubes=3260 t_feed=435degF"
)


def run(scale: float = 1.0) -> Iterator[Figure]:
    cases = table_2_cases(int(1e6 * scale))
    peer = peer_seconds_per_case(table_2_cases(max(int(2e4 * scale), 2000)))
    yield Figure("Peer, forward", 1e6 * peer, "µs/case")

    forward = seconds_per_case(cases)
    yield Figure("hotleg.solve, forward", 1e6 * forward, "µs/case")
    yield Figure("Forward, against the peer", peer / forward, "×", at_least=40)
    pressures = np.random.default_rng(1).uniform(15, 17, len(cases["power"]))
    varied = seconds_per_case(cases | {"primary_pressure": pressures})
    yield Figure("Forward with a primary pressure per case, against the peer", peer / varied, "×", at_least=40)

    solved = hotleg.solve(**table_2_cases(60_000))
    states = {name: solved[name].values[solved.status.values == 0][:50_000] for name in NAMES}
    times = {
        triple: seconds_per_case({name: states[name] for name in NAMES if name not in triple}, repeats=1)
        for triple in TRIPLES
    }
    slowest = max(times, key=times.__getitem__)
    yield Figure("Median triple, against the peer's forward", peer / float(np.median([*times.values()])), "×")
    yield Figure(f"Slowest triple ({', '.join(slowest)}), against it", peer / times[slowest], "×", at_least=10)
    for kind, triples in (("firm", FIRM), ("soft", SOFT)):
        yield Figure(f"Worst round trip, {kind} triples", max(round_trip_error(states, triple) for triple in triples))
    yield Figure("One case from the command line, warm", min(command_seconds() for _ in range(3)), "s", at_most=2)


def table_2_cases(count: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(count)
    return {name: random.uniform(low, high, count) for name, (low, high) in TABLE_2_RANGES.items()}


def seconds_per_case(known: dict[str, np.ndarray], repeats: int = 3) -> float:
    hotleg.solve(**{name: values[:10] for name, values in known.items()})
    start = time.process_time()
    for _ in range(repeats):
        cases = hotleg.solve(**known).status.size
    return (time.process_time() - start) / repeats / cases


def round_trip_error(states: dict[str, np.ndarray], triple: tuple[str, ...]) -> float:
    """Relative, on whichever branch is nearer the first state."""
    known = {name: values for name, values in states.items() if name not in triple}
    results = (hotleg.solve(**known, branch=branch) for branch in ("high", "low"))
    errors = [[abs(result[name].values / states[name] - 1) for name in triple] for result in results]
    return float(np.max(errors, axis=1).min(axis=0).max())


def command_seconds() -> float:
    return measure("sg", "solve", *ONE_CASE.split())[0]


def peer_seconds_per_case(cases: dict[str, np.ndarray]) -> float:
    rows = [dict(zip(cases, row, strict=True)) for row in np.column_stack([*cases.values()]).tolist()]
    start = time.process_time()
    pressures = [peer_forward(**row)[1] for row in rows]
    seconds = time.process_time() - start
    # seuif97's conductivity lacks the critical enhancement, so the two agree only to a few parts in a thousand.
    assert np.nanmax(abs(pressures / hotleg.solve(**cases).steam_pressure.values - 1)) < 0.01
    return seconds / len(rows)


def peer_forward(
    power: float,
    primary_flow: float,
    t_hot: float,
    tube_diameter: float,
    tube_wall: float,
    area: float,
    tubes: float,
    t_feed: float,
) -> tuple[float, float, float]:
    """t_cold, steam_pressure and steam_flow, or NaN where there are none."""
    outer, inner, hot_enthalpy = tube_diameter / 1e3, (tube_diameter - 2 * tube_wall) / 1e3, pt2h(PRESSURE, t_hot)

    def primary(t: float) -> float:
        return primary_flow / 3600 / pt2v(PRESSURE, t) * (hot_enthalpy - pt2h(PRESSURE, t)) - 1e3 * power

    def transfer(t: float) -> float:
        boiling = 57.59 * math.exp(tx2p(t, 1) / 15.5) * (t_mean - t) ** 3
        log_mean = (t_hot - t_cold) / math.log((t_hot - t) / (t_cold - t))
        return area * log_mean / (resistance + 1 / boiling) - 1e6 * power

    try:
        t_cold = brentq(primary, 100, t_hot, xtol=1e-8)
        t_mean = (t_hot + t_cold) / 2
        cp, mu, k = (pt(PRESSURE, t_mean, number) for number in (HEAT_CAPACITY, VISCOSITY, THERMAL_CONDUCTIVITY))
        reynolds = primary_flow / 3600 / pt2v(PRESSURE, t_cold) / (tubes * math.pi / 4 * inner * mu)
        film = 0.023 * reynolds**0.8 * (1e3 * cp * mu / k) ** 0.4 * k / inner
        resistance = outer / inner / film + outer / (2 * CONDUCTIVITY) * math.log(outer / inner) + FOULING
        t_steam = brentq(transfer, t_feed, t_cold - 1e-6, xtol=1e-8)
    except ValueError:
        return math.nan, math.nan, math.nan
    pressure = tx2p(t_steam, 1)
    return t_cold, pressure, 1e3 * power / (tx2h(t_steam, 1) - pt2h(pressure, t_feed))
