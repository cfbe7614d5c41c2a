"""The members together: their screened mean, its spread, and whether a question is like those that they saw.

`Ensemble.answer` keeps to the array API standard, so that the ONNX export is this very code.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np

from ...physics.arrays import Array, Mask
from ...physics.steam.quantities import NAMES
from .encoding import Encoding, GuessAndCorrect, ZeroMasking
from .masking import Rows
from .network import Tensor, forward, silu, tanh

_ELEVEN = len(NAMES)
_ROWS_IN_CACHE = 128


class Answer(NamedTuple):
    values: Tensor  # (row, quantity): the eleven, with NaN in the unknowns where their triple was not trained
    spread: Tensor  # (row, quantity): one deviation, and zero for a known
    two_solutions: Tensor  # (row,), like the rest
    extrapolated: Tensor
    soft: Tensor


@dataclass(frozen=True)
class Domain:
    """The questions that the members were trained on."""

    masks: Tensor  # (triple, column): 1 where hidden
    soft: Tensor  # (triple,)
    low: Tensor  # (column,): the training ranges, with a little slack
    high: Tensor
    reach: Tensor  # the largest squared length of features that counts as familiar

    @classmethod
    def fit(cls, cases: Array, masks: Mask, soft: Mask, encoding: Encoding) -> Self:
        low, high = with_slack(cases.min(axis=0), cases.max(axis=0))
        rows = Rows.of_every_triple(cases[:1024], len(masks))
        longest = np.square(encoding.features(rows.masked(masks), rows.triple)).sum(axis=1).max()
        return cls(masks.astype(float), soft, low, high, np.array([4 * longest]))


@dataclass(frozen=True)
class Calibration:
    """The spread, relative to the value, is the hypotenuse of `floor` and `gain` times the members' scatter."""

    floor: Tensor  # (triple, quantity)
    gain: Tensor

    @classmethod
    def of_scatter_alone(cls, triples: int) -> Self:
        return cls(np.zeros((triples, _ELEVEN)), np.ones((triples, _ELEVEN)))


@dataclass(frozen=True)
class Ensemble:
    encoding: Encoding
    domain: Domain
    calibration: Calibration
    layers: list[Tensor]  # each (member, input, output)

    @classmethod
    def of(cls, members: Sequence[Sequence[Array]], encoding: Encoding, domain: Domain) -> Self:
        layers = [np.stack(layer) for layer in zip(*members, strict=True)]
        return cls(encoding, domain, Calibration.of_scatter_alone(len(domain.masks)), layers)

    def answer(self, known: Tensor, low_branch: Tensor) -> Answer:
        """`known` is (row, column) with NaN in the unknowns; `low_branch` is (row,)."""
        xp, domain = known.__array_namespace__(), self.domain
        hidden = xp.astype(xp.isnan(known), xp.float64)
        overlap = hidden @ domain.masks.mT
        triple = xp.argmax(overlap, axis=1)
        trained = (xp.max(overlap, axis=1) == 3) & (xp.sum(hidden, axis=1) == 3)

        features = self.encoding.features(known, triple)
        members, two_solutions = self.encoding.decode(self._outputs(features), known, triple, low_branch)
        mean = xp.where(trained[:, None], screened_mean(members, self.layers[0].shape[0]), xp.nan)
        floor, gain = (xp.take(table, triple, axis=0) for table in (self.calibration.floor, self.calibration.gain))
        spread = xp.sqrt((floor * mean) ** 2 + gain**2 * xp.var(members, axis=0))

        unknown = xp.isnan(known[:, :_ELEVEN])
        values, spread = xp.where(unknown, mean, known[:, :_ELEVEN]), xp.where(unknown, spread, 0.0)
        whole = xp.concat([values, known[:, _ELEVEN:]], axis=1)
        outside = xp.any((whole < domain.low) | (whole > domain.high), axis=1)
        unfamiliar = xp.sum(features * features, axis=1) > domain.reach  # each in range, but never seen together
        return Answer(values, spread, two_solutions, outside | unfamiliar, xp.take(domain.soft, triple, axis=0))

    def _outputs(self, features: Tensor) -> Tensor:
        xp = features.__array_namespace__()
        activation = tanh if isinstance(self.encoding, ZeroMasking) else silu
        return xp.astype(forward(self.layers, xp.astype(features, xp.float32), activation), xp.float64)

    def answer_many(self, known: Array, low_branch: Mask | bool = False) -> Answer:
        """`answer` in blocks, whose hidden layers stay in the processor's cache."""
        low = np.broadcast_to(low_branch, len(known))
        blocks = [slice(start, start + _ROWS_IN_CACHE) for start in range(0, max(1, len(known)), _ROWS_IN_CACHE)]
        with np.errstate(all="ignore"):  # an absurd question overflows, and is flagged
            answers = [self.answer(known[block], low[block]) for block in blocks]
        return Answer(*map(np.concatenate, zip(*answers, strict=True)))

    def member(self, index: int) -> Self:
        return replace(self, layers=[layer[index : index + 1] for layer in self.layers])

    def arrays(self) -> dict[str, Array]:
        """Everything that was learned, by name."""
        named = {f"layers.{depth}": layer for depth, layer in enumerate(self.layers)}
        for part in (self.encoding, self.domain, self.calibration):
            named |= {f"{type(part).__name__}.{field.name}": getattr(part, field.name) for field in fields(part)}
        return named

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Tensor]) -> Self:
        def rebuilt(kind: Callable[..., Tensor]) -> Tensor:
            prefix = f"{kind.__name__}."
            return kind(**{key.removeprefix(prefix): value for key, value in arrays.items() if key.startswith(prefix)})

        encoding = rebuilt(ZeroMasking if "ZeroMasking.low" in arrays else GuessAndCorrect)
        layers = [arrays[f"layers.{depth}"] for depth in range(sum(key.startswith("layers.") for key in arrays))]
        return cls(encoding, rebuilt(Domain), rebuilt(Calibration), layers)


def with_slack(low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """A training range, widened a little: random points stop short of their study's bounds, and people round."""
    slack = 0.01 * (high - low) + 5e-4 * abs(high)
    return low - slack, high + slack


def screened_mean(members: Tensor, count: int) -> Tensor:
    """The mean along the first axis, without the member that is farthest from it (the paper's Section 5.3.2).

    A traced array may not know that axis's length, so it is given.

    >>> screened_mean(np.array([1.0, 2.0, 3.0, 10.0]), 4)
    np.float64(2.0)
    """
    xp = members.__array_namespace__()
    if count < 3:  # neither of two is the farther
        return xp.mean(members, axis=0)
    total, lowest, highest = xp.sum(members, axis=0), xp.min(members, axis=0), xp.max(members, axis=0)
    farthest = xp.where(highest + lowest > 2 * total / count, highest, lowest)
    return (total - farthest) / (count - 1)
