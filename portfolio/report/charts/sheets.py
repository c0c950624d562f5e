"""The charts that `plot` draws of a backtest, by name."""

from collections.abc import Collection, Sequence

from portfolio.errors import SettingError, listing, suggestion
from portfolio.messages import Flag
from portfolio.report.charts import costs, holdings, performance, regret
from portfolio.report.charts.description import Sheet
from portfolio.report.curves import Curves

_OVER_TIME = ("wealth", "relative", "rolling", "drawdown", "value", "regret", "weights")
_OF_THE_WHOLE_RUN = ("contributions", "cost", "capacity")
NAMES = (*_OVER_TIME, *_OF_THE_WHOLE_RUN)
_MOST_BANDS = 6
_MOST_BARS = 7


def sheet(curves: Curves, name: str, benchmark: str | None = None) -> Sheet:
    """`benchmark` replaces the run's own in the relative and rolling charts."""
    if name in _OF_THE_WHOLE_RUN:
        curves.span.require_whole(name)
    match name:
        case "wealth":
            return Sheet(performance.wealth(curves))
        case "relative":
            return Sheet(performance.relative(curves, curves.known(benchmark or curves.benchmark)))
        case "rolling":
            return Sheet(performance.rolling(curves, curves.known(benchmark or curves.benchmark)))
        case "drawdown":
            return Sheet(performance.drawdown(curves))
        case "value":
            return _value(curves)
        case "regret":
            return _regret(curves)
        case "weights":
            return _weights(curves)
        case "contributions":
            return _contributions(curves)
        case "cost":
            _require_any(name, curves.names, curves.details()["cost_curve"]["log_wealth"])
            return Sheet(costs.cost(curves))
        case "capacity":
            return _capacity(curves)
    raise SettingError(f"There is no chart '{name}'. {suggestion(name, NAMES)}")


def _value(curves: Curves) -> Sheet:
    if not set(curves.accounts) & set(curves.names):
        raise SettingError(t"The value chart needs an account. Run the backtest with {Flag('--capital')}.")
    return Sheet(performance.value(curves))


def _regret(curves: Curves) -> Sheet:
    main = regret.regret(curves)
    panels = [regret.under_bounds(curves, name, main.index) for name in curves.requested]
    return Sheet(main, [panel for panel in panels if panel])


def _weights(curves: Curves) -> Sheet:
    return Sheet(
        None, [holdings.weights(curves, name, curves.weights(name), _MOST_BANDS) for name in curves.requested]
    )


def _contributions(curves: Curves) -> Sheet:
    known = curves.details()["contributions"]
    for name in curves.requested:
        _require_any("contributions", [name], known)
    return Sheet(None, [costs.contributions(name, known[name], _MOST_BARS) for name in curves.requested])


def _capacity(curves: Curves) -> Sheet:
    known = curves.details().get("capacity_curve")  # an earlier release saved none
    if not known:
        raise SettingError(
            t"The capacity chart needs market impact. Run the backtest with {Flag('--impact')}."
        )
    _require_any("capacity", curves.names, known)
    return Sheet(costs.capacity(curves))


def _require_any(chart: str, names: Sequence[str], known: Collection[str]) -> None:
    if not any(name in known for name in names):
        raise SettingError(
            f"The {chart} chart has no figures for '{names[0]}'. It can draw {listing(list(known))}."
        )
