"""The money traded lines up with a market's closes and assets, however the market was cut."""

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

from portfolio import Market
from portfolio.market.volumes import money_traded

DAYS = pd.bdate_range("2024-01-01", periods=4)
PRICES = pd.DataFrame({"A": [10, 10.1, 10.2, 10.3], "B": [20, 20.1, 20.2, 20.3]}, DAYS)
VOLUMES = pd.DataFrame({"A": [1.0, 2, 3, 4], "B": [5, -6, 0, 1e300]}, DAYS)


def test_a_market_without_volumes_has_none():
    assert money_traded(Market.from_prices(PRICES)) is None


def test_volumes_are_matched_by_name_and_date_and_passed_on_as_they_are():
    market = Market.from_prices(PRICES, volumes=VOLUMES.iloc[:0:-1, ::-1])
    traded = money_traded(market)
    assert_array_equal(traded, [[np.nan, np.nan], [2, -6], [3, 0], [4, 1e300]])
    assert traded.flags.c_contiguous
    assert not traded.flags.writeable
    assert money_traded(market) is traded


def test_a_part_of_a_market_with_cash_has_its_own_rows_and_no_column_for_cash():
    market = Market.from_prices(PRICES, volumes=VOLUMES).variant(write_off=False, cash=0.0)
    assert_array_equal(money_traded(market.since(1).until(1)), VOLUMES[1:3])


def test_without_dates_rows_go_by_position_past_blank_rows_and_an_opening_close():
    ratios = np.array([[1.01, 1.02], [np.nan, np.nan], [1.0, 0.99], [1.02, 1.0]])
    market = Market.from_ratios(ratios, volumes=VOLUMES.to_numpy())
    assert_array_equal(money_traded(market), [[np.nan, np.nan], [1, 5], [3, 0], [4, 1e300]])
    assert_array_equal(money_traded(market.since(2)), [[3, 0], [4, 1e300]])
