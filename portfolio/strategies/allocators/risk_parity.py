"""As much risk from each asset."""

from portfolio.arrays import Floats
from portfolio.numerics import equal_risk
from portfolio.numerics.compiler import kernel
from portfolio.numerics.equal_risk import EqualRisk, new_equal_risk
from portfolio.numerics.vectors import scale
from portfolio.strategies.allocators.refitting import take_in_listed
from portfolio.strategies.allocators.risks import RiskBased, Risks, measure, share_out
from portfolio.strategies.base import Now


class RiskParity(RiskBased):
    """Risk parity.

    Each asset contributes as much to the variance: x_i (S x)_i is the same for all, where S is the
    window's sample covariance.
    """

    key = "risk-parity"
    paper = "Maillard, Roncalli, Teiletche 2010"
    work = "O(window n) for each step of a refit"

    def init(self, n_assets: int) -> tuple[Risks, EqualRisk]:
        return self.new_risks(n_assets), new_equal_risk(n_assets, self.window)

    @staticmethod
    @kernel
    def update(state: tuple[Risks, EqualRisk], ratios: Floats, weights: Floats, now: Now) -> None:
        risks, solver = state
        if take_in_listed(risks.sample, ratios, now.listed):
            count = measure(risks)
            for j in range(count):
                scale(risks.deviations[j], 1.0 / risks.sizes[j])
            equal_risk.solve(solver, risks.deviations[:count])
            share_out(risks, solver.budgets[:count], weights)
