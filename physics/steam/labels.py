"""Labels at the edge: from whatever broadcasts to flat arrays, and from flat arrays to a Dataset with units."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ..arrays import Array
from .quantities import QUANTITIES


@dataclass(frozen=True)
class Layout:
    """The shape and labels that a call's inputs share."""

    shape: tuple[int, ...]
    dims: tuple[Hashable, ...]
    coords: Mapping[Hashable, Any]

    def variable(self, values: NDArray[Any], attributes: Mapping[str, object]) -> xr.Variable:
        """From one value per case, or one for all."""
        shaped = values.reshape(self.shape) if values.ndim else np.broadcast_to(values, self.shape)
        return xr.Variable(self.dims, shaped, attributes)

    def spread(self, values: Mapping[str, Array]) -> dict[str, Array]:
        """The same values, of which at least one has an entry per case, in case only a deviation is an array."""
        if any(value.ndim for value in values.values()) or not self.shape:
            return dict(values)
        first = next(iter(values))
        return {**values, first: np.full(self.shape, values[first]).ravel()}

    def dataset(self, quantities: Mapping[str, Array], **others: xr.Variable) -> xr.Dataset:
        """The quantities, in their usual order and with their units, and then the other variables."""
        variables = {
            name: self.variable(quantities[name], {"units": quantity.unit, "long_name": quantity.description})
            for name, quantity in QUANTITIES.items()
            if name in quantities
        }
        variables |= {name: _as_axis(variables[name], name) for name in variables if name in self.dims}
        coords = {name: coord for name, coord in self.coords.items() if name not in variables | others}
        return xr.Dataset(variables | others, coords)


def flatten(inputs: Mapping[str, ArrayLike]) -> tuple[dict[str, Array], Layout]:
    """Broadcast the inputs, DataArrays by their dimensions' names. A scalar stays one; any other array becomes flat."""
    labelled = _broadcast_labelled({name: value for name, value in inputs.items() if isinstance(value, xr.DataArray)})
    arrays = {name: as_numbers(name, labelled.get(name, value)) for name, value in inputs.items()}
    template = next(iter(labelled.values()), None)
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
        raise InputError(f"These shapes don't broadcast together: {shapes}. Give one value per case.") from None

    if template is None:
        layout = Layout(shape, ("case",) if len(shape) == 1 else tuple(f"dim_{i}" for i in range(len(shape))), {})
    elif template.shape == shape:
        coords = {name: coord for array in labelled.values() for name, coord in array.coords.variables.items()}
        layout = Layout(shape, template.dims, coords)
    else:
        raise InputError("A plain array has more dimensions than the DataArrays beside it. Make it a DataArray too.")
    return {name: _flat(array, shape) for name, array in arrays.items()}, layout


def flatten_with_deviations(
    values: Mapping[str, ArrayLike], deviations: Mapping[str, ArrayLike]
) -> tuple[dict[str, Array], dict[str, Array], Layout]:
    """Like `flatten`, for values and their standard deviations together."""
    flat, layout = flatten({**values, **{f"the uncertainty of {name}": deviations[name] for name in deviations}})
    arrays = list(flat.values())
    return dict(zip(values, arrays, strict=False)), dict(zip(deviations, arrays[len(values) :], strict=True)), layout


def _broadcast_labelled(arrays: Mapping[str, xr.DataArray]) -> dict[str, xr.DataArray]:
    arrays = {name: array for name, array in arrays.items() if array.ndim}
    try:
        return dict(zip(arrays, xr.broadcast(*xr.align(*arrays.values(), join="exact", copy=False)), strict=True))
    except ValueError as error:
        raise InputError(f"The DataArrays' coordinates differ ({error}). Align them first.") from None


def _as_axis(variable: xr.Variable, dim: str) -> xr.Variable:
    """A sweep's dimension is often named after the quantity that it varies, which then serves as its coordinate."""
    axis = variable.isel({other: 0 for other in variable.dims if other != dim}) if variable.size else variable
    return axis if (axis == variable).all() else variable


def as_numbers(name: str, value: ArrayLike) -> Array:
    try:
        return np.asarray(np.ma.filled(value.astype(float), np.nan) if np.ma.isMA(value) else value, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number or an array of numbers, not {value!r:.60}.") from None


def _flat(array: Array, shape: tuple[int, ...]) -> Array:
    if array.ndim == 0:
        return array
    return np.require(array if array.shape == shape else np.broadcast_to(array, shape), requirements=["C", "W"]).ravel()
