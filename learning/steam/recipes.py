"""The ways in which an ensemble can be trained."""

from dataclasses import dataclass, replace
from typing import Literal, Self

RecipeName = Literal["default", "quick", "paper"]
MEMBERS = 10
_CASES_FOR_FULL_EFFORT = 40_000


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]  # neurons in each layer
    learning_rate: float
    batch: int  # rows in each step
    steps: int  # never a time, so that a result does not depend on the machine's load
    fewest_steps: int
    follows_paper: bool = False  # zero masking, tanh and squared error
    dropout: float = 0
    cases: int | None = None  # the most that it trains on

    def for_cases(self, count: int) -> Self:
        """Fewer cases hold less to learn, and get fewer steps.

        >>> [RECIPES["default"].for_cases(count).steps for count in (300, 20_000, 1_000_000)]
        [800, 2500, 5000]
        """
        share = min(1, count / _CASES_FOR_FULL_EFFORT)
        return self.with_steps(max(self.fewest_steps, round(share * self.steps)))

    def with_steps(self, steps: int) -> Self:
        return replace(self, steps=steps)


RECIPES: dict[RecipeName, Recipe] = {
    "default": Recipe(hidden=(128,) * 4, learning_rate=0.008, batch=768, steps=5000, fewest_steps=800),
    "quick": Recipe(hidden=(64,) * 3, learning_rate=0.02, batch=512, steps=700, fewest_steps=400),
    "paper": Recipe((200,), 0.01, batch=384, steps=1200, fewest_steps=1200, follows_paper=True, dropout=0.2, cases=320),
}
