"""How the balances, and through them the unknowns, respond to small changes in each quantity."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Array
from .closure import INVOLVED
from .quantities import QUANTITIES, is_temperature
from .state import State

_STEP = -1e-7
"""Relative, and downwards, away from the top of the water tables."""
_SCALES = {"fouling": 1e-4, "plugging": 1.0, "blowdown": 100.0, "moisture": 1.0}
"""For quantities that may be zero."""


def residuals(state: State, cases: int) -> Array:
    """The three balances, as (balance, case)."""
    return np.stack([np.broadcast_to(state[balance], cases) for balance in INVOLVED])


def jacobian(state: State, names: Sequence[str], cases: int) -> Array:
    """The balances' slopes against the named quantities, as (quantity, balance, case)."""
    slopes = np.zeros((len(names), len(INVOLVED), cases))
    for row, name in zip(slopes, names, strict=True):
        step = _STEP * np.asarray(_SCALES.get(name, state[name]))
        moved = state.replace(**{name: np.asarray(state[name] + step)})
        for slope, balance in zip(row, INVOLVED, strict=True):
            slope[:] = (moved[balance] - state[balance]) / step
    return slopes


def sensitivities(state: State, unknowns: Sequence[str], inputs: Sequence[str], cases: int) -> Array:
    """Each unknown's slope against each input while the balances hold, as (unknown, input, case)."""
    first, second, third = jacobian(state, unknowns, cases)
    # Cramer's rule, which unlike a library solver gives infinity for one singular case and goes on.
    adjugate = np.cross([second, third, first], [third, first, second], axis=1)
    determinant = (adjugate[0] * first).sum(axis=0)
    return np.asarray(-np.einsum("ubc,ibc->uic", adjugate / determinant, jacobian(state, inputs, cases)))


def uncertainties(
    state: State, unknowns: Sequence[str], deviations: Mapping[str, Array], cases: int
) -> dict[str, Array]:
    """The unknowns' standard deviations, to first order, from independent ones in the inputs."""
    slopes, variance = sensitivities(state, unknowns, list(deviations), cases), np.zeros((len(unknowns), cases))
    for column, deviation in enumerate(deviations.values()):
        variance += (slopes[:, column] * deviation) ** 2
    return dict(zip(unknowns, np.sqrt(variance), strict=True))


def amplifications(state: State, unknowns: Sequence[str], inputs: Sequence[str], cases: int) -> Array:
    """Like `sensitivities`, with temperatures in K and everything else in percent."""

    def one_unit(names: Sequence[str]) -> Array:
        return np.array([np.broadcast_to(1.0 if is_temperature(name) else state[name] / 100, cases) for name in names])

    return np.asarray(sensitivities(state, unknowns, inputs, cases) * one_unit(inputs) / one_unit(unknowns)[:, None])


def uncertainty_attributes(name: str) -> dict[str, object]:
    unit = "K" if is_temperature(name) else QUANTITIES[name].unit
    return {"units": unit, "long_name": f"one standard deviation of {name}"}
