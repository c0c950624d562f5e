"""The charts of a backtest, by name."""

from functools import partial
from typing import Any

from portfolio.errors import SettingError, listing, suggestion
from portfolio.messages import Flag
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas, contributions, lines, regret, value, weights

CHARTS: dict[str, Any] = {
    "wealth": lines.wealth,
    "relative": lines.relative,
    "rolling": lines.rolling,
    "contributions": contributions.contributions,
    "cost": lines.cost,
    "regret": regret.regret,
    "drawdown": lines.drawdown,
    "weights": weights.weights,
    "value": value.value,
}


def chart(curves: Curves, name: str, benchmark: str | None = None) -> canvas.Drawing:
    """`benchmark` replaces the run's own in the relative and rolling charts."""
    if name not in CHARTS:
        raise SettingError(f"There is no chart '{name}'. {suggestion(name, CHARTS)}")
    if name == "value" and not set(curves.accounts) & set(curves.names):
        raise SettingError(t"The value chart needs an account. Run the backtest with {Flag('--capital')}.")
    if name == "contributions":
        _require_figures(name, curves.requested, curves.details()["contributions"])
    if name == "cost":
        costed = curves.details()["cost_curve"]["log_wealth"]
        if not costed.keys() & set(curves.names):
            _require_figures(name, curves.names, costed)
    if name in ("relative", "rolling"):
        benchmark = benchmark or curves.benchmark
        curves.require(benchmark)
        return partial(CHARTS[name], curves=curves, benchmark=benchmark)
    return partial(CHARTS[name], curves=curves)


def _require_figures(chart: str, names: list[str], known: dict[str, Any]) -> None:
    for name in names:
        if name not in known:
            raise SettingError(
                f"The {chart} chart has no figures for '{name}'. It can draw {listing(list(known))}."
            )
