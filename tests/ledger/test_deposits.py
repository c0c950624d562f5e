import pandas as pd
import pytest

import portfolio
from tests.markets import prices

QUARTERLY = prices(freq="91D", start="2024-01-15", B=[100] * 4)


@pytest.mark.parametrize(("every", "count"), [("week", 26), ("month", 6), ("quarter", 2), ("year", 0)])
def test_every_period_that_begins_between_two_closes_brings_its_deposit(every, count):
    result = portfolio.backtest(QUARTERLY, "crp", capital=1000, deposit=f"100/{every}")
    assert result.deposited.iloc[-1] == 1000 + 100 * count


def test_with_no_capital_everything_starts_at_the_first_deposit():
    market = prices(freq="31D", A=[100, 110, 121, 133.1])
    for result in portfolio.compare(market, ["eg"], capital=0, deposit="1000/month"):
        assert result.value.to_dict() == pytest.approx(
            dict(zip(market.index[1:], [1000, 2100, 2310], strict=True))
        )
        assert result.wealth.iloc[-1] == pytest.approx(1.21)


def test_a_first_deposit_between_two_closes_opens_the_account_at_the_later():
    market = prices(freq="7D", A=[100, 110, 121, 133.1])
    deposits = pd.Series([500.0], [market.index[1] - pd.Timedelta(days=2)])
    result = portfolio.backtest(market, "bah", capital=0, deposit=deposits)
    assert result.value.tolist() == pytest.approx([500, 550, 605])
    assert not any("left out" in note for note in result.notes)


@pytest.mark.parametrize("deposit", [None, "-5/month", "100/year"])
def test_no_capital_and_no_deposit_is_refused(deposit):
    with pytest.raises(portfolio.SettingError, match="nothing is ever invested"):
        portfolio.backtest(QUARTERLY, "crp", capital=0, deposit=deposit)
