"""A batch of cases that works out each derived quantity when it is first asked for, and only once."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from inspect import signature
from typing import Self

import numpy as np

from ..arrays import Array, Integers

Formula = Callable[..., Array]
"""A function whose parameters are named after the quantities that it needs."""


class Model:
    """Formulas by the name of the quantity that each gives."""

    def __init__(self, formulas: Mapping[str, Formula]) -> None:
        self.formulas = dict(formulas)
        self.sources = cache(self._sources)

    def _sources(self, name: str, given: frozenset[str]) -> frozenset[str]:
        """Those of the `given` quantities on which `name` depends."""
        if name in given:
            return frozenset({name})
        return frozenset().union(*(self.sources(need, given) for need in needs(self.formulas[name])))


@cache
def needs(formula: Callable[..., object]) -> tuple[str, ...]:
    """The quantities from which a formula works."""
    return tuple(signature(formula).parameters)


class State:
    """Given values, one per case or one for all, and whatever follows from them."""

    def __init__(self, model: Model, given: Mapping[str, Array]) -> None:
        self.model = model
        self.given = frozenset(given)
        self._values = dict(given)
        self._inherited: Callable[[str], Array | None] = lambda name: None

    def __getitem__(self, name: str) -> Array:
        if name not in self._values:
            value = self._inherited(name)
            self._values[name] = self.evaluate(self.model.formulas[name]) if value is None else value
        return self._values[name]

    def evaluate(self, formula: Formula) -> Array:
        return formula(*(self[name] for name in needs(formula)))

    def replace(self, **changes: Array) -> Self:
        """The same cases with other values. What these don't affect is shared, so a search repeats no work."""
        changed = type(self)(self.model, changes)
        given = changed.given = self.given.union(changes)
        changed._inherited = lambda name: self[name] if self.model.sources(name, given).isdisjoint(changes) else None
        return changed

    def take(self, cases: Integers) -> Self:
        """Some of the cases."""
        some = type(self)(self.model, {})
        some.given = self.given
        some._inherited = lambda name: pick(self[name], cases) if name in self.given or name in self._values else None
        return some


def pick(values: Array, cases: Integers | slice) -> Array:
    """The values of some cases, or the one value that all share."""
    return values[cases] if np.ndim(values) else values


def by_name(formulas: Iterable[Formula]) -> dict[str, Formula]:
    return {formula.__name__: formula for formula in formulas}
