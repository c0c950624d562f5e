"""A result as plain figures and notes, which the JSON, the tables and the report are made from."""

from typing import TYPE_CHECKING, Any

import numpy as np

from portfolio.analysis import metrics
from portfolio.ledger.deposits import unused_deposits
from portfolio.market.listings import GAP
from portfolio.market.market import CASH
from portfolio.strategies.custom import Custom
from portfolio.theory import comparators

if TYPE_CHECKING:
    from portfolio.analysis.result import Result


def figures(result: Result) -> dict[str, Any]:
    """The part of the summary that needs no regret and no benchmark."""
    return {
        "name": result.name,
        "strategy": result.given_strategy.key,
        "params": result.given_strategy.params | result.strategy.settings(len(result.market.assets)),
        "hindsight": result.strategy.hindsight,
        "trading": result.trading.described(),
        **metrics.performance(
            result.book, result.market, result.market.interest(result.trading.risk_free_rate)
        ),
    }


def summary(result: Result) -> dict[str, Any]:
    final, best = result.final_regret, comparators.best_constant(result.market, result.feasible)
    held = {result.market.assets[asset]: float(best.weights[asset]) for asset in np.flatnonzero(best.weights)}
    return {
        **figures(result),
        "versus": result.versus,
        "verdict": result.verdict,
        **{name: float(value) for name, value in final.table.iloc[-1].items()},
        "bounds": final.bounds,
        **result.decisions.findings,
        "comparator": {
            "weights": held,
            "gap": best.gap,
            "carried_prices": bool((result.market.status[:-1] == GAP).any()),
        },
        "mandate": result.strategy.under_mandate if result.trading.has_mandate else None,
        "limits": result.limits,
        "account": result.account_figures,
        "next_weights": result.next_weights.to_dict(),
        "notes": notes(result),
    }


def notes(result: Result) -> list[str]:
    said = [*result.final_regret.notes, *result.decisions.notes]
    targets, account = result.decisions.targets, result.account_figures
    if (error := result.decisions.findings.get("sampling_error")) is not None:
        said.append(f"Its wealth has a sampling error of {error:.3%}.")
    if isinstance(result.given_strategy, Custom) and len(targets) > 1 and (targets == targets[0]).all():
        said.append("Its weights never changed: update must write into `weights`, or return new ones.")
    if unused := unused_deposits(result.decisions.market, result.trading.deposit, result.decisions.first):
        said.append(f"Deposits dated outside the periods traded were left out: {unused:,}.")
    if account and not account["orders"] and result.targets.iloc[0].get(CASH) != 1:
        said.append("No order was large enough to be made, so the money was never invested.")
    if account and account["ran_dry"]:
        said.append(f"The account ran dry on {account['ran_dry']}.")
    elif not result.book.growth.all():
        said.append(f"It lost everything on {result.market.label(int(result.book.growth.argmin()) + 1)}.")
    return said
