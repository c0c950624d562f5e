"""Online Newton Step, as in the theorem."""

import math
from typing import Any, NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics import quadratic
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import inverse_growth
from portfolio.strategies.base import Strategy
from portfolio.strategies.convex.shared import spread_parameter
from portfolio.strategies.guarantees import DIAMETER, Bound, Failure, Play, centred
from portfolio.strategies.parameters import number


class NewtonState(NamedTuple):
    projection: quadratic.Quadratic
    excess: Floats
    step: float


def newton_state(n_assets: int, epsilon: float, step: float) -> NewtonState:
    projection = quadratic.new_quadratic(n_assets)
    np.fill_diagonal(projection.matrix, epsilon)
    return NewtonState(projection, np.zeros(n_assets), step)


@kernel
def learn_curvature(state: NewtonState, ratios: Floats, weights: Floats) -> None:
    """Add (g - 1)(g - 1)' to A. On the simplex that acts as g g' does, and is far better conditioned."""
    factor = inverse_growth(ratios, weights)
    for i in range(len(ratios)):
        state.excess[i] = ratios[i] * factor - 1.0
    quadratic.add_outer(state.projection, state.excess)


class ONS(Strategy):
    """Online Newton Step.

    A = epsilon I + sum g g'. The next weights are the point of the simplex nearest to
    x + A^-1 g / gamma in the norm of A.
    """

    key = "ons"
    paper = "Hazan, Agarwal, Kale 2007"
    guarantee = "5 (1 + GD) n ln T"
    work = "O(n^2)"
    quadratic = True
    gamma: float | None = number(None, "inverse step size; by default the theorem's, min(1, 1/(4GD))/2")
    epsilon: float | None = number(None, "starting curvature; by default 1/(gamma D)^2")
    spread: float = spread_parameter()

    def settings(self, n_assets: int) -> dict[str, Any]:
        gamma = self.gamma or min(1, 1 / (4 * self.spread * math.sqrt(n_assets) * DIAMETER)) / 2
        return {"gamma": gamma, "epsilon": self.epsilon or 1 / (gamma * DIAMETER) ** 2, "spread": self.spread}

    def init(self, n_assets: int) -> NewtonState:
        used = self.settings(n_assets)
        return newton_state(n_assets, used["epsilon"], 1 / used["gamma"])

    @staticmethod
    @kernel
    def update(state: NewtonState, ratios: Floats, weights: Floats) -> None:
        learn_curvature(state, ratios, weights)
        for i in range(len(weights)):
            state.projection.slope[i] = -state.step * state.excess[i]
        quadratic.minimise(state.projection, weights, quadratic.PATIENCE)

    def bounds(self, play: Play) -> list[Bound]:
        n = play.n_assets
        used, theorem = self.settings(n), ONS(spread=self.spread).settings(n)
        gamma, epsilon = used["gamma"], used["epsilon"]
        # The proof's bound grows with T, so its value at T = 4 covers the first three periods.
        worst = 5 * (1 + self.spread * math.sqrt(n) * DIAMETER) * n * np.log(np.maximum(play.dates, 4))
        if all(math.isclose(used[name], theorem[name]) for name in used):
            failure = play.gradient_failure(self.spread)
        else:
            failure = Failure(0, f"it needs the theorem's gamma = {theorem['gamma']:.4g} and its epsilon")
        realised = _log_determinants(play, epsilon) / (2 * gamma) + gamma * epsilon * (1 - 1 / n) / 2
        return [Bound("worst_case", worst, failure), Bound("realised", realised, _gamma_failure(play, gamma))]


def _log_determinants(play: Play, epsilon: float) -> Floats:
    """ln det(A / epsilon) at each date, with centred gradients."""
    matrix, logs, start = np.eye(play.n_assets), [], 0
    for stop in play.dates:
        for gradients, _ in play.blocks(start, stop):
            scaled = centred(gradients) / math.sqrt(epsilon)
            matrix += scaled.T @ scaled
        # Rounding may only raise a bound, and must not make the matrix indefinite.
        padded = matrix + np.diag(np.full(play.n_assets, 1e-14 * matrix.trace()))
        logs.append(np.linalg.slogdet(padded).logabsdet)
        start = stop
    return np.array(logs)


def _gamma_failure(play: Play, gamma: float) -> Failure | None:
    if gamma > 1:
        return Failure(0, "it needs gamma <= 1")
    excess = np.maximum(play.each(lambda g, _: g.max(axis=1)) - 1, 0)
    small = excess < 1e-4  # there the exact ratio below is lost to rounding, and 1 - z is under it
    allowed = np.where(small, 1 - excess, 2 * (excess - np.log1p(excess)) / np.where(small, 1, excess) ** 2)
    if (gamma <= allowed).all():
        return None
    period = int(np.argmax(~(gamma <= allowed)))
    reason = (
        f"an asset beat the portfolio by {excess[period]:.1%}, which needs gamma <= {allowed[period]:.4g}"
    )
    return Failure(period + 1, reason)
