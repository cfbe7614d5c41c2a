"""A batch of cases that works out each derived quantity when it is first asked for, and only once."""

from collections.abc import Callable, Mapping
from functools import cache
from inspect import signature
from typing import TypeVar

from ..arrays import Array, Integers

Result = TypeVar("Result")
Formula = Callable[..., Array]
"""A function whose parameters are named after the quantities that it needs."""


@cache
def needs(formula: Callable[..., object]) -> tuple[str, ...]:
    """The quantities from which a formula works."""
    return tuple(signature(formula).parameters)


class Model:
    """Formulas by the name of the quantity that each gives."""

    def __init__(self, formulas: Mapping[str, Formula]) -> None:
        self.formulas = formulas
        self.sources, self.affected = cache(self._sources), cache(self._affected)

    def _sources(self, name: str, given: frozenset[str]) -> frozenset[str]:
        """Those of the `given` quantities on which `name` depends."""
        seen, waiting = set(), [name]
        while waiting:
            if (current := waiting.pop()) not in seen:
                seen.add(current)
                waiting += needs(self.formulas[current]) if current in self.formulas and current not in given else ()
        return given & seen

    def _affected(self, changed: frozenset[str], given: frozenset[str]) -> frozenset[str]:
        """The quantities that depend on any of the `changed` ones."""
        return changed.union(name for name in self.formulas if changed & self.sources(name, given))


class State(dict[str, Array]):
    """Given values, one per case or one for all, and whatever has been derived from them so far."""

    def __init__(self, model: Model, given: Mapping[str, Array]) -> None:
        super().__init__(given)
        self.model, self.given = model, frozenset(given)

    def __missing__(self, name: str) -> Array:
        value = self[name] = self.evaluate(self.model.formulas[name])
        return value

    def evaluate(self, formula: Callable[..., Result]) -> Result:
        return formula(*map(self.__getitem__, needs(formula)))

    def has(self, name: str) -> bool:
        """Whether a quantity is at hand without working it out."""
        return name in self

    def replace(self, **changes: Array) -> "State":
        """The same cases with other values. What these don't affect is shared, so a search repeats no work."""
        return _Changed(self, changes)

    def take(self, cases: Integers) -> "State":
        """Some of the cases."""
        return _Subset(self, cases)


class _Changed(State):
    def __init__(self, origin: State, changes: Mapping[str, Array]) -> None:
        super().__init__(origin.model, changes)
        changed, self.given = self.given, origin.given | self.given
        self.origin, self.affected = origin, self.model.affected(changed, self.given)

    def __missing__(self, name: str) -> Array:
        return super().__missing__(name) if name in self.affected else self.origin[name]

    def has(self, name: str) -> bool:
        return name in self or (name not in self.affected and self.origin.has(name))


class _Subset(State):
    def __init__(self, origin: State, cases: Integers) -> None:
        super().__init__(origin.model, {})
        self.origin, self.cases, self.given = origin, cases, origin.given

    def __missing__(self, name: str) -> Array:
        if not self.origin.has(name):
            return super().__missing__(name)
        value = self[name] = pick(self.origin[name], self.cases)
        return value

    def has(self, name: str) -> bool:
        return name in self or self.origin.has(name)


def pick(values: Array, cases: Integers | slice) -> Array:
    """The values of some cases, or the one value that all share."""
    return values[cases] if values.ndim else values
