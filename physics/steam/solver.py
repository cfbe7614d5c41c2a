"""Any three of the steam generator's eleven quantities from the other eight."""

import xarray as xr
from numpy.typing import ArrayLike

from .answers import Branch, answer, with_defaults
from .labels import flatten
from .quantities import EXTRAS, status_attributes


def solve(*, branch: Branch = "high", boiling: str = "paper", **known: ArrayLike) -> xr.Dataset:
    """Solve the three balances for the three quantities that are left out.

    The known quantities are scalars or arrays that broadcast, in their default units. The result holds all eleven,
    the optional quantities, and each case's `status`. A case with no solution has NaN in its unknowns.

    Where a case has two solutions, `branch="low"` picks the one with the lower steam pressure. If they share their
    steam pressure, it picks the less likely one.

    >>> case = solve(power=733, primary_flow=20404.7, t_hot=316.7, tube_diameter=22.23, tube_wall=1.27,
    ...              area=4127.7, tubes=3260, t_feed=223.9)
    >>> round(float(case.steam_pressure), 4), int(case.status)
    (5.5724, 0)
    """
    values, layout = flatten(known)
    found, status = answer(values, branch, boiling)
    inputs = {
        name: value for name, value in with_defaults(values, boiling).items() if name in known or name not in EXTRAS
    }
    return layout.dataset(inputs | found, status=layout.variable(status, status_attributes()))
