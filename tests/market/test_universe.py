import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.data.tables import read_universe
from portfolio.market import listings
from tests.markets import GAP, final, prices


def spells(*rows):
    """A is always a member."""
    return pd.DataFrame([("A", None, None), *rows], columns=["asset", "start", "end"])


def within(market, table):
    return market.variant(write_off=False, cash=None, universe=read_universe(table))


AWAY_AND_BACK = spells(("B", None, "2024-01-02"), ("b", "2024-01-05", None))
B = [100, 110, 80, 120, 132]


@pytest.mark.parametrize("delisted", ["sell", "zero"])
def test_a_leaver_is_sold_at_its_real_price_and_misses_what_follows(delisted):
    assert final(prices(B=B), "crp", universe=AWAY_AND_BACK, delisted=delisted) == pytest.approx(1.05 * 1.05)


def test_non_members_see_the_mean_of_the_members():
    market = prices(B=B, C=[100, 100, 120, 120, 120], D=[1, 2, 3, 4, 5])
    table = pd.concat([AWAY_AND_BACK, spells(("C", None, None), ("GONE", None, "2020-12"))])
    inside = within(market, table)
    assert inside.assets == ("A", "B", "C")
    np.testing.assert_allclose(inside.ratios["B"], [1.1, 1.1, 1, 1.1])
    assert "joined: 1; left: 1" in inside.notes[-2]
    assert "dropped: D" in inside.notes[-1]
    assert within(market, table) is inside


def test_a_leaver_with_no_quote_is_frozen_until_it_has_one():
    market, table = prices(B=[100, GAP, GAP, 120, 60]), spells(("B", None, "2024-01-02"))
    quoted, gap, unlisted = listings.QUOTED, listings.GAP, listings.UNLISTED
    assert within(market, table).status[:, 1].tolist() == [quoted, gap, gap, unlisted, unlisted]
    assert final(market, "bah", universe=table) == pytest.approx(1.1)


@pytest.mark.parametrize(("end", "closes"), [("2024-01-02", 3), ("2024-01-02 08:00", 2)])
def test_an_end_with_no_time_covers_its_day(end, closes):
    status = within(prices(B=B, freq="8h"), spells(("B", None, end))).status
    assert (status[:, 1] == listings.QUOTED).sum() == closes


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (spells(("BB", None, None), ("Z", None, None)), "no prices.*BB, Z.*Did you mean 'B'"),
        (spells(("C", None, "2024-01-03")), "no prices.*: C"),
        (spells(("B", "2030-01-01", None))[1:], "no member in any period"),
        (spells(("B", "2024-01-04", None))[1:], "on 2024-01-02.*start.*2024-01-04"),
        (AWAY_AND_BACK[1:], "on 2024-01-03.*end.*2024-01-03"),
    ],
)
def test_a_universe_that_does_not_fit_is_refused(table, message):
    with pytest.raises(portfolio.DataError, match=message):
        within(prices(B=B, C=[GAP, GAP, GAP, GAP, 1]), table)


def test_a_universe_needs_dates():
    with pytest.raises(portfolio.SettingError, match="no dates"):
        within(portfolio.Market.from_ratios([[1.0, 1.1]]), spells())


def test_a_named_asset_must_be_a_member_throughout():
    with pytest.raises(portfolio.SettingError, match="stops being a listed member after 2024-01-02"):
        final(prices(B=B), "crp:B=1", universe=AWAY_AND_BACK)
    with pytest.raises(portfolio.SettingError, match="not a listed member until 2024-01-05"):
        final(prices(B=B), "crp:B=1", universe=AWAY_AND_BACK, trade_from="2024-01-03")


def test_hindsight_says_what_it_held_between_spells():
    result = portfolio.backtest(prices(B=B), "best-stock", universe=AWAY_AND_BACK)
    assert any("cannot be held while it is not a listed member" in note for note in result.notes)
