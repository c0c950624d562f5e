"""The passive-aggressive step, and a step of fixed length."""

import math

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, centre, dot


@kernel
def aggressiveness(weights: Floats, forecast: Floats, eps: float, slack: float) -> float:
    """How far along the centred forecast the weights must go to expect eps. Centres it in place."""
    shortfall = max(eps - dot(weights, forecast), 0.0)
    norm = centre(forecast)
    return shortfall / (norm + slack) if norm > 0.0 else 0.0


@kernel
def move(weights: Floats, length: float, direction: Floats, feasible: FeasibleSet) -> None:
    if length > 0.0:
        add_scaled(weights, length, direction)
        feasible.project(weights)


@kernel
def step_towards(weights: Floats, forecast: Floats, length: float, feasible: FeasibleSet) -> None:
    """Go this far along the centred forecast, and project. Centres it in place."""
    norm = centre(forecast)
    if norm > 0.0:
        move(weights, length / math.sqrt(norm), forecast, feasible)


@kernel
def passive_aggressive(weights: Floats, forecast: Floats, eps: float, feasible: FeasibleSet) -> None:
    """The smallest change that expects a growth of eps, projected on the feasible set."""
    move(weights, aggressiveness(weights, forecast, eps, 0.0), forecast, feasible)
