"""What the strategies that hold one rule beside cash have in common."""

from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.numerics.compiler import kernel
from portfolio.strategies.base import Wrapped
from portfolio.strategies.members import Combined


class Wrapping(Combined):
    @property
    def needs_cash(self) -> bool:
        return True

    def validate(self) -> None:
        if self.of[0].needs_cash:
            raise SettingError(
                f"{self.key}: its rule does not see cash, and {self.of[0]} needs it. Use one of the two."
            )

    def ensemble(self) -> Wrapped:
        return Wrapped(self.of)


@kernel
def expose(weights: Floats, proposed: Floats, exposure: float) -> None:
    """Hold the rule's target with this share of the wealth, and the rest in cash."""
    for i in range(len(proposed)):
        weights[i] = exposure * proposed[i]
    weights[len(proposed)] = 1.0 - exposure
