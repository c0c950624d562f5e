"""The charts of a backtest, by name."""

from functools import partial
from typing import Any

from portfolio.errors import SettingError, suggestion
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas, lines, regret, value, weights

CHARTS: dict[str, Any] = {
    "wealth": lines.wealth,
    "relative": lines.relative,
    "regret": regret.regret,
    "drawdown": lines.drawdown,
    "weights": weights.weights,
    "value": value.value,
}


def chart(curves: Curves, name: str, benchmark: str = "crp") -> canvas.Drawing:
    """`benchmark` is what the relative chart divides by."""
    if name not in CHARTS:
        raise SettingError(f"There is no chart '{name}'. {suggestion(name, CHARTS)}")
    if name == "value" and not set(curves.accounts) & set(curves.names):
        raise SettingError("The value chart needs an account. Run the backtest with --capital.")
    return partial(CHARTS[name], curves=curves, **({"benchmark": benchmark} if name == "relative" else {}))
