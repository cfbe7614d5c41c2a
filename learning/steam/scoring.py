"""Errors on cases that the members never saw, and the spread that is sized from them."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from ...physics.arrays import Array, Mask
from ...physics.steam.quantities import NAMES
from .encoding import on_low_branch
from .ensemble import Calibration, Ensemble
from .masking import Rows

_ELEVEN = len(NAMES)
_COVERAGE, _DEVIATIONS = 0.95, 1.96


class Score(BaseModel):
    """Mean absolute relative errors [%], the paper's Eq. 17, over every triple of each case.

    The networks get the eight knowns and nothing else. So where two solutions exist and the case is the lower, the
    higher one that they give counts as an error. Only the last two figures tell them the case's branch.
    """

    cases: int
    overall: float
    firm: float | None  # none where the training cases allow no such triple
    soft: float | None
    one_member: float
    by_output: list[float]  # the first, second and third unknown, as the paper reports them
    by_quantity: dict[str, float]
    by_triple: dict[str, float]
    soft_given_branch: float | None
    coverage: float  # how often the truth is within 1.96 spreads [%]


def score(ensemble: Ensemble, cases: Array) -> Score:
    masks, soft = ensemble.domain.masks[:, :_ELEVEN] > 0, ensemble.domain.soft
    errors, spreads = _errors_and_spreads(ensemble, cases)
    told_errors, told_spreads = errors.copy(), spreads.copy()
    low = on_low_branch(cases)
    told_errors[low], told_spreads[low] = _errors_and_spreads(ensemble, cases[low], low_branch=True)
    alone, _ = _errors_and_spreads(ensemble.member(0), cases)
    percent = 100 * errors.mean(axis=0)  # (triple, quantity)
    return Score(
        cases=len(cases),
        overall=percent[masks].mean(),
        firm=_mean(percent, masks & ~soft[:, None]),
        soft=_mean(percent, masks & soft[:, None]),
        one_member=100 * alone[:, masks].mean(),
        by_output=percent[masks].reshape(-1, 3).mean(axis=0).tolist(),
        by_quantity={name: percent[hid, at].mean() for at, name in enumerate(NAMES) if (hid := masks[:, at]).any()},
        by_triple={" ".join(np.array(NAMES)[mask]): row[mask].mean() for mask, row in zip(masks, percent, strict=True)},
        soft_given_branch=_mean(100 * told_errors.mean(axis=0), masks & soft[:, None]),
        coverage=100 * (told_errors <= _DEVIATIONS * told_spreads)[:, masks].mean(),
    )


def calibrate(ensemble: Ensemble, cases: Array) -> Ensemble:
    """Size the spread so that 1.96 of it holds 95% of the errors on these cases, each on its own branch.

    The members share their data, so their scatter understates the error, but it does grow where the error does.
    The spread is therefore part a floor for each unknown of each triple, and part the scatter.
    """
    masks, soft = ensemble.domain.masks[:, :_ELEVEN] > 0, ensemble.domain.soft
    errors, scatter = _errors_and_spreads(ensemble, cases, on_low_branch(cases))
    typical_error, typical_scatter = (np.maximum(part.mean(axis=0), 1e-12) for part in (errors, scatter))
    floor, gain = typical_error / 2, typical_error / typical_scatter
    excess = errors / np.hypot(floor, gain * scatter)
    for kind in np.unique(soft):  # pooled, since a small table has few cases for each triple
        factor = np.quantile(excess[:, masks & (soft == kind)[:, None]], _COVERAGE) / _DEVIATIONS
        floor[soft == kind] *= factor
        gain[soft == kind] *= factor
    return replace(ensemble, calibration=Calibration(floor, gain))


def _errors_and_spreads(ensemble: Ensemble, cases: Array, low_branch: Mask | bool = False) -> tuple[Array, Array]:
    """Both relative to the truth, as (case, triple, quantity)."""
    masks = ensemble.domain.masks > 0
    rows = Rows.of_every_triple(cases, len(masks))
    answer = ensemble.answer_many(rows.masked(masks), np.repeat(np.broadcast_to(low_branch, len(cases)), len(masks)))
    truth, shape = rows.values[:, :_ELEVEN], (len(cases), len(masks), _ELEVEN)
    return np.abs(answer.values / truth - 1).reshape(shape), (answer.spread / truth).reshape(shape)


def _mean(values: Array, chosen: Mask) -> float | None:
    return float(values[chosen].mean()) if chosen.any() else None
