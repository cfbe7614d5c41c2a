"""What the geometry says about heat paths: who is near whom, who sees whom, and who faces which part of the wall."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.optimize import fmin
from scipy.spatial import KDTree

from ...physics.arrays import Array, Integers, Mask
from ...physics.cooldown.contacts import complete_geometry
from ...physics.cooldown.series import positions

SMALLEST_VIEW = 0.02  # share of a body's surroundings below which a neighbour, or the wall, is ignored


@dataclass(frozen=True)
class Layout:
    """Bodies inside a wall that is cut into patches. Gaps are in diameters, and views in shares of all directions."""

    points: Array  # from the wall's axis, over the assembly's half-width
    sizes: Array  # volumes over their median
    pairs: Integers
    pair_gaps: Array
    pair_views: Array
    pair_touches: Mask
    outer: Integers  # bodies that see the wall
    outer_gaps: Array
    outer_views: Array
    outer_touches: Mask
    outer_patches: Integers
    patches: Array  # the direction in which each lies
    patch_areas: Array  # shares of the whole wall
    patch_pairs: Integers

    @classmethod
    def of(cls, series: xr.Dataset) -> "Layout":
        complete, centres = complete_geometry(series), positions(series)
        radii = complete["radius"].values.astype(float)
        if "radius" not in series.variables:
            radii = np.full(len(radii), np.median(radii))
        if centres.shape[1] == 3 and np.ptp(centres[:, 2]) < np.median(radii):
            centres = centres[:, :2]
        centres, radii = (centres - centres.mean(axis=0)) / np.median(radii), radii / np.median(radii)
        centres, wall_gaps = _inside_wall(centres, radii)

        views = _views(centres, radii)
        touches = np.zeros((len(radii), len(radii)), bool)
        touches[tuple(np.sort(complete["contacts"].values, axis=1).T)] = True
        mutual = (views[:, :-1] + views[:, :-1].T) / 2
        first, second = np.nonzero(np.triu(touches | (mutual > SMALLEST_VIEW), k=1))
        on_wall = complete["on_wall"].values.astype(bool)
        outer = np.flatnonzero(on_wall | (views[:, -1] > SMALLEST_VIEW))

        points = centres / (np.abs(centres).max(axis=0) + 1)
        exposure = views[outer, -1].clip(min=SMALLEST_VIEW)
        patches = points[outer[exposure >= exposure.max() / 4]]
        patches = patches / np.linalg.norm(patches, axis=1, keepdims=True).clip(min=1e-9)
        facing = np.asarray(KDTree(patches).query(points[outer])[1])
        nearest_patches = np.asarray(
            KDTree(patches).query(patches, k=[*range(1, min(2 * centres.shape[1], len(patches) + 1))])[1]
        )[:, 1:]
        patch_pairs = np.column_stack([np.indices(nearest_patches.shape)[0].ravel(), nearest_patches.ravel()])
        return cls(
            points=points,
            sizes=radii ** centres.shape[1],
            pairs=np.column_stack([first, second]),
            pair_gaps=np.linalg.norm(centres[first] - centres[second], axis=1) / (radii[first] + radii[second]) - 1,
            pair_views=mutual[first, second].clip(min=SMALLEST_VIEW),
            pair_touches=touches[first, second],
            outer=outer,
            outer_gaps=wall_gaps[outer] / (2 * radii[outer]),
            outer_views=exposure,
            outer_touches=on_wall[outer],
            outer_patches=facing,
            patches=patches,
            patch_areas=np.bincount(facing, exposure, len(patches)).clip(min=SMALLEST_VIEW) / exposure.sum(),
            patch_pairs=np.unique(np.sort(patch_pairs, axis=1), axis=0),
        )


def _inside_wall(centres: Array, radii: Array) -> tuple[Array, Array]:
    """Centres measured from the middle of the smallest upright cylinder that holds the bodies, and their gaps to it."""

    def reach(axis: Array) -> Array:
        return np.asarray(np.linalg.norm(centres[:, :2] - axis, axis=1) + radii)

    def radius(axis: Array) -> float:
        return float(reach(axis).max())

    axis = fmin(radius, np.zeros(2), initial_simplex=np.eye(3, 2), disp=False)
    gaps = radius(axis) - reach(axis)
    if centres.shape[1] == 2:
        return centres - axis, gaps
    bottoms, tops = centres[:, 2] - radii, centres[:, 2] + radii
    gaps = np.min([gaps, bottoms - bottoms.min(), tops.max() - tops], axis=0)
    return centres - np.append(axis, (bottoms.min() + tops.max()) / 2), gaps


def _views(centres: Array, radii: Array) -> Array:
    """The share of rays from each centre that first meet each other body or, in the last column, none."""
    count, dimensions = centres.shape
    rays = _directions(360, dimensions)
    views = np.empty((count, count + 1))
    for body, centre in enumerate(centres):
        along = rays @ (centres - centre).T
        meets = (along > 0) & (np.sum((centres - centre) ** 2, axis=1) - along**2 < radii**2)
        first = np.where(meets.any(axis=1), np.where(meets, along, np.inf).argmin(axis=1), count)
        views[body] = np.bincount(first, minlength=count + 1) / len(rays)
    return views


def _directions(count: int, dimensions: int) -> Array:
    """Unit vectors spread evenly round a circle, or over a sphere along Fibonacci's spiral."""
    share = (np.arange(count) + 0.5) / count
    if dimensions == 2:
        return np.column_stack([np.cos(2 * np.pi * share), np.sin(2 * np.pi * share)])
    height, angle = 2 * share - 1, np.pi * (3 - np.sqrt(5)) * np.arange(count)
    return np.column_stack([np.sqrt(1 - height**2) * np.cos(angle), np.sqrt(1 - height**2) * np.sin(angle), height])
