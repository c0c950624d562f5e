"""Market impact, the limit on participation, and capacity. The literal ledger mixes them with the rest."""

import csv
import itertools
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import portfolio
from tests.markets import frame, walk_prices

ROOT = os.environ.get("PORTFOLIO_REFERENCE_DIR")
REFERENCE = (
    list(csv.DictReader(Path(ROOT, "reference", "after-costs.csv").read_text().splitlines())) if ROOT else []
)
PRICES = walk_prices(200)
VOLUMES = pd.DataFrame(
    np.exp(np.random.default_rng(0).normal(14, 0.5, PRICES.shape)), PRICES.index, PRICES.columns
)
FUND = {"capital": 1e6, "impact": 1}


def market(volumes=VOLUMES, prices=PRICES):
    return portfolio.Market.from_prices(prices, volumes=volumes)


@pytest.mark.parametrize(
    "row", [row for row in REFERENCE if row["data"] == "volumes"], ids=lambda row: " ".join(row.values())
)
def test_reference_figures(row):
    words = row["options"].split()
    terms = {flag[2:].replace("-", "_"): value for flag, value in itertools.batched(words, 2, strict=True)}
    result = portfolio.backtest(Path(ROOT, "volumes"), row["strategy"], **terms)
    assert result.wealth.iloc[-1] == pytest.approx(float(row["wealth"]), rel=1e-5)


def test_an_order_pays_by_the_last_63_closes():
    result = portfolio.backtest(market(), "olmar", trade_from=PRICES.index[100], **FUND)
    sigma = np.sqrt((PRICES.pct_change() ** 2).rolling(63).mean()).stack()
    usual = VOLUMES.rolling(63).mean().stack()
    trades = result.trades.astype({"asset": str}).set_index(["date", "asset"])
    size = (trades["shares"] * trades["price"]).abs()
    expected = sigma[trades.index] * size**1.5 / np.sqrt(usual[trades.index])
    np.testing.assert_allclose(trades["cost"], expected, rtol=1e-9)
    account = result.summary()["account"]
    assert account["impact"] == pytest.approx(expected.sum()) == pytest.approx(account["fees"])
    assert account["largest_participation"] == pytest.approx((size / usual[trades.index]).max())


def test_later_volumes_change_nothing_earlier():
    changed = VOLUMES.copy()
    changed.iloc[121:] /= 50
    terms = {**FUND, "max_participation": "10%"}
    first, second = (portfolio.backtest(market(each), "olmar", **terms).value for each in (VOLUMES, changed))
    pd.testing.assert_series_equal(first[:121], second[:121])
    assert first.iloc[-1] != second.iloc[-1]


def test_a_large_purchase_is_spread_over_days_whatever_the_calendar():
    flat = frame(B=[100] * 8)
    result = portfolio.backtest(market(flat * 10, flat), "bah:B=1", capital=250, max_participation="10%")
    assert (result.trades["shares"] * 100).tolist() == pytest.approx([100, 100, 50])


def test_a_large_withdrawal_is_paid_as_its_sales_allow():
    flat = frame(B=[100] * 12)
    withdrawal = pd.Series([-1000.0], [flat.index[5]])
    terms = {"capital": 250, "deposit": withdrawal, "max_participation": "10%"}
    result = portfolio.backtest(market(flat * 10, flat), "bah:B=1", **terms)
    assert result.value.iloc[4:9].tolist() == pytest.approx([250, 150, 50, 0, 0])


def test_a_limit_that_never_binds_changes_nothing():
    limited = portfolio.backtest(market(VOLUMES * 100), "olmar", max_participation="100%", **FUND)
    pd.testing.assert_series_equal(
        limited.value, portfolio.backtest(market(VOLUMES * 100), "olmar", **FUND).value
    )


def test_a_faulty_surge_of_volume_does_not_make_trading_free():
    surge = VOLUMES.copy()
    surge.iloc[100] *= 1e9
    capped = VOLUMES.copy()
    capped.iloc[100] = 1000 * VOLUMES.iloc[37:100].mean()
    first, second = (portfolio.backtest(market(each), "olmar", **FUND).value for each in (surge, capped))
    pd.testing.assert_series_equal(first, second)


@pytest.mark.parametrize(
    ("rows", "value", "message"),
    [
        (slice(None), np.nan, "There is no volume for S1"),
        (slice(None), 0, "There is no volume for S1"),
        (slice(50, 120), 0, "S1 has no volume above zero in its last 63 closes up to 2020-06-16"),
        (slice(7, 8), -5, "S1 has a volume of -5 in money on 2020-01-10"),
        (slice(7, 8), np.inf, "which is impossible"),
    ],
)
def test_bad_volumes_are_refused_only_when_they_are_used(rows, value, message):
    volumes = VOLUMES.copy()
    volumes.iloc[rows, 1] = value
    with pytest.raises(portfolio.DataError, match=message):
        portfolio.backtest(market(volumes), "crp", **FUND)
    assert portfolio.backtest(market(volumes), "crp", capital=1e6).summary()["account"]["impact"] == 0


def test_impact_needs_capital_and_volumes():
    with pytest.raises(portfolio.SettingError, match="`impact` needs money"):
        portfolio.backtest(market(), "crp", impact=1)
    with pytest.raises(portfolio.SettingError, match="`impact` needs volumes"):
        portfolio.backtest(market(None), "crp", **FUND)


@pytest.mark.parametrize(
    ("capital", "impact", "is_said"), [(1e7, None, True), (1e4, None, False), (1e7, 1, False)]
)
def test_a_large_order_that_is_not_charged_for_is_noted(capital, impact, is_said):
    notes = portfolio.backtest(market(), "crp", capital=capital, impact=impact).notes
    assert any("usual volume" in note for note in notes) == is_said


REVERTING = market(prices=100 * np.exp(np.log(PRICES).diff().fillna(0)))


@pytest.mark.parametrize("capital", [1e2, 1e9])
@pytest.mark.parametrize("deposit", [0, 0.01])
def test_at_the_break_even_capital_the_lead_is_gone(capital, deposit):
    def run(capital):
        return portfolio.backtest(
            REVERTING, "olmar", capital=capital, impact=1, deposit=f"{capital * deposit}/week"
        )

    result = run(capital)
    level = result.versus["break_even_capital"]
    assert run(level * 0.99).versus["excess_growth"] > 0 > run(level * 1.01).versus["excess_growth"]
    assert "deposits scaled alike" in result.verdict
    assert ("brings it level" if capital < level else "only below a capital") in result.verdict


def test_orders_and_tuning_pay_for_impact():
    whole = portfolio.backtest(market(), "crp", trade_from=PRICES.index[150], **FUND)
    orders = portfolio.orders(market(VOLUMES[:151], PRICES[:151]), "crp", deposit=1e6, impact=1)
    np.testing.assert_allclose(orders.table["cost"], whole.trades["cost"][:4], rtol=1e-9)
    tuning = portfolio.tune(market(), "eg", {"eta": [0.05]}, train=150, test=20, **FUND)
    alone = portfolio.backtest(market(), "eg", trade_from=PRICES.index[150], **FUND)
    np.testing.assert_allclose(tuning.wealth["walk_forward"], alone.wealth, rtol=1e-12)
