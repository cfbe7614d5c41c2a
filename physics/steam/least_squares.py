"""The smallest weighted corrections that make measurements meet the three balances (Gauss and Newton's method)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Mask
from .answers import state_of
from .slopes import jacobian, residuals
from .state import State

_EXACTNESS = 1e-6
"""How closely a balance is taken to hold: in K, or as a part of the power. It decides cases with nothing to correct."""
_SETTLED = 1e-4
"""A step this small, in deviations, ends the iteration."""
_MOST_ROUNDS = 30
_GROSS_ERROR = 10.0
"""The size of a typical instrument fault, in that instrument's deviations."""


@dataclass(frozen=True)
class Fit:
    state: State
    deviations: dict[str, Array]
    """Of each quantity that was corrected or estimated."""
    chi_square: Array
    suspicion: dict[str, Array]
    """How much of the chi-square a fault in each instrument would explain."""
    converged: Mask


def fit(
    start: Mapping[str, Array], deviations: Mapping[str, Array], free: Sequence[str], boiling: str, cases: int
) -> Fit:
    """Correct the measurements in `start` that have deviations, and refine its guesses of the `free` quantities."""
    names, count = [*deviations, *free], len(deviations)
    sigma = _rows(deviations, list(deviations), cases)
    measured, current = _rows(start, list(deviations), cases), _rows(start, names, cases)
    scale = np.stack(np.broadcast_arrays(1 / start["power"], 1 / start["power"], np.ones(cases)))
    converged = np.zeros(cases, bool)

    for _ in range(_MOST_ROUNDS):
        state = state_of({**start, **dict(zip(names, current, strict=True))}, boiling)
        slopes = scale * jacobian(state, names, cases)
        imbalance = scale * residuals(state, cases) + np.einsum(
            "qbc,qc->bc", slopes[:count], measured - current[:count]
        )
        weighted = slopes[:count] * sigma[:, None]
        weights, estimators, free_variance = _eliminate(weighted, slopes[count:])

        multipliers = np.einsum("abc,bc->ac", weights, imbalance)
        corrections = -np.einsum("qbc,bc->qc", weighted, multipliers)  # in deviations
        steps = np.concatenate(
            [measured + sigma * corrections - current[:count], -np.einsum("fbc,bc->fc", estimators, imbalance)]
        )
        allowed = _SETTLED * np.concatenate([sigma, np.sqrt(free_variance)]) + 1e-12 * abs(current)
        # Each case stops at its own last step, so that its answer doesn't depend on its neighbours.
        current = np.where(converged, current, current + steps)
        converged |= (abs(steps) <= allowed).all(axis=0)
        if (converged | np.isnan(imbalance).any(axis=0)).all():
            break

    # The share of each instrument's variance that the other instruments can check.
    checked = np.einsum("qac,abc,qbc->qc", weighted, weights, weighted).clip(0, 1)
    # Instruments in one balance explain a fault equally well. The prior favours the one that needs the least error.
    suspicion = corrections**2 / (checked + _GROSS_ERROR**-2)
    return Fit(
        state_of({**start, **dict(zip(names, current, strict=True))}, boiling),
        dict(zip(names, [*sigma * np.sqrt(1 - checked), *np.sqrt(free_variance)], strict=True)),
        np.maximum((multipliers * imbalance).sum(axis=0), 0),
        dict(zip(deviations, suspicion, strict=True)),
        converged,
    )


def _rows(values: Mapping[str, Array], names: Sequence[str], cases: int) -> Array:
    return np.array([np.broadcast_to(values[name], cases) for name in names]).reshape(len(names), cases)


def _eliminate(weighted: Array, free_slopes: Array) -> tuple[Array, Array, Array]:
    """The imbalances' weights once the free quantities absorb their part; and those ones' estimators and variances."""
    # Any multiple of the free slopes may be added to the covariance. It keeps a balance of exact values invertible.
    lengths = np.sqrt((free_slopes**2).sum(axis=1))
    directions = 1e-2 * free_slopes / lengths[:, None]
    covariance = np.einsum("qac,qbc->abc", weighted, weighted) + _EXACTNESS**2 * np.eye(3)[:, :, None]
    inverse = _inverse(covariance + np.einsum("fac,fbc->abc", directions, directions))
    projected = np.einsum("fac,abc->fbc", free_slopes, inverse)
    estimators = np.einsum("fgc,gbc->fbc", _inverse(np.einsum("fbc,gbc->fgc", projected, free_slopes)), projected)
    weights = inverse - np.einsum("fac,fbc->abc", projected, estimators)
    return weights, estimators, np.einsum("fac,abc,fbc->fc", estimators, covariance, estimators)


def _inverse(matrices: Array) -> Array:
    """Of small positive definite matrices, as (row, column, case). NumPy's is slower, and stops at a singular one."""
    swept = matrices.copy()
    for k in range(len(swept)):
        pivot, column = swept[k, k].copy(), swept[:, k].copy()
        swept[:, k], swept[k, k] = 0, 1
        swept[k] /= pivot
        column[k] = 0
        swept -= column[:, None] * swept[k]
    return swept
