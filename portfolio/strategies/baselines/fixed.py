"""Constant rebalanced portfolios and buy and hold."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SettingError, suggestion
from portfolio.feasible import Polytope, nearest
from portfolio.market.listings import UNLISTED
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import drift
from portfolio.strategies.base import Preset, Strategy
from portfolio.strategies.parameters import parameter, spell_all, to_float
from portfolio.theory import holding
from portfolio.theory.bound import Bound, Trajectory


def _named_weights(weights: Any) -> dict[str, float]:
    return {str(asset): to_float(weight) for asset, weight in dict(weights).items()}


class _Allocation(Strategy):
    weights: Mapping[str, float] | None = parameter(
        None,
        "by asset name, as in crp:AAPL=60%,MSFT=40%; uniform if not given",
        "a number for each asset name",
        _named_weights,
    )

    def with_params(self, params: Mapping[str, Any]) -> Self:
        by_name = bool(params) and "weights" not in params
        return super().with_params({"weights": params} if by_name else params)

    def __str__(self) -> str:
        return f"{self.key}:{spell_all(self.weights)}" if self.weights else self.key

    def initial_weights(self, n_assets: int) -> Floats:
        if self.weights is None:
            return super().initial_weights(n_assets)
        for name in self.weights:
            if name not in self.context.assets:
                raise SettingError(
                    f"{self.key} takes weights by asset name, and there is no asset '{name}'. "
                    + suggestion(name, self.context.assets)
                )
        weights = np.array([self.weights.get(asset, 0.0) for asset in self.context.assets])
        if not (weights.min() >= 0 and abs(weights.sum() - 1) <= 1e-6):
            raise SettingError(f"{self}: the weights must be 0 or more and sum to 1, not {weights.sum():g}.")
        weights /= weights.sum()
        return nearest(self.feasible, weights) if isinstance(self.feasible, Polytope) else weights

    def _allocation(self, market: Market, first: int, *, rebalances: bool) -> Floats:
        """One row of targets. A named asset must be listed, or its weight would go to the others."""
        weights = self.initial_weights(len(market.assets))
        if self.weights is not None:
            for asset in (market.assets.index(name) for name, weight in self.weights.items() if weight):
                self._require_listed(market, asset, first, rebalances and weights[asset] < 1)
        return weights[None]

    def _require_listed(self, market: Market, asset: int, first: int, buys_again: bool) -> None:
        listed = market.status[:, asset] != UNLISTED
        name = market.assets[asset]
        if listed[first:].all():
            return
        remedy: Flag | str
        if not listed[first] and listed[first:].any():
            opening = market.label(first + int(listed[first:].argmax()))
            state = "is not a listed member until" if market.has_universe else "is first quoted on"
            problem = f"{state} {opening}"
            remedy = Flag("--start", opening)
        else:
            gone = first + int(listed[first:].argmin())
            last = int(np.flatnonzero(listed[:gone])[-1])
            lost = market.table[last, asset] == 0 and last >= first
            if lost and (gone == market.periods or not buys_again):
                return  # a total loss is a real result, as long as no money is meant for the asset afterwards
            state = "stops being a listed member after" if market.has_universe else "has no quote after"
            problem = f"{state} {market.label(last)}"
            remedy = Flag("--end", market.label(last))
        if not market.dated:
            remedy = "only the rows in which it is quoted"
        raise SettingError(
            t"{self} cannot hold {name} throughout: it {problem}. Use {remedy}, or leave it out."
        )


class CRP(_Allocation):
    """Constant rebalanced portfolio.

    Trade back to the same weights at every rebalancing date.
    """

    key = "crp"
    under_mandate = "native"
    paper = "Kelly 1956; Cover 1991"

    def preset(self, market: Market, first: int) -> Preset:
        return Preset(self._allocation(market, first, rebalances=True))

    @staticmethod
    @kernel
    def update(state: tuple[()], ratios: Floats, weights: Floats) -> None:
        pass


class BAH(_Allocation):
    """Buy and hold.

    Buy what is listed at the start, and afterwards trade only to reinvest a delisting.
    """

    key = "bah"
    under_mandate = "ignored"
    guarantee = "ln n + max_i sum (z_i - ln(1 + z_i)), with z = g - 1, on a complete table"

    def preset(self, market: Market, first: int) -> Preset:
        return Preset(self._allocation(market, first, rebalances=False), rebalance="never")

    @staticmethod
    @kernel
    def update(state: tuple[()], ratios: Floats, weights: Floats) -> None:
        drift(weights, ratios)

    def bounds(self, run: Trajectory) -> list[Bound]:
        return holding.bounds(run, self.initial_weights(run.n_assets))
