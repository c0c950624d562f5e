"""Part of `make docs`: net wealth on the classic sets, for the page on guarantees."""

import portfolio
from docs.generate import fill_in, table
from portfolio.report.formats import multiple
from portfolio.settings.data import CLASSICS

STRATEGIES = ("bah", "crp", "ons-2006", "olmar", "guard")
COSTS = ("0bp", "10bp", "50bp")


def net_wealth_table() -> str:
    markets = [portfolio.load(name) for name in CLASSICS]
    rows = [
        [
            cost.replace("bp", " bp"),
            f"`{strategy}`",
            *(
                multiple(portfolio.backtest(market, strategy, cost=cost).log_wealth.iloc[-1])
                for market in markets
            ),
        ]
        for cost in COSTS
        for strategy in STRATEGIES
    ]
    return table(["cost", "strategy", *CLASSICS], rows)


if __name__ == "__main__":
    fill_in("guard.md", {"net wealth": net_wealth_table()})
