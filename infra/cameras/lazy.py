"""A (time, y, x) variable that reads only the frames that are asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing  # xarray's documented way to make a lazy array

from ...physics.arrays import Integers
from .clips import Readings

BATCH_PIXELS = 1 << 22


def lazy_frames(
    read: Callable[[Integers], Readings], shape: tuple[int, int, int], dtype: np.dtype[Any], units: str
) -> xr.Variable:
    """`read` gives whole frames by rising position."""
    return xr.Variable(("time", "y", "x"), indexing.LazilyIndexedArray(_Frames(read, shape, dtype)), {"units": units})


class _Frames(BackendArray):
    def __init__(self, read: Callable[[Integers], Readings], shape: tuple[int, int, int], dtype: np.dtype[Any]) -> None:
        self.read, self.shape, self.dtype = read, shape, dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._select)

    def _select(self, key: tuple[Any, Any, Any]) -> Readings:
        """In batches, so that one pixel's history takes little memory."""
        times, rows, columns = (np.arange(size)[part] for size, part in zip(self.shape, key, strict=True))
        positions, order = np.unique(times, return_inverse=True)
        selection = np.empty((len(positions), *rows.shape, *columns.shape), self.dtype)
        step = max(1, BATCH_PIXELS // (self.shape[1] * self.shape[2]))
        for start in range(0, len(positions), step):
            selection[start : start + step] = self.read(positions[start : start + step])[:, key[1]][..., key[2]]
        return selection if np.array_equal(positions, times) else selection[order.reshape(times.shape)]
