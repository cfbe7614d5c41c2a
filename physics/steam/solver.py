"""Any three of the steam generator's eleven quantities from the other eight."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays import Array
from .answers import Branch, answer, check_deviations, question, state_of, with_defaults
from .checks import checks
from .labels import Layout, flatten_with_deviations
from .quantities import EXTRAS, status_attributes
from .slopes import amplifications, uncertainties, uncertainty_attributes
from .state import State


def solve(
    *,
    branch: Branch = "high",
    boiling: str = "paper",
    uncertainty: Mapping[str, ArrayLike] | None = None,
    details: bool = False,
    **known: ArrayLike,
) -> xr.Dataset:
    """`hotleg.solve`, for values that are in their default units. The result shares their memory.

    >>> case = solve(power=733, primary_flow=20404.7, t_hot=316.7, tube_diameter=22.23, tube_wall=1.27,
    ...              area=4127.7, tubes=3260, t_feed=223.9)
    >>> round(float(case.steam_pressure), 4), int(case.status)
    (5.5724, 0)
    """
    values, deviations, layout = flatten_with_deviations(known, uncertainty or {})
    inputs, unknowns = with_defaults(values, boiling), question(values)
    check_deviations(deviations, inputs)
    found, status = answer(layout.spread(values), branch, boiling)

    state = state_of(values | {name: found[name] for name in unknowns}, boiling)
    variables = {"status": layout.variable(status, status_attributes())}
    with np.errstate(all="ignore"):
        if deviations:
            for name, deviation in uncertainties(state, unknowns, deviations, len(status)).items():
                variables[f"{name}_uncertainty"] = layout.variable(deviation, uncertainty_attributes(name))
        if details:
            solved = np.where(np.isnan(found[unknowns[0]]), np.nan, 1.0)
            variables |= _details(state, unknowns, list(values), solved, layout)
    shown = {name: value for name, value in inputs.items() if name in known or name not in EXTRAS}
    return layout.dataset(shown | found, **variables)


def _details(
    state: State, unknowns: tuple[str, ...], inputs: list[str], solved: Array, layout: Layout
) -> dict[str, xr.Variable]:
    variables = {
        check.name: layout.variable(check.values * solved, {"units": check.unit, "long_name": check.description})
        for check in checks(state)
    }
    largest = abs(amplifications(state, unknowns, inputs, len(solved))).max(axis=(0, 1))
    meaning = "largest change in an unknown, in % or K, for 1% or 1 K in an input"
    return variables | {"amplification": layout.variable(largest, {"units": "1", "long_name": meaning})}
