"""Less money in what moves more."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.strategies.allocators.refitting import take_in_listed
from portfolio.strategies.allocators.risks import RiskBased, Risks, measure, share_out
from portfolio.strategies.base import Now


class InverseVol(RiskBased):
    """Inverse volatility.

    Weights in proportion to 1 / the sample deviation of the window's returns.
    """

    key = "inverse-vol"
    work = "O(window n) for each refit"

    def init(self, n_assets: int) -> tuple[Risks, Floats]:
        return self.new_risks(n_assets), np.ones(n_assets)

    @staticmethod
    @kernel
    def update(state: tuple[Risks, Floats], ratios: Floats, weights: Floats, now: Now) -> None:
        risks, equal_budgets = state
        if take_in_listed(risks.sample, ratios, now.listed):
            share_out(risks, equal_budgets[: measure(risks)], weights)
