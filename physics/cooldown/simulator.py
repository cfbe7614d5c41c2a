"""A conduction cooldown as a network of heat capacities, joined by uneven contacts and by radiation."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.constants import Stefan_Boltzmann
from scipy.spatial import KDTree

from ...errors import InputError
from ..arrays import Array, Integers
from ..compiled import compiled
from .packings import Packing, pack_pebbles, pack_rods, stack_blocks
from .rigs import Rig

SECTORS = 24
LEVELS = 8  # of the wall of a core; a tube has one
OPERATING_TIME = 3.15e7  # s at full power before shutdown
SENSOR_NOISE = 0.3  # K
MAX_WORK = 5e11  # links times steps: about half an hour


class Network(NamedTuple):
    """Nodes are the bodies, then the wall's patches, and last the surroundings, whose capacity is infinite."""

    capacity: Array  # J/K
    power: Array  # W before shutdown
    links: Integers
    conductance: Array  # W/K
    radiance: Array  # W/K⁴


def simulate(rig: Rig, seed: int = 0) -> xr.Dataset:
    """The true temperatures of one random cooldown, as a series in metres, with the wall's by sector.

    >>> from .rigs import RIGS
    >>> truth = simulate(RIGS["68-rods"])
    >>> truth.temperature.shape, bool(truth.temperature.sel(time=400).mean() < 700)
    ((450, 68), True)
    """
    rng = np.random.default_rng(seed)
    packing = pack(rig, rng)
    network = connect(rig, packing, rng)
    start = np.full(len(network.capacity), rig.start_temperature)
    start[: rig.count] += rng.normal(0, rig.start_spread, rig.count)
    start[-1] = rig.surroundings
    time = np.arange(rig.readings) * rig.interval
    history = integrate(network, start, time)
    wall = history[:, rig.count : -1].reshape(len(time), -1, SECTORS).mean(axis=1)
    metres, kelvin = {"units": "m"}, {"units": "K"}
    return xr.Dataset(
        {
            "temperature": (("time", "rod"), history[:, : rig.count], kelvin),
            "wall_temperature": (("time", "sector"), wall, kelvin),
            "surroundings": ("time", history[:, -1], kelvin),
            "radius": ("rod", packing.radii, metres),
            "contacts": (("contact", "end"), packing.neighbours[packing.touching], {"units": "1"}),
            "on_wall": ("rod", packing.on_wall, {"units": "1"}),
        },
        coords={
            "time": ("time", time, {"units": "s"}),
            "angle": ("sector", np.degrees(_sector_angles()), {"units": "degree"}),
            **{axis: ("rod", values, metres) for axis, values in zip("xyz", packing.positions.T, strict=False)},
        },
        attrs={"source": f"simulated {rig.bodies}", "wall_radius": packing.wall_radius},
    )


def logged(truth: xr.Dataset, sensors: int, seed: int = 0) -> xr.DataArray:
    """What noisy thermocouples on some of the bodies, chosen at random, would read. `rod` is the body's position."""
    rng = np.random.default_rng([seed, 3])
    chosen = np.sort(rng.choice(truth.sizes["rod"], sensors, replace=False))
    readings = truth["temperature"].isel(rod=chosen).assign_coords(rod=chosen)
    return readings + rng.normal(0, SENSOR_NOISE, readings.shape)


def pack(rig: Rig, rng: np.random.Generator) -> Packing:
    if rig.bodies == "blocks":
        return stack_blocks(rig.count, rig.radius)
    radii = rig.radius * np.where(np.arange(rig.count) % 2, rig.size_ratio, 1.0)
    return pack_rods(radii, rng) if rig.bodies == "rods" else pack_pebbles(radii, rng)


def connect(rig: Rig, packing: Packing, rng: np.random.Generator) -> Network:
    """Join the bodies to each other and to the wall, and the wall to itself and to the surroundings."""
    levels = 1 if rig.bodies == "rods" else LEVELS
    patches = rig.count + np.arange(levels * SECTORS).reshape(levels, SECTORS)
    facing, facing_areas = _facing_wall(packing, patches)
    inner = np.vstack([packing.neighbours, facing])
    touching = np.concatenate([packing.touching, packing.on_wall[facing[:, 0]]])
    # A body that spans several patches still has one contact with the wall.
    share = np.concatenate([np.ones(len(packing.neighbours)), 1 / np.bincount(facing[:, 0])[facing[:, 0]]])
    contacts = rig.contact_conductance * touching * share * rng.lognormal(0, rig.contact_spread, len(inner))
    exchange = rig.radiation * np.concatenate([packing.view_areas, facing_areas])

    width, height = 2 * np.pi * packing.wall_radius / SECTORS, packing.height / levels
    around = np.column_stack([patches.ravel(), np.roll(patches, 1, axis=1).ravel()])
    upward = np.column_stack([patches[:-1].ravel(), patches[1:].ravel()])
    shape_factors = np.repeat([height / width, width / height], [len(around), len(upward)])
    along_wall = rig.wall_conductivity * rig.wall_thickness * shape_factors

    areas = np.bincount(facing[:, 1] - rig.count, facing_areas, patches.size)
    losing = areas * _uneven(rig.wall_unevenness, levels, rng).ravel()
    outward = np.column_stack([patches.ravel(), np.full(patches.size, patches.max() + 1)])

    wall_capacity = rig.wall_heat_capacity * rig.wall_thickness * areas
    return Network(
        capacity=np.concatenate([rig.heat_capacity * packing.volumes, wall_capacity, [np.inf]]),
        power=np.pad(rig.power_density * packing.volumes * _power_shape(packing), (0, patches.size + 1)),
        links=np.vstack([inner, around, upward, outward]).astype(np.uint32),
        conductance=np.concatenate([contacts, along_wall, rig.wall_cooling * losing]),
        radiance=Stefan_Boltzmann * np.concatenate([exchange, 0 * along_wall, rig.wall_emissivity * losing]),
    )


def integrate(network: Network, start: Array, time: Array) -> Array:
    """Temperature [K] of every node at each time [s], by Heun's method in steps that keep it stable."""
    history = np.empty((len(time), len(start)))
    history[0] = start
    conducting, radiating = (
        np.bincount(network.links.ravel(), np.repeat(strength, 2), len(start)) / network.capacity
        for strength in (network.conductance, network.radiance)
    )
    for now in range(1, len(time)):
        fastest = np.max(conducting + 4 * radiating * history[now - 1].max() ** 3)
        # No mode decays more than twice as fast as the fastest node, and Heun's method is stable up to 2.
        steps = 1 + (time[now] - time[now - 1]) * fastest / 0.8
        if not steps * len(network.links) * (len(time) - now) < MAX_WORK:
            raise InputError(
                f"Temperatures settle within {1 / fastest:.2g} s, too fast to follow for {time[-1]:g} s. "
                "Shorten the duration, or lower the conductances or the power."
            )
        edges = np.linspace(time[now - 1], time[now], int(steps) + 1)
        step = edges[1] - edges[0]
        history[now] = _advance(network, history[now - 1], step, np.diff(decay_energy(edges)) / step)
    return history


def decay_energy(time: Array) -> Array:
    """Decay heat released since shutdown, in seconds of full power: the integral of the Way-Wigner formula.

    An hour after shutdown the power is about 1%:

    >>> np.diff(decay_energy(np.array([3600.0, 3601.0]))).round(4)
    array([0.0101])
    """
    return np.asarray(0.0622 / 0.8 * (time**0.8 - (time + OPERATING_TIME) ** 0.8 + OPERATING_TIME**0.8))


def _sector_angles() -> Array:
    return (np.arange(SECTORS) + 0.5) * 2 * np.pi / SECTORS


def _facing_wall(packing: Packing, patches: Integers) -> tuple[Integers, Array]:
    """Pairs of a body and a patch, with their area [m²]: each spot on the wall faces the body nearest to it."""
    spacing, radius, levels = packing.radii.min() / 1.5, packing.wall_radius, len(patches)
    per_sector = int(2 * np.pi * radius / SECTORS / spacing) + 1
    rows = 1 if levels == 1 else levels * (int(packing.height / levels / spacing) + 1)
    # The wall's outline, as rings: up the side, and for a core also across the floor and the lid.
    rings, heights = np.full(rows, radius), (np.arange(rows) + 0.5) * packing.height / rows
    widths = np.full(rows, packing.height / rows)
    if levels > 1:
        count = int(radius / spacing) + 1
        rings = np.concatenate([rings, np.tile((np.arange(count) + 0.5) * radius / count, 2)])
        heights = np.concatenate([heights, np.repeat([0, packing.height], count)])
        widths = np.concatenate([widths, np.full(2 * count, radius / count)])
    ring, spoke = np.mgrid[: len(rings), : SECTORS * per_sector].reshape(2, -1)
    turn = 2 * np.pi / (SECTORS * per_sector)
    angle = (spoke + 0.5) * turn
    spots = np.column_stack([rings[ring] * np.cos(angle), rings[ring] * np.sin(angle), heights[ring]])
    body = KDTree(packing.positions).query(spots[:, : packing.positions.shape[1]])[1]
    level = np.minimum(heights / packing.height * levels, levels - 1).astype(int)
    spot_pairs = np.column_stack([body, patches[level[ring], spoke // per_sector]])
    pairs, pair = np.unique(spot_pairs, axis=0, return_inverse=True)
    return pairs, np.asarray(np.bincount(pair, (rings * widths * turn)[ring]), dtype=float)


def _uneven(spread: float, levels: int, rng: np.random.Generator) -> Array:
    """A smooth random factor of mean 1 for each patch of the wall."""
    waves = np.arange(1, 4)[:, None, None]
    phase, twist = rng.uniform(-np.pi, np.pi, (2, len(waves), 1, 1))
    rise = np.linspace(0, 1, levels)[:, None]
    field = np.sum(np.cos(waves * _sector_angles() + phase + twist * rise) / waves, axis=0)
    factor = np.exp(spread * field / field.std())
    return np.asarray(factor / factor.mean())


def _power_shape(packing: Packing) -> Array:
    """Power density over its mean: a cosine across and along the core, flattened by the reflector."""
    shape = np.cos(np.hypot(*packing.positions.T[:2]) / packing.wall_radius)
    if packing.positions.shape[1] == 3:
        shape *= np.cos(2 * packing.positions[:, 2] / packing.height - 1)
    return np.asarray(shape / np.average(shape, weights=packing.volumes))


@compiled()
def _advance(network: Network, temperature: Array, step: float, decay_shares: Array) -> Array:
    for decay_share in decay_shares:
        slope = _warming(network, temperature, decay_share)
        temperature = temperature + step / 2 * (slope + _warming(network, temperature + step * slope, decay_share))
    return temperature


@compiled()
def _warming(network: Network, temperature: Array, decay_share: float) -> Array:
    """Rate of change [K/s] of each node."""
    links, conductance, radiance = network.links, network.conductance, network.radiance
    heat = decay_share * network.power
    for link in range(len(links)):
        i, j = links[link, 0], links[link, 1]
        a, b = temperature[i], temperature[j]
        flow = (a - b) * (conductance[link] + radiance[link] * (a + b) * (a * a + b * b))
        heat[i] -= flow
        heat[j] += flow
    return heat / network.capacity
