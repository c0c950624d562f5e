"""Constant rebalanced portfolios and buy and hold."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SettingError, suggestion
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import drift
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import parameter, spell_all, to_float


def _named_weights(weights: Any) -> dict[str, float]:
    return {str(asset): to_float(weight) for asset, weight in dict(weights).items()}


class _Allocation(Strategy):
    weights: Mapping[str, float] | None = parameter(
        None,
        "by asset name, as in crp:AAPL=0.6,MSFT=0.4; uniform if not given",
        "a number for each asset name",
        _named_weights,
    )
    assets: tuple[str, ...] = dataclasses.field(default=(), compare=False)

    def with_params(self, params: Mapping[str, Any]) -> Self:
        by_name = bool(params) and "weights" not in params
        return super().with_params({"weights": params} if by_name else params)

    def __str__(self) -> str:
        return f"{self.key}:{spell_all(self.weights)}" if self.weights else self.key

    def bind(self, assets: Sequence[str], cost: float) -> Strategy:
        return dataclasses.replace(self, assets=tuple(assets))

    def initial_weights(self, n_assets: int) -> Floats:
        if self.weights is None:
            return super().initial_weights(n_assets)
        for name in self.weights:
            if name not in self.assets:
                raise SettingError(
                    f"{self.key} takes weights by asset name, and there is no asset '{name}'. "
                    + suggestion(name, self.assets)
                )
        weights = np.array([self.weights.get(asset, 0.0) for asset in self.assets])
        if not (weights.min() >= 0 and abs(weights.sum() - 1) <= 1e-6):
            raise SettingError(f"{self}: the weights must be 0 or more and sum to 1, not {weights.sum():g}.")
        return weights / weights.sum()


class CRP(_Allocation):
    """Constant rebalanced portfolio.

    Trade back to the same weights at every rebalancing date.
    """

    key = "crp"
    paper = "Kelly 1956; Cover 1991"
    constant = True

    @staticmethod
    @kernel
    def update(state: tuple[()], ratios: Floats, weights: Floats) -> None:
        pass


class BAH(_Allocation):
    """Buy and hold.

    Buy what is listed at the start, and afterwards trade only to reinvest a delisting.
    """

    key = "bah"
    holds = True

    @staticmethod
    @kernel
    def update(state: tuple[()], ratios: Floats, weights: Floats) -> None:
        drift(weights, ratios)
