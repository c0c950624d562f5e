"""Paper accounts, each with a share of the money, and the one real target that nets their orders.

They pay the run's cost rates and keep its calendar, and know nothing of lags, bands, gaps or commissions.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats, Ints
from portfolio.ledger.costs import Costs, rebalancing_fee
from portfolio.ledger.position import spread_unlisted
from portfolio.ledger.schedule import FIRST_PURCHASE, NO_TRADE
from portfolio.market.listings import UNLISTED
from portfolio.numerics.compiler import compiled, kernel
from portfolio.numerics.growth import drift
from portfolio.numerics.vectors import add_scaled, copy, fill, largest, plus, scale, total


class Papers(NamedTuple):
    """Each has an entry, or a row, for each account."""

    follows: Ints  # the member whose targets it takes
    speeds: Floats  # the part of the way to that target that one trade goes
    log_priors: Floats
    log_wealth: Floats  # before the close's trade
    kept: Floats  # the share of that which the trade keeps
    holdings: Floats  # as shares of its own wealth
    aims: Floats


class PaperTerms(NamedTuple):
    costs: Costs
    schedule: Codes  # a row for each close, or one for all


def new_papers(
    follows: Sequence[int], speeds: Sequence[float], priors: Sequence[float], n_assets: int
) -> Papers:
    count = len(follows)
    return Papers(
        follows=np.array(follows, dtype=np.int64),
        speeds=np.array(speeds, dtype=float),
        log_priors=np.log(priors),
        log_wealth=np.zeros(count),
        kept=np.ones(count),
        holdings=np.zeros((count, n_assets)),
        aims=np.zeros((count, n_assets)),
    )


@compiled
def trade_papers(
    papers: Papers,
    terms: PaperTerms,
    ratios: Floats,
    status: Codes,
    start: int,
    proposals: Floats,
    targets: Floats,
    log_wealth: Floats,
) -> None:
    """Take the accounts through the closes from `start` on, and write the real target at each.

    `proposals` are the members' targets, as members x closes x assets. `log_wealth` records each account's.
    """
    for row in range(len(targets)):
        close = start + row
        due = terms.schedule[min(close, len(terms.schedule) - 1)]
        listing = status[min(close, len(status) - 1)]
        if close == 0 or due == FIRST_PURCHASE:
            _open(papers)
        else:
            _move_with_prices(papers, ratios[close - 1])
        copy(log_wealth[row], papers.log_wealth)

        some_unlisted = _some_unlisted(listing)
        if some_unlisted:
            for member in range(len(proposals)):
                spread_unlisted(proposals[member, row], listing, len(terms.costs.rates))
        for paper in range(len(papers.follows)):
            wanted = proposals[papers.follows[paper], row]
            _aim(papers, paper, wanted, papers.speeds[paper], listing, some_unlisted, terms.costs)
        _net_orders(papers, targets[row])

        for paper in range(len(papers.follows)):
            if due == NO_TRADE:  # then it trades only what must be sold
                wanted = proposals[papers.follows[paper], row]
                _aim(papers, paper, wanted, 0.0, listing, some_unlisted, terms.costs)
            copy(papers.holdings[paper], papers.aims[paper])


@kernel
def _open(papers: Papers) -> None:
    copy(papers.log_wealth, papers.log_priors)
    for paper in range(len(papers.holdings)):
        fill(papers.holdings[paper], 0.0)


@kernel
def _move_with_prices(papers: Papers, ratios: Floats) -> None:
    for paper in range(len(papers.holdings)):
        growth = papers.kept[paper] * drift(papers.holdings[paper], ratios)
        papers.log_wealth[paper] += math.log(growth) if growth > 0.0 else -math.inf


@kernel
def _some_unlisted(status: Codes) -> bool:
    """False too if all are: nothing could then be bought in their place."""
    unlisted = 0
    for i in range(len(status)):
        unlisted += status[i] == UNLISTED
    return 0 < unlisted < len(status)


@kernel
def _aim(
    papers: Papers, paper: int, wanted: Floats, speed: float, status: Codes, some_unlisted: bool, costs: Costs
) -> None:
    """Write one account's aim, and the share that trading to it keeps."""
    held = papers.holdings[paper]
    aim = papers.aims[paper]
    listed = 0.0
    for i in range(len(held)):
        listed = plus(listed, 0.0 if some_unlisted and status[i] == UNLISTED else held[i])
    if listed > 0.0:  # what is no longer listed is sold, and the proceeds go to the other holdings
        staying = (1.0 - speed) / listed
        for i in range(len(held)):
            stays = 0.0 if some_unlisted and status[i] == UNLISTED else staying * held[i]
            aim[i] = stays + speed * wanted[i]
    else:
        copy(aim, wanted)
    papers.kept[paper] = 1.0 - rebalancing_fee(costs, aim, held).share if costs.has_rates else 1.0


@kernel
def _net_orders(papers: Papers, target: Floats) -> None:
    """The sum of what the accounts hold after their fees, as shares. If all are ruined, they count alike."""
    richest = largest(papers.log_wealth)
    fill(target, 0.0)
    for paper in range(len(papers.aims)):
        wealth = math.exp(papers.log_wealth[paper] - richest) if richest > -math.inf else 1.0
        add_scaled(target, wealth * papers.kept[paper], papers.aims[paper])
    scale(target, 1.0 / total(target))
