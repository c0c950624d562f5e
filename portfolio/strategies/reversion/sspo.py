"""Short-term sparse portfolio optimisation."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import copy, scale, shrink, total
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number
from portfolio.strategies.reversion.forecasts import Window, new_window, peak, window_parameter


class State(NamedTuple):
    window: Window
    sparse: Floats
    stiffness: float
    gamma: float
    eta: float
    zeta: float
    feasible: FeasibleSet


class SSPO(Strategy):
    """Short-term sparse portfolio optimisation.

    Score each asset by 1 + 1.1 ln(peak / price), run the paper's l1-penalised ADMM until the weights
    sum to 1 within 1e-4 or for 10,000 rounds, and project zeta times its answer.
    """

    key = "sspo"
    iterates = True
    under_mandate = "native"
    paper = "Lai, Yang, Fang, Wu 2018"
    work = "O(n) for each of up to 10,000 rounds"
    lambda_: float = number(0.5, "strength of the l1 penalty")
    gamma: float = number(0.01, "soft threshold")
    eta: float = number(0.005, "step of the multiplier")
    zeta: float = number(500.0, "scale before the projection")
    window: int = window_parameter()

    def init(self, n_assets: int) -> State:
        window = new_window(self.window, n_assets)
        stiffness = self.lambda_ / self.gamma
        return State(window, np.zeros(n_assets), stiffness, self.gamma, self.eta, self.zeta, self.feasible)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        peak(state.window, ratios)
        scores = state.window.forecast
        sparse = state.sparse
        stiffness = state.stiffness
        eta = state.eta
        for i in range(len(ratios)):
            scores[i] = (1.0 + 1.1 * math.log(max(scores[i], 1e-300))) / stiffness
        copy(sparse, weights)
        n_assets = len(ratios)
        score_sum = total(scores)
        multiplier = 0.0
        for _ in range(10_000):
            # (k I + eta 11') y = b is solved in closed form: first the sum of y, then y.
            pull = stiffness * (total(sparse) + score_sum) + n_assets * (eta - multiplier)
            mass = pull / (stiffness + n_assets * eta)
            shift = (eta * (1.0 - mass) - multiplier) / stiffness
            for i in range(n_assets):
                weight = sparse[i] + scores[i] + shift
                weights[i] = weight
                sparse[i] = shrink(weight, state.gamma)
            multiplier += eta * (mass - 1.0)
            if abs(mass - 1.0) < 1e-4:
                break
        scale(weights, state.zeta)
        state.feasible.project(weights)
