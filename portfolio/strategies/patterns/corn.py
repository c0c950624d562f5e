"""Correlation-driven nonparametric learning."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel, kernel_with
from portfolio.numerics.simplex import softmax
from portfolio.numerics.vectors import centre, plus, scale, total
from portfolio.numerics.working_set import Solver, new_solver
from portfolio.strategies.base import Ensemble, Strategy
from portfolio.strategies.convex.hedge import add_logs, held_together
from portfolio.strategies.parameters import choice, number
from portfolio.strategies.patterns import matching


@kernel
def _correlated(past: Floats, latest: Floats, latest_norm: float, rho: float) -> bool:
    """`latest` is centred, and has this squared norm. A constant window matches nothing."""
    mass = 0.0
    squares = 0.0
    product = 0.0
    for i in range(len(past)):
        away = past[i] - past[0]
        mass = plus(mass, away)
        squares = plus(squares, away * away)
        product = plus(product, away * latest[i])
    norm = squares - mass * mass / len(past)
    return norm > 1e-26 and latest_norm > 0.0 and product >= (rho - 1e-12) * math.sqrt(norm * latest_norm)


class RichestTenth(Strategy):
    """Buy and hold among the richest tenth of the experts, and any that tie with them."""

    def init(self, n_assets: int) -> Floats:
        return np.zeros(n_assets)

    @staticmethod
    @kernel
    def update(log_wealth: Floats, ratios: Floats, weights: Floats) -> None:
        add_logs(log_wealth, ratios)
        softmax(log_wealth, 1.0, weights)
        for i in range(len(weights)):
            richer = 0
            for j in range(len(weights)):
                richer += log_wealth[j] > log_wealth[i] + 1e-9
            if 10 * richer >= len(weights):
                weights[i] = 0.0
        scale(weights, 1.0 / total(weights))


class CORN(matching.PatternMatcher):
    """Correlation-driven nonparametric learning.

    An expert matches the windows whose correlation with the latest, flattened, is at least rho.
    `uniform` holds windows 1 to `window`; `top` the richest tenth of those by rho = 0, 0.1, ..., 0.9.
    """

    key = "corn"
    paper = "Li, Hoi, Gopalkrishnan 2011"
    window: int = matching.window_parameter(5, "the expert's window, or a mixture's longest")
    rho: float = number(0.1, "least correlation of a match", least=-1, most=1)
    variant: str = choice("one expert, or a mixture", "single", "uniform", "top")

    def ensemble(self) -> Ensemble | None:
        windows = range(1, self.window + 1)
        if self.variant == "uniform":
            return held_together([CORN(window=window, rho=self.rho) for window in windows])
        if self.variant == "top":
            experts = [CORN(window=window, rho=tenths / 10) for window in windows for tenths in range(10)]
            return Ensemble(experts, RichestTenth())
        return None

    def init(self, n_assets: int) -> tuple[Solver, int, float]:
        return new_solver(self.feasible), self.window, self.rho

    @staticmethod
    @kernel_with(allocates=True)
    def update(state: tuple[Solver, int, float], history: Floats, weights: Floats) -> None:
        solver, window, rho = state
        cells = history.reshape(-1)
        n_assets = history.shape[1]
        matches = np.zeros(max(len(history) - window, 0), dtype=np.bool_)
        latest = cells[max(len(cells) - window * n_assets, 0) :].copy()
        latest_norm = centre(latest)
        for first in range(len(matches)):
            past = cells[first * n_assets : (first + window) * n_assets]
            matches[first] = _correlated(past, latest, latest_norm, rho)
        matching.hold_best(solver, history, window, matches, weights)
