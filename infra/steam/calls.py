"""`hotleg.solve` and `hotleg.reconcile`: the physics, for names in any spelling and values in any unit."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from ...errors import InputError
from ...physics.arrays import Array
from ...physics.steam import solver
from ...physics.steam.answers import Branch
from ...physics.steam.labels import as_numbers
from ...physics.steam.quantities import Status, place_of
from ..units import split_quantity
from .typed import Typed, quantity_named


def solve(
    *,
    branch: Branch = "high",
    boiling: str = "paper",
    uncertainty: Mapping[str, Any] | None = None,
    details: bool = False,
    **known: Any,
) -> xr.Dataset:
    """Solve a steam generator's three balances for the three of its eleven quantities that are left out.

    The known ones are scalars or arrays that broadcast. They are in their default units, unless they are texts such
    as "602 degF", pint quantities, or DataArrays with `units`. The result, in the default units, holds all eleven and
    each case's `status`: 0 if solved, 1 if a second solution exists too, and otherwise a reason, with NaN for answers.

    `branch="low"` picks the second solution: the one at the lower steam pressure or, at equal ones, the less likely.
    `boiling` is "paper", "thom" or "jens-lottes". `uncertainty` maps known quantities to standard deviations, and adds
    `<unknown>_uncertainty`. `details` adds coefficients, resistances, LMTD, tube velocity and length, and more.

    >>> case = solve(power="733 MW", primary_flow=20404.7, t_hot="602.06 degF", tube_diameter=22.23, tube_wall=1.27,
    ...              area=4127.7, tubes=3260, t_feed=223.9, uncertainty={"t_hot": "0.5 K"})
    >>> round(float(case.steam_pressure), 4), round(float(case.steam_pressure_uncertainty), 3), int(case.status)
    (5.5724, 0.046, 0)
    """
    typed, values, deviations = in_default_units(known, uncertainty or {})
    result = solver.solve(branch=branch, boiling=boiling, uncertainty=deviations, details=details, **values)
    warn_of_slips(typed, values, result)
    return result


def reconcile(measured: Mapping[str, Any], uncertainty: Mapping[str, Any], *, boiling: str = "paper") -> xr.Dataset:
    """Reconcile measurements with the three balances by weighted least squares, and estimate the fouling.

    Both mappings go by quantity, and take what `solve` takes; an uncertainty may also be a text such as "1%". A value
    with no standard deviation is exact, and one that is NaN or absent is estimated where the others allow it.

    The result holds the reconciled quantities and `fouling`, each with its `_uncertainty` (one deviation);
    `consistent`, the chi-square test at 95%; the `suspect` instrument where that fails; and a `status`.
    """
    from ...physics.steam import reconciliation  # SciPy's special functions are of no use to `solve`

    typed, values, deviations = in_default_units(measured, uncertainty)
    result = reconciliation.reconcile(values, deviations, boiling=boiling)
    warn_of_slips(typed, values, result)
    return result


def in_default_units(
    given: Mapping[str, Any], uncertainty: Mapping[str, Any]
) -> tuple[list[Typed], dict[str, Any], dict[str, Any]]:
    """How each quantity was typed, and the values and deviations by their proper names."""
    typed, values, deviations = {}, {}, {}
    for text, value in given.items():
        if value is None:
            continue
        numbers, unit = _split(text, value)
        quantity = Typed.of(text, unit)
        if place_of(quantity.name) in typed:
            raise InputError(f"{place_of(quantity.name)} is given twice, under two names. Keep one.")
        typed[place_of(quantity.name)], values[quantity.name] = quantity, quantity.to_default(numbers)
    for text, spread in uncertainty.items():
        name = quantity_named(text)
        quantity = typed.get(place_of(name), Typed(name))
        deviations[quantity.name] = quantity.deviation(*_split(text, spread), values.get(quantity.name, np.array(0.0)))
    return list(typed.values()), values, deviations


def _split(name: str, value: Any) -> tuple[Any, str | None]:
    """A copy of the numbers, so that the result doesn't change with the caller's arrays, and their unit."""
    if isinstance(value, str):
        number, unit = split_quantity(value)
        return np.array(number), unit
    if isinstance(value, xr.DataArray):
        numbers, unit = _split(name, value.data)
        return value.copy(data=numbers), unit or value.attrs.get("units")
    if hasattr(value, "magnitude"):
        return as_numbers(name, value.magnitude).copy(), f"{value.units:D}"
    return as_numbers(name, value).copy(), None


def warn_of_slips(typed: list[Typed], values: Mapping[str, Array], result: xr.Dataset) -> None:
    """Judged on the first case that has an impossible input."""
    if not (impossible := result["status"].values == Status.BAD_INPUT).any():
        return
    for quantity in typed:
        given = values[quantity.name]
        spread = given.broadcast_like(result["status"]) if isinstance(given, xr.DataArray) else given
        if slip := quantity.slip(float(np.broadcast_to(spread, impossible.shape).flat[impossible.argmax()])):
            warnings.warn(slip, stacklevel=3)
