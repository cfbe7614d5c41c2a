"""What is believed of a thermal network before any reading: typical coefficients, and how far each may stray.

Conductances are in units of one body's capacity over the cooldown's time constant. The beliefs are broad, so that
the readings decide whether contacts or radiation matter, and whether there is decay heat or a wall that stores heat.
"""

import numpy as np
from scipy.sparse import block_diag, csr_array

from ...physics.arrays import Array, Integers, Mask
from .layout import Layout
from .network import Network, Uncertain

GAP_STEPS = np.array([0.01, 0.03, 0.08, 0.2])  # gaps, in diameters, across which conduction may fall away


class _Belief:
    """Typical values, to which independent standard normal parameters add their patterns."""

    def __init__(self, typical: Array) -> None:
        self.typical = typical.astype(float)
        self.patterns: list[Array] = []
        self.is_family: list[bool] = []

    def shared(self, spread: float, *patterns: Array | Mask, shift: float = 0.0) -> "_Belief":
        """One parameter for each pattern, or one for all values alike; `shift` is its expected size."""
        columns = np.column_stack(patterns or [np.ones(len(self.typical))]).astype(float)
        self.typical += shift * columns.sum(axis=1)
        self.patterns.append(spread * columns)
        self.is_family.append(False)
        return self

    def each(self, spread: Array | float, *, is_family: bool = True) -> "_Belief":
        """One parameter for each value that has a spread."""
        spreads = np.broadcast_to(spread, len(self.typical))
        self.patterns.append(np.diag(spreads)[:, spreads > 0])
        self.is_family.append(is_family)
        return self


def believed_network(layout: Layout, start: Array, start_spread: Array, surroundings: float) -> Network:
    """The network of a layout, given the bodies' first temperatures and a guess at the surroundings'."""
    count, patches = len(start), len(layout.patches)
    paths = _paths(layout)
    x, y, *heights = layout.points.T
    main_shapes = [layout.sizes, layout.sizes * (x**2 + y**2)]
    tilts = [layout.sizes * shape for shape in (x, y, *heights, *np.square(heights))]
    no_heat = _Belief(np.zeros(patches))
    warmth = start[layout.outer].mean() - surroundings
    wall_start = _Belief(np.full(patches, surroundings + 0.8 * warmth)).shared(0.3 * warmth)
    wall_capacity = _Belief(np.log(0.3 * count * layout.patch_areas)).shared(1.5).each(0.1)

    # Where there are two beliefs, the first is about the bodies and the second about the wall.
    quantities = {
        "log_conductance": [belief for _, _, belief in paths],
        "log_capacity": [_Belief(np.log(layout.sizes)).each(0.05), wall_capacity],
        "start": [
            _Belief(start).each(start_spread, is_family=False),
            wall_start.shared(0.03 * warmth, *layout.patches.T),
        ],
        "lasting_heat": [_Belief(np.zeros(count)).shared(0.15, *main_shapes).shared(0.05, *tilts), no_heat],
        "fading_heat": [_Belief(np.zeros(count)).shared(0.3, *main_shapes), no_heat],
        "gain": [_Belief(np.ones(count)).each(3e-4)],
        "materials": [_Belief(np.array([0.1, 0.0, surroundings])).each(np.array([0.2, 0.2, 0.03]), is_family=False)],
    }
    uncertain, families = _joined(quantities)
    return Network(
        bodies=count,
        links=np.vstack([links for links, _, _ in paths]),
        radiates=np.concatenate([np.full(len(links), radiates) for links, radiates, _ in paths]),
        families=families,
        **uncertain,
    )


def _paths(layout: Layout) -> list[tuple[Integers, bool, _Belief]]:
    """Each kind of heat path: its links, whether they radiate, and the logarithm of their conductance."""
    count, patches = len(layout.sizes), len(layout.patches)
    to_wall = np.column_stack([layout.outer, count + layout.outer_patches])
    from_bodies = np.column_stack([np.arange(count), np.full(count, -1)])  # through a rod's open ends
    from_wall = np.column_stack([count + np.arange(patches), np.full(patches, -1)])
    around_wall = count + layout.patch_pairs
    sectors = _smooth_patterns(layout.patches)

    def conduction(typical: float, gaps: Array, touches: Mask) -> _Belief:
        beyond = [1 / (1 + (step / gaps.clip(min=1e-6)) ** 4) for step in GAP_STEPS]
        belief = _Belief(np.full(len(gaps), np.log(typical))).shared(1.2).shared(0.8, *beyond, ~touches, shift=-0.7)
        return belief.each(0.6 * (touches | (gaps < GAP_STEPS[-1])))

    def radiation(typical: float, views: Array, gaps: Array) -> _Belief:
        relative = np.log(views / views.max())
        return _Belief(np.log(typical) + relative).shared(1.2).shared(0.5, relative, gaps.clip(0, 1), gaps > 0.15)

    def loss(typical: float) -> _Belief:
        return _Belief(np.log(typical * count * layout.patch_areas)).shared(1.5).shared(0.4, *sectors.T).each(0.1)

    return [
        (layout.pairs, False, conduction(5.0, layout.pair_gaps, layout.pair_touches)),
        (layout.pairs, True, radiation(1.5, layout.pair_views, layout.pair_gaps)),
        (to_wall, False, conduction(4.0, layout.outer_gaps, layout.outer_touches)),
        (to_wall, True, radiation(2.5, layout.outer_views, layout.outer_gaps).each(0.2)),
        (from_bodies, False, _Belief(np.log(0.05 * layout.sizes)).shared(1.5)),
        (from_bodies, True, _Belief(np.log(0.3 * layout.sizes)).shared(1.5).each(0.2)),
        (around_wall, False, _Belief(np.zeros(len(around_wall))).shared(1.5)),
        (from_wall, False, loss(1.0)),
        (from_wall, True, loss(1.0)),
    ]


def _smooth_patterns(directions: Array) -> Array:
    """Patterns over the wall that add up to a smooth random field of unit variance."""
    strengths, patterns = np.linalg.eigh(np.exp(2 * (directions @ directions.T - 1)))
    return np.asarray((patterns * np.sqrt(strengths.clip(min=0)))[:, strengths > 0.05])


def _joined(quantities: dict[str, list[_Belief]]) -> tuple[dict[str, Uncertain], Integers]:
    """Lay all the beliefs' parameters side by side in one vector."""
    beliefs = [belief for parts in quantities.values() for belief in parts]
    blocks = [np.hstack([np.empty((len(belief.typical), 0)), *belief.patterns]) for belief in beliefs]
    slopes = csr_array(block_diag([csr_array(block) for block in blocks]))
    uncertain, first = {}, 0
    for name, parts in quantities.items():
        typical = np.concatenate([belief.typical for belief in parts])
        uncertain[name] = Uncertain(typical, slopes[first : first + len(typical)])
        first += len(typical)
    is_family = np.array([flag for belief in beliefs for flag in belief.is_family])
    widths = [pattern.shape[1] for belief in beliefs for pattern in belief.patterns]
    return uncertain, np.repeat(is_family * np.cumsum(is_family), widths)
