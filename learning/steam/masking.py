"""From cases to the rows that networks see: split by case, then hide a triple in each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...errors import InputError
from ...physics.arrays import Array, Integers, Mask
from ...physics.steam.closure import Triple
from ...physics.steam.quantities import NAMES

MIN_CASES = 100
_SHARES = 10  # of which one is held out for the score, and one for the spread
_MOST_TEST_CASES, _MOST_CALIBRATION_CASES = 2048, 1024  # each makes 89 rows


@dataclass(frozen=True)
class Rows:
    """Questions with their answers: a case's values (row, column), and which of the triples is asked for."""

    values: Array
    triple: Integers

    @classmethod
    def of_every_triple(cls, cases: Array, triples: int) -> Self:
        """Each case once for each triple (the paper's Figure 5), case after case."""
        return cls(np.repeat(cases, triples, axis=0), np.tile(np.arange(triples), len(cases)))

    def __len__(self) -> int:
        return len(self.triple)

    def __getitem__(self, index: slice | Integers) -> Self:
        return type(self)(self.values[index], self.triple[index])

    def masked(self, masks: Mask) -> Array:
        return np.where(masks[self.triple], np.nan, self.values)


def masks_of(triples: Sequence[Triple], columns: Sequence[str] = NAMES) -> Mask:
    """Which columns each triple hides.

    >>> masks_of([("power", "t_hot", "t_cold")]).astype(int)
    array([[1, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0]])
    """
    return np.array([[name in triple for name in columns] for triple in triples])


@dataclass(frozen=True)
class Split:
    """Cases (case, column) for fitting the networks, for sizing their spread, and for their score."""

    train: Array
    calibration: Array
    test: Array


def split_by_case(cases: Array, most_to_train: int | None = None) -> Split:
    """Split before masking, or a test case's other 88 rows would be trained on.

    A case's share follows from its own values. So repeated cases cannot leak, and a case that is held out of one
    scan is held out of every other, which lets an old ensemble be scored on a new scan.
    """
    fingerprints, first = np.unique(_fingerprints(cases), return_index=True)
    cases, share = cases[first], fingerprints % np.uint64(_SHARES)  # now in no order that a design could have
    test, calibration = share == 0, share == 1
    calibration &= np.cumsum(calibration) <= _MOST_CALIBRATION_CASES
    if len(cases) < MIN_CASES or not (test.any() and calibration.any()):
        raise InputError(
            f"{len(cases)} different solved cases are too few to train on and to score. "
            f"Give at least {MIN_CASES}, and better several thousand."
        )
    return Split(cases[~test & ~calibration][:most_to_train], cases[calibration], cases[test][:_MOST_TEST_CASES])


def _fingerprints(cases: Array) -> Integers:
    """A hash of each case's eleven values, to single precision."""
    hashes = np.zeros(len(cases), np.uint64)
    for column in cases[:, : len(NAMES)].T:
        hashes = (hashes ^ column.astype(np.float32).view(np.uint32)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes
