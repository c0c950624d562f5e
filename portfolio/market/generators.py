"""Seeded markets, as tables of ratios."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats
from portfolio.errors import SettingError, suggestion
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Paths

KINDS = ("alternating", "random-walk", "regimes", "bootstrap", "adversary")


@dataclass(frozen=True)
class Generator:
    """A kind of market and its settings."""

    kind: str
    settings: Paths
    source: Market | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise SettingError(f"There is no market '{self.kind}'. {suggestion(self.kind, KINDS)}")
        if (self.kind == "bootstrap") != (self.source is not None):
            raise SettingError(
                t"Data is resampled by {Flag('--market')} bootstrap, which needs it; no other market takes "
                t"any."
            )
        if self.source is not None and self.settings.n_assets is not None:
            raise SettingError(
                t"A bootstrap has the assets of its data. Choose them with {Flag('--assets')}, not "
                t"{Flag('--n-assets')}."
            )
        limits.require_table(self.settings.periods, len(self.assets))
        if self.source is not None and not self.source.table.all():
            lost = self.assets[int(np.argmin(self.source.table.all(axis=0)))]
            raise SettingError(
                t"{lost} falls to zero, which a bootstrap cannot repeat. Leave it out with "
                t"{Flag('--assets')}."
            )

    @property
    def assets(self) -> tuple[str, ...]:
        if self.source is not None:
            return self.source.assets
        count = self.settings.n_assets or (2 if self.kind in ("alternating", "adversary") else 5)
        limits.require_table(1, count)
        return tuple(f"A{number}" for number in range(1, count + 1))

    @property
    def adaptive(self) -> bool:
        return self.kind == "adversary"

    def ratios(self, random: np.random.Generator) -> Floats:
        """One path of a market that does not react to the weights."""
        periods = self.settings.periods
        n_assets = len(self.assets)
        if self.kind == "alternating":
            return np.where((np.arange(periods)[:, None] + np.arange(n_assets)) % 2, 0.5, 2.0)
        if self.source is not None:
            length = self.settings.block or 20
            starts = random.integers(self.source.periods, size=math.ceil(periods / length))
            steps = np.arange(periods)
            return self.source.table[(starts[steps // length] + steps % length) % self.source.periods]
        common = random.standard_normal((periods, 1))
        own = random.standard_normal((periods, n_assets))
        logs = self.settings.volatility * (
            math.sqrt(self.settings.correlation) * common + math.sqrt(1 - self.settings.correlation) * own
        )
        if self.kind == "regimes":
            regime = np.cumsum(random.random(periods) < 1 / (self.settings.block or 250))
            logs += random.normal(0, self.settings.volatility / 5, (regime[-1] + 1, n_assets))[regime]
        return np.exp(logs)

    def ratios_against(
        self, weights: Floats, step: Callable[[Floats], Floats], random: np.random.Generator
    ) -> Floats:
        """The adversary sees the weights, halves the heavier half of the assets and doubles the rest."""
        n_assets = len(weights)
        moves = np.where(np.arange(n_assets) < n_assets // 2, 2.0, 0.5)
        # It breaks ties, until the row is played.
        table = random.random((self.settings.periods, n_assets)) * 1e-12
        for row in table:
            row[(row + weights).argsort()] = moves
            weights = step(row)
        return table
