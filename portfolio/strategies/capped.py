"""The `max_weight` parameter of the rules that solve for their weights."""

import dataclasses

from portfolio.settings import Trading
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number


class Capped(Strategy):
    under_mandate = "native"
    max_weight: float = number(1.0, "this row's own --max-weight, on each asset", most=1)

    def terms(self, trading: Trading) -> Trading:
        if self.max_weight == 1:
            return trading
        named = tuple((name, bound) for name, bound in trading.max_weight or () if name)
        return dataclasses.replace(trading, max_weight=((None, self.max_weight), *named))
