"""Which bodies exchange heat with which, and with the wall, from their positions and sizes."""

from itertools import chain, combinations

import numpy as np
import xarray as xr
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import ConvexHull, Delaunay, KDTree

from ...errors import InputError
from ..arrays import Array, Integers, Mask
from .series import length_unit, positions

CONTACT_TOLERANCE = 0.05  # widest gap that counts as a contact, over the sum of the two radii
WALL_TOLERANCE = 0.15  # widest gap to the assembly's outline, over the body's radius
EQUAL_SIZES = 0.1  # radii within this share of their median differ by measurement alone
PACKED_SHARE = 0.8  # in a packing, at least this share of the bodies hang together by touch
MAX_OVERLAPS = 60  # no body of a real packing has nearly so many centres within its own diameter


def touching(positions: Array, radii: Array | float, tolerance: float = CONTACT_TOLERANCE) -> Integers:
    """Sorted pairs (i < j) of bodies whose gap is at most `tolerance` times the sum of their radii.

    >>> touching(np.array([[0.0, 0.0], [2.0, 0.0], [5.0, 0.0]]), 1.0)
    array([[0, 1]])
    """
    reach = np.broadcast_to(radii, len(positions)) * (1 + tolerance)
    tree = KDTree(positions)
    # The larger body of a touching pair has the other's centre within its own diameter.
    counts = tree.query_ball_point(positions, 2 * reach, return_length=True)
    if counts.sum() > MAX_OVERLAPS * len(positions):
        raise _overlap_error()
    found = np.fromiter(chain.from_iterable(tree.query_ball_point(positions, 2 * reach)), dtype=np.int64)
    pairs = _distinct(np.column_stack([np.repeat(np.arange(len(positions)), counts), found]))
    return np.asarray(pairs[_lengths(positions, pairs) <= reach[pairs].sum(axis=1)])


def complete_geometry(series: xr.Dataset) -> xr.Dataset:
    """The series with `radius`, `contacts`, `weight` and `on_wall`, each worked out only where it is absent.

    Packed bodies are linked where they touch. Scattered ones are linked where no third lies between them, and
    more weakly the farther apart they are. Either way, derived contacts leave no body cut off from the rest.
    """
    absent = {"radius", "contacts", "weight", "on_wall"} - series.variables.keys()
    if not absent:
        return series
    points = positions(series)
    spacing = _nearest_distances(points)
    radii = spacing / 2 if "radius" in absent else series["radius"].values.astype(float)
    sizes = np.ones(len(points)) if "radius" in absent else radii
    flat = _flattened(points, thickness=float(np.median(spacing)) / 2)

    if "contacts" in absent:
        if np.median(radii / spacing) > 0.9:
            raise _overlap_error()
        contacts, weights = _links(points, flat, radii, sizes)
    else:
        contacts = series["contacts"].values
        weights = contact_weights(sizes, contacts)

    derived = {
        "radius": ("rod", radii, {"units": length_unit(series)}),
        "contacts": (("contact", "end"), contacts, {"units": "1"}),
        "weight": ("contact", weights, {"units": "1"}),
    }
    if "on_wall" in absent:
        derived["on_wall"] = ("rod", _on_outline(flat, radii), {"units": "1"})
    return series.assign({name: variable for name, variable in derived.items() if name in absent})


def contact_weights(radii: Array, contacts: Integers) -> Array:
    """Conductance [-] of each contact, relative to one between two bodies of the median size.

    It follows the width of a Hertzian line contact, the root of the harmonic mean of the two radii.

    >>> contact_weights(np.array([1.0, 1.0, 4.0]), np.array([[0, 1], [1, 2]])).round(2)
    array([1.  , 1.26])
    """
    relative = radii / np.median(radii)
    if np.abs(relative - 1).max() <= EQUAL_SIZES:
        return np.ones(len(contacts))
    return np.asarray(np.sqrt(2 / (1 / relative[contacts]).sum(axis=1)))


def _overlap_error() -> InputError:
    return InputError(
        "The bodies overlap far more than solids can. Check that the radii are not diameters, "
        "that they are in the positions' unit, that a bed has its z, and that each body is listed once."
    )


def _links(points: Array, flat: Array, radii: Array, sizes: Array) -> tuple[Integers, Array]:
    contacts = touching(points, radii)
    cluster_sizes = np.bincount(_clusters(len(points), contacts))
    if len(cluster_sizes) == 1:
        return contacts, contact_weights(sizes, contacts)

    candidates = _delaunay_edges(flat)
    if cluster_sizes.max() >= PACKED_SHARE * len(points):
        contacts = _joined(points, contacts, candidates)
        return contacts, contact_weights(sizes, contacts)

    contacts = _joined(points, candidates[_nothing_between(points, candidates)], candidates)
    lengths = _lengths(points, contacts)
    typical = np.median(lengths[lengths > 0]) if lengths.any() else 1.0
    return contacts, typical / np.maximum(lengths, typical / 4)


def _nearest_distances(points: Array) -> Array:
    """Distance from each point to the nearest one that is somewhere else."""
    places, place_of = np.unique(points, axis=0, return_inverse=True)
    if len(places) == 1:
        return np.ones(len(points))
    distances, _ = KDTree(places).query(places, k=2)
    return np.take(np.asarray(distances)[:, 1], place_of.ravel())


def _flattened(points: Array, thickness: float) -> Array:
    """The points on their principal axes, less those along which they span under `thickness`: Qhull needs a volume."""
    centred = points - points.mean(axis=0)
    turned = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
    spanned = np.ptp(turned, axis=0) >= thickness
    spanned[0] = True
    return np.asarray(turned[:, spanned])


def _delaunay_edges(flat: Array) -> Integers:
    count, dimensions = flat.shape
    if dimensions == 1:
        order = np.argsort(flat[:, 0])
        return _distinct(np.column_stack([order[:-1], order[1:]]))
    if count <= dimensions + 1:
        return np.array(list(combinations(range(count), 2)))
    cells = Delaunay(flat, qhull_options="QJ").simplices  # joggled, so that lattices and repeated points keep a place
    return _distinct(np.concatenate([cells[:, list(ends)] for ends in combinations(range(dimensions + 1), 2)]))


def _nothing_between(points: Array, pairs: Integers) -> Mask:
    """Gabriel's test: the ball that has the pair as its diameter holds no third point."""
    third_nearest = np.asarray(KDTree(points).query(points[pairs].mean(axis=1), k=3)[0])[:, 2]
    return np.asarray(third_nearest > 1.001 * _lengths(points, pairs) / 2)


def _joined(points: Array, pairs: Integers, candidates: Integers) -> Integers:
    """The pairs, with the shortest candidates that make one cluster of all the points."""
    cluster = _clusters(len(points), pairs)
    bridges = candidates[cluster[candidates[:, 0]] != cluster[candidates[:, 1]]]
    bridges = bridges[np.argsort(_lengths(points, bridges), kind="stable")]
    edges = np.concatenate([pairs, bridges])
    rank = np.arange(1, len(edges) + 1)  # existing pairs come first, so a bridge is only used where they fail
    tree = minimum_spanning_tree(coo_array((rank, tuple(edges.T)), shape=(len(points),) * 2))
    return _distinct(np.concatenate([pairs, np.column_stack(tree.nonzero())]))


def _on_outline(flat: Array, radii: Array) -> Mask:
    """Bodies that a sheet wrapped round the assembly would touch."""
    if flat.shape[1] == 1:
        facets = np.array([[1.0, -flat.max() - radii[flat.argmax()]], [-1.0, flat.min() - radii[flat.argmin()]]])
    else:
        hull = ConvexHull(flat)
        facets = hull.equations.copy()
        facets[:, -1] -= radii[hull.simplices].mean(axis=1)
        facets = np.unique(facets.round(9), axis=0)
    homogeneous = np.column_stack([flat, np.ones(len(flat))])
    blocks = np.array_split(homogeneous, 1 + len(flat) * len(facets) // 200_000)
    depth = np.concatenate([-(block @ facets.T).max(axis=1) for block in blocks])
    return np.asarray(depth <= (1 + WALL_TOLERANCE) * radii)


def _clusters(count: int, pairs: Integers) -> Integers:
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def _lengths(points: Array, pairs: Integers) -> Array:
    return np.asarray(np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1))


def _distinct(pairs: Integers) -> Integers:
    low, high = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1).astype(np.int64).T
    base = high.max(initial=0) + 1
    return np.column_stack(np.divmod(np.unique(low * base + high), base))
