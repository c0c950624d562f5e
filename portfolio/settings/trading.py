"""The options that shape trading. In a config they go in [trading], and a strategy may override them."""

from dataclasses import dataclass, replace
from typing import Any

from portfolio.settings import values
from portfolio.settings.option import Settings, Value, option
from portfolio.settings.tables import SideTable

type WeightLimits = tuple[tuple[str | None, float], ...]  # by name; None is each asset

MANDATE = ("max_weight", "min_weight", "groups", "max_turnover")  # the options that need no dates
# These need capital.
ACCOUNT = (
    "deposit",
    "commission",
    "min_trade",
    "whole_shares",
    "no_sell",
    "impact",
    "max_participation",
)
_MONEY = values.number("of 0 or more", 0, 1e18, "AMOUNT")
CALENDARS = (
    *("every", "daily", "weekly", "monthly", "quarterly", "yearly"),
    *("month-end", "quarter-end", "year-end", "never"),
)


def _calendar(value: Any) -> str | int:
    if (given := str(value).strip().lower()) in CALENDARS:
        return given
    return values.count(1, f"{', '.join(CALENDARS)} or a number of periods").parse(value)


@dataclass(frozen=True)
class Trading(Settings):
    """Rates are fractions here."""

    cost: float = option(0.0, values.COST, "The cost of each purchase and sale, as 10bp or 0.1%.")
    rebalance: str | int = option(
        "every", Value("WHEN", _calendar, words=CALENDARS), f"{', '.join(CALENDARS)}, or N periods."
    )
    lag: int = option(0, values.count(0), "Trade to the target of N closes earlier.")
    band: float = option(
        0.0,
        values.rate("2%", "%", bare_below=0.2),
        "Trade only if a weight is further than this from its target, as 2%.",
    )
    delisted: str = option(
        "sell", values.word("sell", "zero"), "What becomes of a position when its quotes end."
    )
    cash: float | SideTable | None = option(
        None, values.yearly_rate(), "Add a cash asset that earns this yearly rate, as 3%, or dated rates."
    )
    risk_free: float | SideTable | None = option(
        None, values.yearly_rate(), "The yearly rate in Sharpe's ratio.  [default: that of --cash, or 0%]"
    )
    trade_from: str | None = option(
        None,
        values.DATE,
        "Learn from the first row, but invest and measure from this date (or period number).",
    )
    signals: SideTable | None = option(
        None,
        values.side_table("signals"),
        "A dated table that strategies see as now.signals.",
    )
    max_weight: WeightLimits | None = option(
        None, values.weight_limits(), "A cap on each asset, or on one asset, group or cash; repeatable."
    )
    min_weight: WeightLimits | None = option(
        None,
        values.weight_limits(),
        "A floor on each listed asset, or on one asset, group or cash; repeatable.",
    )
    groups: SideTable | None = option(None, values.side_table("groups"), "A table with columns asset,group.")
    max_turnover: float | None = option(
        None,
        values.rate("5%", "%", bare_below=0.2, whole=True),
        "A cap on each trade after the first, one-way.",
    )
    universe: SideTable | None = option(
        None,
        values.side_table("universe"),
        "Who may be held when: a table of asset,start,end.",
    )
    costs: SideTable | None = option(
        None, values.cost_table(), "A table of asset,cost that overrides --cost."
    )
    capital: float | None = option(
        None,
        _MONEY,
        "Keep an account in money, starting with this much; 0 starts at the first deposit.",
    )
    deposit: values.Deposit | SideTable | None = option(
        None,
        values.deposits(),
        "As 500/month, or a table of date,amount; for orders, an amount. Negative withdraws.",
    )
    commission: float | None = option(None, _MONEY, "Money for each order.")
    min_trade: float | None = option(None, _MONEY, "Drop orders smaller than this.")
    whole_shares: bool | None = option(None, values.FLAG, "Order no fractions of a share.")
    no_sell: bool | None = option(None, values.FLAG, "Let only deposits move the weights.")
    impact: float | None = option(
        None,
        values.number("from 0 to 100", 0, 100, "B"),
        "Charge for an order's size, by the square-root law; 1 is usual.",
    )
    max_participation: float | None = option(
        None,
        values.rate("5%", "%", least=1e-6, bare_below=0.2, whole=True),
        "Spread over days any order above this share of its asset's usual volume.",
    )

    @property
    def risk_free_rate(self) -> float | SideTable:
        if self.risk_free is not None:
            return self.risk_free
        return 0.0 if self.cash is None else self.cash

    @property
    def has_mandate(self) -> bool:
        return bool(self.max_weight or self.min_weight) or self.max_turnover is not None

    def without_mandate(self) -> Trading:
        unset: dict[str, Any] = dict.fromkeys(MANDATE)
        return replace(self, **unset)

    def described(self) -> dict[str, Any]:
        """What a result reports: every option as it was used."""
        return self.spelled() | {"risk_free": self.declared()["risk_free"].value.spell(self.risk_free_rate)}
