"""What a set of cases can teach: which columns the networks see, and which triples they learn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...errors import InputError
from ...physics.arrays import Array, Mask
from ...physics.steam.closure import SOFT, TRIPLES, Triple
from ...physics.steam.quantities import NAMES
from .encoding import Encoding, GuessAndCorrect, ZeroMasking, varies
from .masking import masks_of
from .recipes import Recipe


@dataclass(frozen=True)
class Syllabus:
    varying: tuple[str, ...]
    triples: tuple[Triple, ...]

    @classmethod
    def of(cls, ranges: Mapping[str, tuple[float, float]]) -> Self:
        """From each quantity's lowest and highest value. Nothing can be learned about one that never varies."""
        varying = tuple(name for name, (low, high) in ranges.items() if varies(low, high))
        triples = tuple(triple for triple in TRIPLES if set(triple) <= set(varying))
        if not triples:
            raise InputError(
                f"The cases vary only in {', '.join(varying) or 'nothing'}, which holds no solvable triple. "
                "Vary more of the quantities."
            )
        return cls(varying, triples)

    @property
    def columns(self) -> tuple[str, ...]:
        """The eleven, then the conditions that vary."""
        return (*NAMES, *(name for name in self.varying if name not in NAMES))

    @property
    def masks(self) -> Mask:
        return masks_of(self.triples, self.columns)

    @property
    def soft(self) -> Mask:
        return np.array([triple in SOFT for triple in self.triples])

    def encoding(self, recipe: Recipe, cases: Array) -> Encoding:
        if recipe.follows_paper:
            return ZeroMasking.fit(cases, self.masks)
        return GuessAndCorrect.fit(cases, self.masks, self.soft)
