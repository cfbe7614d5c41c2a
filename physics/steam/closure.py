"""Which three unknowns the three balances can determine, and in what order to solve for them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations, product

from ...errors import InputError
from .quantities import NAMES

Triple = tuple[str, ...]
"""Three names, in the order of `NAMES`."""

GEOMETRY = ("tube_diameter", "tube_wall", "area", "tubes")
INVOLVED = {
    "primary_balance": ("power", "primary_flow", "t_hot", "t_cold"),
    "steam_balance": ("power", "steam_pressure", "steam_flow", "t_feed"),
    "transfer_balance": ("power", "primary_flow", "t_hot", "t_cold", *GEOMETRY, "steam_pressure"),
}
"""The quantities in each balance."""


@dataclass(frozen=True)
class Step:
    """Solve one balance for one unknown. Each trial value first needs the `inner` steps."""

    balance: str
    unknown: str
    inner: tuple["Step", ...] = ()


def is_solvable(unknowns: Collection[str]) -> bool:
    """Whether each balance can be given an unknown of its own, which is when their Jacobian has full rank."""
    return len(unknowns) == 3 and any(
        all(name in involved for name, involved in zip(order, INVOLVED.values(), strict=True))
        for order in permutations(unknowns)
    )


@cache
def plan(unknowns: Triple) -> tuple[Step, ...]:
    """Order the balances so that each is solved for one unknown.

    Where two or three are coupled, the heat transfer balance searches for one unknown, and the others follow from it.

    >>> [step.unknown for step in plan(("t_cold", "steam_pressure", "steam_flow"))]
    ['t_cold', 'steam_pressure', 'steam_flow']
    """
    steps, left = [], set(unknowns)
    while left:
        steps.append(_take_direct_step(left) or _take_coupled_step(left))
    return tuple(steps)


def _take_direct_step(left: set[str]) -> Step | None:
    for balance, involved in INVOLVED.items():
        if len(open_here := left.intersection(involved)) == 1:
            left -= open_here
            return Step(balance, open_here.pop())
    return None


def _take_coupled_step(left: set[str]) -> Step:
    # Searching for a temperature leaves flows and power to the inner steps, where they need no iteration.
    searched = next(name for name in ("steam_pressure", "t_cold", "t_hot", "primary_flow") if name in left)
    left.remove(searched)
    inner = []
    while left.intersection(INVOLVED["transfer_balance"]) and (step := _take_direct_step(left)):
        inner.append(step)
    return Step("transfer_balance", searched, tuple(inner))


TRIPLES: tuple[Triple, ...] = tuple(triple for triple in combinations(NAMES, 3) if is_solvable(triple))
"""The 89 solvable triples."""
SOFT = tuple(triple for triple in TRIPLES if Step("steam_balance", "steam_pressure") in plan(triple))
"""The 19 in which steam pressure must come from the steam balance, where it barely matters."""
FIRM = tuple(triple for triple in TRIPLES if triple not in SOFT)
"""The other 70."""


def unknowns_of(known: Iterable[str]) -> Triple:
    """The solvable triple that these known quantities leave, or an `InputError` that says what to change."""
    given = set(known)
    unknowns = tuple(name for name in NAMES if name not in given)
    if len(unknowns) > 3:
        raise InputError(
            f"Give eight of the eleven quantities, not {11 - len(unknowns)}. "
            f"Add {len(unknowns) - 3} of these: {', '.join(unknowns)}."
        )
    if len(unknowns) < 3:
        raise InputError(
            f"Give eight of the eleven quantities, not {11 - len(unknowns)}: the three balances fix the other three. "
            f"Leave out {3 - len(unknowns)} more, or reconcile the measurements if you have more than eight."
        )
    if unknowns not in TRIPLES:
        raise InputError(
            f"The balances can't determine {_listed(unknowns)}: {_obstacle(unknowns)}. {_remedy(unknowns)}"
        )
    return unknowns


def _remedy(unknowns: Triple) -> str:
    """A swap that leads to a solvable triple, and a firm one if it can. Three unknowns of geometry need two."""
    swaps = [(give, drop) for give in unknowns for drop in NAMES if drop not in unknowns]
    # Engineers usually know the geometry, and least often know the forward problem's results.
    swaps.sort(key=lambda pair: (pair[0] not in GEOMETRY, pair[1] not in ("t_cold", "steam_flow"), pair[1] in GEOMETRY))
    for wanted, (give, drop) in product((FIRM, SOFT), swaps):
        if tuple(name for name in NAMES if name in {*unknowns, drop} - {give}) in wanted:
            return f"Give {give} and leave out {drop} instead."
    return f"Give {_listed(unknowns[:2])}, and leave out t_cold and steam_flow instead."


def _obstacle(unknowns: Triple) -> str:
    if len(geometry := [name for name in unknowns if name in GEOMETRY]) > 1:
        return f"{_listed(geometry)} appear only in the heat transfer balance, which can fix just one of them"
    if "steam_flow" in unknowns and "t_feed" in unknowns:
        return "steam_flow and t_feed appear only in the steam side's heat balance, which can fix just one of them"
    idle = next(balance for balance, involved in INVOLVED.items() if not set(unknowns) & set(involved))
    side = idle.removesuffix("_balance")
    return (
        f"{_listed(INVOLVED[idle])} are all given, so the {side} side's heat balance has nothing left to fix, "
        "and two balances remain for three unknowns"
    )


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}"
