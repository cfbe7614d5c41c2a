"""Where the bodies lie: rods settled in a level tube, pebbles jammed in a vessel, and stacked hexagonal blocks."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Array, Integers, Mask
from ..compiled import compiled

ROD_FILL = 0.765  # 68 rods of 4.88 mm in the paper's 46 mm tube
PEBBLE_FILL = 0.63
BED_ASPECT = 2.2  # height over radius, as in HTR-10
BLOCK_ASPECT = 0.8 / 0.18  # height over half the width across the flats

_TOUCH = 0.02  # a gap under this share of the radii counts as a contact
_SIGHT = 1.5  # bodies see each other out to this multiple of their touching distance
_SKIN = 0.8  # in smallest radii: no body moves half as far before its neighbours are listed again


@dataclass(frozen=True)
class Packing:
    """Bodies in an upright cylinder about the z axis, in metres. Rods have no z, and are one metre long."""

    positions: Array
    radii: Array
    volumes: Array
    wall_radius: float
    height: float
    on_wall: Mask
    neighbours: Integers  # pairs that exchange radiation
    view_areas: Array  # of each pair: area times view factor
    touching: Mask  # of each pair


def pack_rods(radii: Array, rng: np.random.Generator) -> Packing:
    """Let rods settle towards -y in a tube that they nearly fill. If they jam, the tube is widened until they fit."""
    wall_radius = float(np.sqrt(np.sum(radii**2) / ROD_FILL))
    positions = _scatter(len(radii), wall_radius - radii.max(), rng)
    weight = 0.002 * radii.min() / np.sqrt(len(radii))  # light enough that the lowest rods barely overlap
    _relax(positions, radii, wall_radius, height=0.0, weight=0.0, rounds=20)
    while True:
        _relax(positions, radii, wall_radius, height=0.0, weight=weight, rounds=30 + len(radii) // 20)
        pairs, separation = _in_sight(positions, radii)
        if separation.min(initial=1.0) > 1 - _TOUCH / 4:
            break
        wall_radius *= 1.005
    distances = separation * radii[pairs].sum(axis=1)
    view_areas = 2 * radii[pairs] * np.arcsin(radii[pairs[:, ::-1]] / distances[:, None])
    return Packing(
        positions,
        radii,
        volumes=np.pi * radii**2,
        wall_radius=wall_radius,
        height=1.0,
        on_wall=np.hypot(*positions.T) + radii * (1 + 2 * _TOUCH) > wall_radius,
        neighbours=pairs,
        view_areas=view_areas.mean(axis=1),
        touching=separation < 1 + _TOUCH,
    )


def pack_pebbles(radii: Array, rng: np.random.Generator) -> Packing:
    """Jam pebbles at random. A fixed number of steps does it, where pouring would take longer the deeper the bed."""
    volumes = 4 / 3 * np.pi * radii**3
    loose_layer = 0.25 * radii.max()  # spheres pack less densely against a wall
    wall_radius = float(np.cbrt(volumes.sum() / (PEBBLE_FILL * np.pi * BED_ASPECT)) + loose_layer)
    height = BED_ASPECT * wall_radius
    across = _scatter(len(radii), wall_radius - radii.max(), rng)
    positions = np.column_stack([across, rng.uniform(radii, height - radii)])
    _relax(positions, radii, wall_radius, height, weight=0.0, rounds=12)
    pairs, separation = _in_sight(positions, radii)
    sine = radii[pairs[:, ::-1]] / (separation * radii[pairs].sum(axis=1))[:, None]
    view_areas = 2 * np.pi * radii[pairs] ** 2 * (1 - np.sqrt(1 - sine**2))
    x, y, z = positions.T
    return Packing(
        positions,
        radii,
        volumes,
        wall_radius,
        height,
        on_wall=np.minimum.reduce([wall_radius - np.hypot(x, y), z, height - z]) < radii * (1 + 2 * _TOUCH),
        neighbours=pairs,
        view_areas=view_areas.mean(axis=1),
        touching=separation < 1 + _TOUCH,
    )


def stack_blocks(count: int, radius: float) -> Packing:
    """Columns of hexagonal blocks, in a core about 1.6 times as tall as it is wide."""
    layers = max(1, round(np.cbrt(count / 1.7)))
    columns = _honeycomb(-(-count // layers)) * 2 * radius
    layer, column = np.divmod(np.arange(count), len(columns))
    # With layers one width apart, the blocks that share a face are just those one width away.
    squashed = np.column_stack([columns[column], layer * 2 * radius])
    pairs = KDTree(squashed).query_pairs(2.01 * radius, output_type="ndarray")
    block_height, end_area = BLOCK_ASPECT * radius, 2 * np.sqrt(3) * radius**2
    side_area = 2 / np.sqrt(3) * radius * block_height
    return Packing(
        positions=np.column_stack([columns[column], (layer + 0.5) * block_height]),
        radii=np.full(count, radius),
        volumes=np.full(count, end_area * block_height),
        wall_radius=float(np.hypot(*columns.T).max() + radius),
        height=float((layer[-1] + 1) * block_height),
        on_wall=np.bincount(pairs.ravel(), minlength=count) < 8,
        neighbours=pairs,
        view_areas=np.where(layer[pairs[:, 0]] == layer[pairs[:, 1]], side_area, end_area),
        touching=np.ones(len(pairs), dtype=bool),
    )


def _honeycomb(count: int) -> Array:
    """The points of a unit triangular lattice that lie nearest to the origin."""
    reach = int(np.sqrt(count)) + 1
    i, j = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    nearest = np.argsort(i * i + i * j + j * j, kind="stable")[:count]
    return np.column_stack([i + j / 2, j * np.sqrt(3) / 2])[nearest]


def _scatter(count: int, radius: float, rng: np.random.Generator) -> Array:
    distance, angle = radius * np.sqrt(rng.random(count)), rng.uniform(0, 2 * np.pi, count)
    return np.column_stack([distance * np.cos(angle), distance * np.sin(angle)])


def _in_sight(positions: Array, radii: Array) -> tuple[Integers, Array]:
    """Pairs that see each other, and their distance over the sum of their radii."""
    pairs = KDTree(positions).query_pairs(2 * _SIGHT * radii.max(), output_type="ndarray")
    separation = np.linalg.norm(positions[pairs[:, 0]] - positions[pairs[:, 1]], axis=1) / radii[pairs].sum(axis=1)
    return pairs[separation < _SIGHT], separation[separation < _SIGHT]


def _relax(positions: Array, radii: Array, wall_radius: float, height: float, weight: float, rounds: int) -> None:
    """Move soft bodies, in place, until they rest against each other."""
    velocities = np.zeros_like(positions)
    skin = _SKIN * radii.min()
    for _ in range(rounds):
        pairs = KDTree(positions).query_pairs(2 * radii.max() + skin, output_type="ndarray")
        _descend(positions, velocities, radii, pairs, wall_radius, height, weight, skin / 2)


@compiled()
def _descend(
    positions: Array,
    velocities: Array,
    radii: Array,
    pairs: Integers,
    wall_radius: float,
    height: float,
    weight: float,
    leash: float,
) -> None:
    """Descent with momentum on the energy of unit springs, which stops dead whenever it would climb."""
    count, axes = positions.shape
    start, forces = positions.copy(), np.empty_like(positions)
    for _ in range(50):
        _push(forces, positions, radii, pairs, wall_radius, height, weight)
        downhill = (forces * velocities).sum() > 0  # a dot product would keep BLAS's threads spinning
        momentum = 0.98 if downhill else 0.0
        for body in range(count):
            for axis in range(axes):
                here, origin = positions[body, axis], start[body, axis]
                there = here + momentum * velocities[body, axis] + 0.2 * forces[body, axis]
                positions[body, axis] = min(max(there, origin - leash), origin + leash)
                velocities[body, axis] = positions[body, axis] - here


@compiled()
def _push(
    forces: Array, positions: Array, radii: Array, pairs: Integers, wall_radius: float, height: float, weight: float
) -> None:
    count, axes = positions.shape
    for body in range(count):
        x, y, radius = positions[body, 0], positions[body, 1], radii[body]
        distance = np.sqrt(x * x + y * y)
        inward = max(distance + radius - wall_radius, 0.0) / max(distance, 1e-12)
        forces[body, 0], forces[body, 1] = -inward * x, -inward * y - weight
        if axes == 3:
            z = positions[body, 2]
            forces[body, 2] = max(radius - z, 0.0) - max(z + radius - height, 0.0)
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        squared, reach = 0.0, radii[i] + radii[j]
        for axis in range(axes):
            squared += (positions[i, axis] - positions[j, axis]) ** 2
        if 0 < squared < reach * reach:
            overlap = reach / np.sqrt(squared) - 1
            for axis in range(axes):
                force = overlap * (positions[i, axis] - positions[j, axis])
                forces[i, axis] += force
                forces[j, axis] -= force
