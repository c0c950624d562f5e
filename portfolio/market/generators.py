"""Seeded markets, as tables of ratios."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats
from portfolio.errors import SettingError, suggestion
from portfolio.market.market import Market

KINDS = ("alternating", "random-walk", "regimes", "bootstrap", "adversary")


@dataclass(frozen=True)
class Generator:
    """A kind of market and its settings."""

    kind: str
    periods: int
    n_assets: int | None = None  # 2 for the alternating market and the adversary, else 5
    volatility: float = 0.02  # of the log ratios
    correlation: float = 0.3
    block: int | None = None  # a regime's mean length (250), or the bootstrap's block (20)
    source: Market | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise SettingError(f"There is no market '{self.kind}'. {suggestion(self.kind, KINDS)}")
        if (self.kind == "bootstrap") != (self.source is not None):
            raise SettingError(
                "Data is resampled by --market bootstrap, which needs it; no other market takes any."
            )
        if self.source is not None and self.n_assets is not None:
            raise SettingError(
                "A bootstrap has the assets of its data. Choose them with --assets, not --n-assets."
            )
        for option, count in (("periods", self.periods), ("n-assets", self.n_assets), ("block", self.block)):
            if count is not None and count < 1:
                raise SettingError(f"--{option} must be 1 or more, not {count}.")
        if not (0 <= self.volatility <= 5 and 0 <= self.correlation <= 1):
            raise SettingError("--volatility must be from 0 to 5, and --correlation from 0 to 1.")
        limits.require_table(self.periods, len(self.assets))
        if self.source is not None and not self.source.table.all():
            lost = self.assets[int(np.argmin(self.source.table.all(axis=0)))]
            raise SettingError(
                f"{lost} falls to zero, which a bootstrap cannot repeat. Leave it out with --assets."
            )

    @property
    def assets(self) -> tuple[str, ...]:
        if self.source is not None:
            return self.source.assets
        count = self.n_assets or (2 if self.kind in ("alternating", "adversary") else 5)
        limits.require_table(1, count)
        return tuple(f"A{number}" for number in range(1, count + 1))

    @property
    def adaptive(self) -> bool:
        return self.kind == "adversary"

    def ratios(self, random: np.random.Generator) -> Floats:
        """One path of a market that does not react to the weights."""
        periods, n_assets = self.periods, len(self.assets)
        if self.kind == "alternating":
            return np.where((np.arange(periods)[:, None] + np.arange(n_assets)) % 2, 0.5, 2.0)
        if self.source is not None:
            length = self.block or 20
            starts = random.integers(self.source.periods, size=math.ceil(periods / length))
            steps = np.arange(periods)
            return self.source.table[(starts[steps // length] + steps % length) % self.source.periods]
        common, own = random.standard_normal((periods, 1)), random.standard_normal((periods, n_assets))
        logs = self.volatility * (
            math.sqrt(self.correlation) * common + math.sqrt(1 - self.correlation) * own
        )
        if self.kind == "regimes":
            regime = np.cumsum(random.random(periods) < 1 / (self.block or 250))
            logs += random.normal(0, self.volatility / 5, (regime[-1] + 1, n_assets))[regime]
        return np.exp(logs)

    def ratios_against(
        self, weights: Floats, step: Callable[[Floats], Floats], random: np.random.Generator
    ) -> Floats:
        """The adversary sees the weights, halves the heavier half of the assets and doubles the rest."""
        n_assets = len(weights)
        moves = np.where(np.arange(n_assets) < n_assets // 2, 2.0, 0.5)
        table = random.random((self.periods, n_assets)) * 1e-12  # breaks ties, until the row is played
        for row in table:
            row[(row + weights).argsort()] = moves
            weights = step(row)
        return table
