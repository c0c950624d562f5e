"""What several of these strategies have in common."""

from typing import Any

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.quadratic import PATIENCE, Quadratic, set_slope
from portfolio.strategies.parameters import number


def spread_parameter() -> Any:
    return number(
        2.0,
        "the largest ratio between two assets' moves in a period that you expect",
        least=1.000001,
        most=1e12,
    )


@kernel
def newton_step(
    weights: Floats, g: Floats, curvature: Quadratic, gamma: float, feasible: FeasibleSet
) -> None:
    """Project x + A^-1 g / gamma in the norm of A, by minimising |v - x|_A^2 / 2 - g.v / gamma over v."""
    set_slope(curvature, -1.0 / gamma, g)
    feasible.minimise(curvature, weights, PATIENCE)
