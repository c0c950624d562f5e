"""Penny shares beside dear ones, where thousands must be given up."""

import numpy as np
import pytest

import portfolio
from tests.markets import frame


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("withdraws", [False, True])
def test_giving_up_many_shares_equals_giving_them_up_one_at_a_time(seed, withdraws):
    random = np.random.default_rng(seed)
    prices = np.array([100, *random.uniform(0.05, 0.4, 2), *random.uniform(500, 3000, 4)])
    market = portfolio.Market.from_prices(frame(**{f"S{i}": [prices[i]] * 3 for i in range(1, 7)}))
    held = np.rint(2e4 / prices) * withdraws
    money = -5e4 if withdraws else 1e5

    exact = (held @ prices + money) / 7 / prices - held
    counts = np.rint(exact)
    while counts @ prices > money:
        may_give = held + counts > 0 if withdraws else counts > 0
        counts[np.where(may_give, (counts - 0.5 - exact) * prices, -np.inf).argmax()] -= 1

    holdings = dict(zip(market.assets, held, strict=True))
    orders = portfolio.orders(market, "crp", holdings, deposit=money, whole_shares=True)
    assert orders.table["shares"].tolist() == counts.tolist()
