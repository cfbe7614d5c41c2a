"""What a network is shown of a case, and what its outputs mean: the paper's way, and a more accurate one.

`known` is (row, column) with NaN in the unknowns. The columns are the eleven quantities, then any conditions that vary,
such as fouling. `features` and `decode` keep to the array API standard, so that they can be traced into ONNX.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...physics.arrays import Array, Mask
from ...physics.steam.quantities import NAMES
from .masking import Rows
from .network import Tensor, tanh

FOLD_PRESSURE = 3.03
"""Where steam takes up most heat [MPa]. A soft triple's two solutions lie on either side of it."""
_RARE = 0.02  # a solution that is less likely than this is taken not to exist
_RIDGE = 1e-7  # keeps constant and dependent columns from making the covariance singular
_ELEVEN = len(NAMES)
_STEAM_PRESSURE = NAMES.index("steam_pressure")


@dataclass(frozen=True)
class ZeroMasking:
    """The paper's Figure 5: zeros stand for the unknowns, and three outputs give them in order.

    The paper names no scaling. Here each range becomes 0.5 to 1.5, so that a zero can only mean an unknown, and
    the masked row is then centred and stretched over tanh's bend.
    """

    low: Tensor
    span: Tensor
    slots: Tensor  # (triple, output, column): 1 where the output stands for the column

    @classmethod
    def fit(cls, cases: Array, masks: Mask) -> Self:
        low, high = cases.min(axis=0), cases.max(axis=0)
        slots = np.array([np.eye(len(mask))[mask] for mask in masks])
        return cls(low, np.where(varies(low, high), high - low, np.abs(high) + 1), slots)

    def features(self, known: Tensor, triple: Tensor) -> Tensor:
        xp = known.__array_namespace__()
        return 4 * xp.where(xp.isnan(known), 0.0, (known - self.low) / self.span + 0.5) - 3

    def targets(self, rows: Rows) -> Array:
        centred = (rows.values - self.low) / self.span - 0.5
        return np.asarray(np.einsum("roc,rc->ro", self.slots[rows.triple], centred))

    def decode(self, outputs: Tensor, known: Tensor, triple: Tensor, low_branch: Tensor) -> tuple[Tensor, Tensor]:
        """Each member's values (member, row, quantity), and where a second solution exists: this cannot tell."""
        xp = known.__array_namespace__()
        slots = xp.take(self.slots, triple, axis=0)
        centred = sum(outputs[..., slot : slot + 1] * slots[:, slot, :] for slot in range(3))
        return (self.low + (centred + 0.5) * self.span)[..., :_ELEVEN], triple < 0


@dataclass(frozen=True)
class GuessAndCorrect:
    """A power law guesses the unknowns, and the network corrects the guess.

    The network sees the guessed case, whitened, and the mask. Whitening magnifies the small variation of power over
    steam flow, which is all that a soft triple says about steam pressure. The outputs are corrections for the
    solution of higher steam pressure, corrections for the lower one, and the log odds that a case is the lower.
    """

    centre: Tensor
    regression: Tensor  # (triple, column, column): from the knowns' logarithms to those of the whole case
    whitening: Tensor
    misfit: Tensor  # (triple, quantity): the guess's standard error, and so the unit of a correction
    soft: Tensor  # (triple,)

    @classmethod
    def fit(cls, cases: Array, masks: Mask, soft: Mask) -> Self:
        logs, is_varied = _logarithms(cases), varies(cases.min(axis=0), cases.max(axis=0))
        gain = np.divide(1, logs.std(axis=0), out=np.zeros(logs.shape[1]), where=is_varied)
        covariance = np.cov(logs, rowvar=False)
        correlation = gain[:, None] * covariance * gain + _RIDGE * np.eye(len(gain))
        regression = np.array([_regression(covariance, correlation, gain, mask) for mask in masks])
        leftover = np.eye(len(gain)) - regression
        variance = np.einsum("tkq,kl,tlq->tq", leftover, covariance, leftover)
        strengths, directions = np.linalg.eigh(correlation)
        whitening = gain[:, None] * (directions / np.sqrt(strengths)) @ directions.T
        misfit = np.where(masks, np.sqrt(np.maximum(variance, 1e-12)), 0)[:, :_ELEVEN]
        return cls(logs.mean(axis=0), regression, whitening, misfit, soft)

    def features(self, known: Tensor, triple: Tensor) -> Tensor:
        xp = known.__array_namespace__()
        mask = xp.astype(xp.isnan(known[:, :_ELEVEN]), xp.float64)
        return xp.concat([self._guess(known, triple) @ self.whitening, mask], axis=1)

    def targets(self, rows: Rows) -> Array:
        """(row, 3, quantity): the wanted corrections, what an error in each costs, and 1 on the low branch."""
        misfit = self.misfit[rows.triple]
        shortfall = _logarithms(rows.values) - self.centre - self._guess(rows.values, rows.triple)
        wanted = shortfall[:, :_ELEVEN] / np.where(misfit > 0, misfit, np.inf)
        soft = self.soft[rows.triple]
        # Halfway between relative error, which is scored, and equal attention to the easy and the hard unknowns.
        cost = np.sqrt(misfit) * np.where(soft, 0.5, 1)[:, None]
        return np.stack(np.broadcast_arrays(wanted, cost, (soft & on_low_branch(rows.values))[:, None]), axis=1)

    def decode(self, outputs: Tensor, known: Tensor, triple: Tensor, low_branch: Tensor) -> tuple[Tensor, Tensor]:
        """Each member's values (member, row, quantity), and where a second solution exists."""
        xp = known.__array_namespace__()
        chance_of_low = xp.mean(tanh(outputs[..., -1] / 2) + 1, axis=0) / 2
        soft = xp.take(self.soft, triple, axis=0)
        has_low, has_high = soft & (chance_of_low > _RARE), ~soft | (chance_of_low < 1 - _RARE)
        is_low = has_low & (low_branch | ~has_high)
        correction = xp.where(is_low[:, None], outputs[..., _ELEVEN:-1], outputs[..., :_ELEVEN])
        guess = (self.centre + self._guess(known, triple))[:, :_ELEVEN]
        return xp.exp(guess + correction * xp.take(self.misfit, triple, axis=0)), has_low & has_high

    def _guess(self, known: Tensor, triple: Tensor) -> Tensor:
        xp = known.__array_namespace__()
        logs = _logarithms(xp.where(xp.isnan(known), 1.0, known)) - self.centre
        return (logs[:, None, :] @ xp.take(self.regression, triple, axis=0))[:, 0, :]


Encoding = ZeroMasking | GuessAndCorrect


def varies(low: Tensor, high: Tensor) -> Tensor:
    """Whether a range is more than a solver's rounding of one value."""
    return high - low > 1e-7 * abs(high)


def on_low_branch(cases: Array) -> Mask:
    return cases[:, _STEAM_PRESSURE] < FOLD_PRESSURE


def _logarithms(values: Tensor) -> Tensor:
    """Of the eleven. Conditions stay as they are, since fouling may be zero or negative."""
    xp = values.__array_namespace__()
    return xp.concat([xp.log(values[:, :_ELEVEN]), values[:, _ELEVEN:]], axis=1)


def _regression(covariance: Array, correlation: Array, gain: Array, hidden: Mask) -> Array:
    """Least squares from the known columns to the hidden ones. Known columns pass through."""
    shown = ~hidden
    scaled = np.linalg.solve(correlation[np.ix_(shown, shown)], gain[shown, None] * covariance[np.ix_(shown, hidden)])
    matrix = np.diag(shown.astype(float))
    matrix[np.ix_(shown, hidden)] = gain[shown, None] * scaled
    return matrix
