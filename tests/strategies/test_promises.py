"""`mix`, `guard`, `floor` and `vol-target`: literal references, and a search for a broken promise."""

import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.engine import netting
from tests.markets import GAP, final, prices, targets, walk, walk_prices

RATIOS = walk(70, 4, seed=5, volatility=0.08)
MARKET = portfolio.Market.from_ratios(RATIOS, periods_per_year=252)


def kept(aim, held, rates):
    """The share m that solves m + sum rate |m aim - held| = 1."""
    share = 1.0
    for _ in range(60):
        share = 1 - np.sum(rates * np.abs(share * aim - held))
    return share


def literal_wealth(aim_at, ratios, rates, every=1):
    """`aim_at(close, holdings, wealth so far)` is asked at each trade."""
    held = np.zeros(ratios.shape[1])
    wealth = [1.0]
    for close, moves in enumerate(ratios):
        share = 1.0
        if close % every == 0:
            aim = aim_at(close, held, wealth)
            share = kept(aim, held, rates)
            held = aim
        wealth.append(wealth[-1] * share * (held @ moves))
        held = held * moves / (held @ moves)
    return np.array(wealth)


def literal_mixture(accounts, rate, every):
    """`accounts` are (targets, speed, prior)."""
    worth = np.zeros((len(RATIOS), RATIOS.shape[1]))
    for wanted, speed, prior in accounts:

        def aim_at(close, held, wealth, wanted=wanted, speed=speed, prior=prior):
            aim = held + speed * (wanted[close] - held) if close else wanted[0]
            worth[close] += prior * wealth[-1] * kept(aim, held, rate) * aim
            return aim

        literal_wealth(aim_at, RATIOS, rate, every)
    return literal_wealth(lambda close, *_: worth[close] / worth[close].sum(), RATIOS, rate, every)


@pytest.mark.parametrize("every", [1, 4])
def test_mix_and_guard_equal_their_paper_accounts_summed(every):
    olmar, eg, equal = (targets(rule, RATIOS) for rule in ("olmar", "eg:eta=3", "crp"))
    expected = {
        "mix:of=bah+olmar": [(equal, 0, 0.5), (olmar, 1, 0.5)],
        "guard:of=olmar+(eg:eta=3),keep=30%": [
            (equal, 0, 0.3),
            *((rule, 3.0**-power, 0.07) for rule in (olmar, eg) for power in range(5)),
        ],
    }
    for spec, accounts in expected.items():
        result = portfolio.backtest(MARKET, spec, cost="2%", rebalance=every)
        np.testing.assert_allclose(result.wealth, literal_mixture(accounts, 0.02, every), rtol=1e-10)


def test_floor_and_vol_target_equal_their_formulas():
    rule = targets("olmar", RATIOS)
    with_cash = np.column_stack([RATIOS, np.ones(len(RATIOS))])
    rates = np.array([0.01] * 4 + [0])

    def floor(close, held, wealth):
        cushion = 1 - 0.01 * held[:4].sum() - 0.9 * max(wealth) / wealth[-1]
        exposure = np.clip(cushion / (0.3 + 0.02), 0, 1)
        return np.append(exposure * rule[close], 1 - exposure)

    def vol_target(close, held, wealth):
        exposure = 1.0
        if close >= 10:
            deviation = np.std(RATIOS[close - 10 : close] @ rule[close], ddof=1) * np.sqrt(252)
            exposure = min(1, 1.1 / deviation)
        return np.append(exposure * rule[close], 1 - exposure)

    for spec, aim_at in (
        ("floor:of=olmar,drawdown=10%,crash=0.3", floor),
        ("vol-target:of=olmar,volatility=1.1,window=10", vol_target),
    ):
        result = portfolio.backtest(MARKET, spec, cost="1%", cash="0%")
        np.testing.assert_allclose(result.wealth, literal_wealth(aim_at, with_cash, rates), rtol=1e-10)


def hostile_case(seed):
    """Wild moves that punish or reward trading, with late listings, delistings and total losses."""
    random = np.random.default_rng(seed)
    periods = int(random.integers(5, 60))
    n_assets = int(random.integers(2, 6))
    logs = random.normal(0, random.choice([0.01, 0.1, 0.5]), (periods, n_assets))
    if random.random() < 0.4:
        logs[1:] += random.choice([-0.9, 0.9]) * logs[:-1]
    levels = np.exp(np.vstack([np.zeros(n_assets), logs]).cumsum(axis=0))
    fate = random.choice(["none", "none", "late", "delisted", "lost"])
    if fate == "late":
        levels[: periods // 3, -1] = GAP
    elif fate != "none":
        levels[periods // 2 :, -1] = GAP if fate == "delisted" else 0.0
    market = portfolio.Market.from_prices(pd.DataFrame(levels), allow_jumps=True)
    terms = {"cost": f"{random.choice([0, 0.1, 1, 5])}%", "rebalance": int(random.choice([1, 1, 2, 7]))}
    if random.random() < 0.3:
        terms["costs"] = {asset: f"{random.integers(500)}bp" for asset in market.assets}
    if random.random() < 0.3:
        terms["trade_from"] = int(random.integers(periods))
    return market, terms


def least_share(result, *rivals):
    """Of the rivals' average wealth, by backtests of their own."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return (result.wealth / sum(rival.wealth for rival in rivals) * len(rivals)).min()


def mix_margins():
    for seed in range(150):
        market, terms = hostile_case(seed)
        mix, *members = (
            portfolio.backtest(market, spec, **terms) for spec in ("mix:of=bah+olmar", "bah", "olmar")
        )
        (promise,) = mix.guarantees
        if not promise["withheld"]:
            yield promise["kept"], least_share(mix, *members)


def test_no_hostile_market_breaks_the_promise_of_mix():
    kept_word, shares = zip(*mix_margins(), strict=True)
    assert len(shares) > 120
    assert all(kept_word)
    assert min(shares) >= 1 - 1e-9


def test_the_search_breaks_mix_if_its_shares_are_taken_before_fees(monkeypatch):
    trade_papers = netting.trade_papers

    def before_fees(papers, terms, ratios, status, start, proposals, targets, log_wealth):
        trade_papers(papers, terms, ratios, status, start, proposals, targets, log_wealth)
        with np.errstate(invalid="ignore"):
            shares = np.exp(log_wealth - np.logaddexp.reduce(log_wealth, axis=1)[:, None])
        targets[:] = np.einsum("tk,kti->ti", np.nan_to_num(shares, nan=0.5), proposals)

    monkeypatch.setattr(netting, "trade_papers", before_fees)
    kept_word, shares = zip(*mix_margins(), strict=True)
    assert not all(kept_word)
    assert min(shares) < 1 - 1e-6


def test_no_hostile_market_breaks_the_promises_of_guard():
    checked = 0
    for seed in range(150):
        market, terms = hostile_case(seed)
        guard, bah, olmar = (
            portfolio.backtest(market, spec, **terms) for spec in ("guard:of=olmar,keep=0.8", "bah", "olmar")
        )
        held, traded = guard.guarantees
        if not held["withheld"]:
            checked += 1
            assert (held["kept"], traded["kept"]) == (True, True), seed
            assert least_share(guard, bah) == pytest.approx(min(held["least"], 1), rel=1e-9), seed
            assert least_share(guard, olmar) >= 0.04 * (1 - 1e-9), seed
    assert checked > 120


def test_no_hostile_market_breaks_the_promise_of_floor():
    checked = 0
    for seed in range(150):
        market, terms = hostile_case(seed)
        crash = max(1 - market.table.min(), 0.01)  # as near to the assumption as it can be
        spec = f"floor:of={('olmar', 'bah', 'tco')[seed % 3]},drawdown=0.1,crash={crash}"
        result = portfolio.backtest(market, spec, cash="0%", **terms | {"rebalance": 1})
        (promise,) = result.guarantees
        if not promise["withheld"]:
            checked += 1
            assert promise["kept"], seed
            assert (result.wealth / result.wealth.cummax()).min() >= 0.9 * (1 - 1e-9), seed
    assert checked > 140


DATED = portfolio.Market.from_prices(walk_prices(50))


@pytest.mark.parametrize(
    ("market", "spec", "terms", "reason"),
    [
        (DATED, "guard", {"lag": 1}, "lag"),
        (DATED, "guard", {"band": "1%"}, "band"),
        (DATED, "mix", {"capital": 1e4, "commission": 1}, "commissions"),
        (DATED, "mix", {"capital": 1e4, "deposit": "9/week"}, "paid in or out"),
        (DATED, "mix", {"max_weight": "30%"}, "mandate"),
        (DATED, "mix", {"max_turnover": "1%"}, "mandate"),
        (DATED, "mix:of=crp+eg", {"max_weight": "60%", "max_turnover": "50%"}, None),
        (DATED, "guard", {"capital": 1e4, "rebalance": "weekly"}, None),
        (prices(B=[100, GAP, 90, 95]), "guard", {}, "B has no quote on 2024-01-03"),
        (prices(B=[100, 99, *[GAP] * 4]), "guard", {"rebalance": 3}, "B had to be sold on 2024-01-04"),
        (prices(B=[100, 100, 70, 70]), "floor:crash=0.1", {"cash": "0%"}, "lost 15.0% on 2024-01-04"),
        (DATED, "floor", {"cash": "0%", "rebalance": "weekly"}, "every close"),
        (DATED, "floor", {"cash": "-1%"}, "negative rate"),
    ],
)
def test_a_promise_is_withheld_where_an_assumption_fails(market, spec, terms, reason):
    promise = portfolio.backtest(market, spec, **terms).guarantees[0]
    assert (promise["kept"] is None) == (reason is not None)
    assert (reason or "kept its word") in promise["sentence"]


def test_the_allocation_shows_where_the_money_went():
    result = portfolio.backtest(DATED, "mix:of=bah+olmar", cost="1%", trade_from="2020-01-20")
    alone = pd.DataFrame(
        {
            rule: portfolio.backtest(DATED, rule, cost="1%", trade_from="2020-01-20").wealth
            for rule in ("bah", "olmar")
        }
    )
    pd.testing.assert_frame_equal(result.allocation, alone.div(alone.sum(axis=1), axis=0))


def test_a_wrapped_rule_does_not_see_cash():
    seen = set()

    class Watcher:
        def update(self, state, ratios, weights, now):
            seen.add((now.assets, len(ratios), len(now.holdings)))

    final(DATED, portfolio.strategies.Floor(of=Watcher), cash="1%")
    assert seen == {(DATED.assets, 4, 4)}


def test_later_dates_change_no_earlier_exposure_of_vol_target():
    table = walk_prices(90)
    short, whole = (
        portfolio.backtest(portfolio.Market.from_prices(rows), "vol-target:window=9", cash="0%").targets
        for rows in (table[:40], table)
    )
    assert short["cash"].max() > 0
    pd.testing.assert_frame_equal(short, whole[:39], rtol=1e-12)


@pytest.mark.parametrize("spec", ["guard:of=olmar", "floor:of=olmar", "vol-target:of=olmar,window=9"])
def test_one_candidate_is_tuned_as_it_is_backtested(spec):
    terms = {"cost": "20bp", "cash": "1%"}
    tuning = portfolio.tune(DATED, spec, {"of": ["olmar"]}, train=12, test=10, **terms)
    alone = portfolio.backtest(DATED, spec, trade_from=DATED.label(12), **terms)
    np.testing.assert_allclose(tuning.wealth["default"], alone.wealth, rtol=1e-12)
    np.testing.assert_allclose(tuning.wealth["walk_forward"], alone.wealth, rtol=1e-12)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("floor", 'Add cash="0%"'),
        ("vol-target:of=bcrp", "hindsight"),
        ("floor:of=ons+eg", "takes one rule"),
        ("floor:of=vol-target", "does not see cash"),
        ("floor:drawdown=20", "drawdown must be a number"),
        ("guard:keep=1", "use bah"),
        ("guard:keep=0", "keep must be a number"),
    ],
)
def test_refusals(spec, message):
    with pytest.raises(portfolio.SettingError, match=message):
        portfolio.backtest(DATED, spec)


def test_orders_for_a_floor_need_the_accounts_peak():
    with pytest.raises(portfolio.DataError, match="journal"):
        portfolio.orders(DATED, "floor", {"S0": 10}, cash="0%")


def test_saved_runs_rerun_with_their_members(cli_json, tmp_path):
    walk_prices(30).to_csv(tmp_path / "p.csv")
    specs = ["guard:of=crp+olmar,keep=0.7", "floor:of=olmar", "mix:of=(guard:of=eg+olmar)+bah"]
    options = [word for spec in specs for word in ("-s", spec)]
    first = cli_json("backtest", "-d", "p.csv", *options, "--cash", "1%", "--cost", "10bp", "--out", "run")
    again = cli_json("compare", "run/run.toml", "--no-save")
    assert [(row["name"], row["wealth"]) for row in again["results"]] == [
        (row["name"], row["wealth"]) for row in first["results"]
    ]


def test_a_saved_function_does_not_rerun_as_the_built_in_of_its_name(tmp_path):
    def momentum(returns):
        return np.eye(4)[0]

    folder = portfolio.backtest(DATED, portfolio.rolling(momentum, window=5)).save(tmp_path / "run")
    with pytest.raises(portfolio.SettingError, match=r"YOUR_FILE\.py does not exist"):
        portfolio.compare_config(folder / "run.toml")


@pytest.mark.parametrize("spec", ["vol-target", "momentum"])
def test_a_window_that_never_fills_is_noted(spec):
    assert "on this data it never acts" in portfolio.backtest(DATED, spec, cash="0%").notes[-1]
