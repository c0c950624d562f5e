"""Cover's universal portfolio."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, Ints, aligned_zeros
from portfolio.errors import SettingError
from portfolio.numerics import cubature
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import inverse_growth
from portfolio.numerics.vectors import add_rows, dot, fill, scale, total
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import choice, whole
from portfolio.theory import universal
from portfolio.theory.bound import Bound, Trajectory

_BLOCK = 128  # portfolios handled together, so that the second pass over them comes from cache
MOST_ASSETS_BY_QUADRATURE = 3


class State(NamedTuple):
    points: Floats  # blocks x assets x portfolios
    wealth: Floats  # blocks x portfolios, as shares of the whole
    growth: Floats
    assets: Ints  # 0, 1, 2, ...


class UP(Strategy):
    """Cover's universal portfolio.

    The wealth-weighted mean of all constant portfolios: by Gauss quadrature for up to three assets,
    and by seeded quasi-Monte Carlo, with its sampling error, for more.
    """

    key = "up"
    iterates = True
    paper = "Cover 1991; Cover, Ordentlich 1996"
    guarantee = "(n - 1) ln(T + 1), for the exact integral and the uniform prior"
    work = "O(points n)"
    prior: str = choice("uniform, or Dirichlet(1/2)", "uniform", "dirichlet")
    points: int = whole(
        4096, "constant portfolios that stand in for all; a power of 2", least=128, most=2**20
    )
    seed: int = whole(0, "seed of the sampling", least=0)

    def validate(self) -> None:
        if self.points.bit_count() != 1:
            raise SettingError(f"up: points must be a power of 2, such as 4096, not {self.points}.")

    def _rule(self, n_assets: int, points: int) -> tuple[Floats, Floats]:
        concentration = 1.0 if self.prior == "uniform" else 0.5
        if n_assets > MOST_ASSETS_BY_QUADRATURE:
            limits.require_within(points * n_assets, limits.CELLS, "points x assets", "Use fewer points.")
            return cubature.sobol_rule(n_assets, concentration, points, self.seed)
        # A line needs far fewer nodes than a triangle, and finding them costs their square.
        nodes = math.isqrt(points) * (16 if n_assets == 2 else 1)
        return cubature.gauss_rule(n_assets, concentration, nodes)

    def init(self, n_assets: int) -> State:
        points, masses = self._rule(n_assets, self.points)
        padding = -len(masses) % _BLOCK
        blocks = np.pad(points, ((0, padding), (0, 0))).reshape(-1, _BLOCK, n_assets).transpose(0, 2, 1)
        aligned = aligned_zeros(len(blocks) * n_assets, _BLOCK)
        wealth = aligned_zeros(len(blocks), _BLOCK)
        aligned[:] = blocks.reshape(-1, _BLOCK)
        wealth.flat[: len(masses)] = masses
        return State(aligned.reshape(blocks.shape), wealth, aligned_zeros(1, _BLOCK)[0], np.arange(n_assets))

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        factor = inverse_growth(ratios, weights)
        growth = state.growth
        if factor == 0.0:
            return
        fill(weights, 0.0)
        for block in range(len(state.points)):
            points = state.points[block]
            wealth = state.wealth[block]
            fill(growth, 0.0)
            add_rows(growth, ratios, points, state.assets)
            for k in range(len(wealth)):
                wealth[k] = max(wealth[k] * (growth[k] * factor), 1e-280)  # subnormal numbers are very slow
            for i in range(len(ratios)):
                weights[i] += dot(points[i], wealth)
        scale(weights, 1.0 / total(weights))

    def findings(self, state: State) -> dict[str, float]:
        if state.points.shape[1] <= MOST_ASSETS_BY_QUADRATURE:
            return {}
        sets = state.wealth.reshape(cubature.REPLICATES, -1).sum(axis=1)
        return {"sampling_error": float(sets.std(ddof=1) / sets.mean() / math.sqrt(len(sets)))}

    def bounds(self, run: Trajectory) -> list[Bound]:
        exact = run.n_assets <= MOST_ASSETS_BY_QUADRATURE
        rule = partial(self._rule, run.n_assets) if exact else None
        return universal.bounds(run, self.prior, self.points, rule)
