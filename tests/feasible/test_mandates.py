"""Mandates through each interface, mixed with ragged data."""

import json

import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.strategies import REGISTRY
from tests import literal
from tests.mandates import KINDS, random_limits
from tests.markets import GAP, final, prices, walk, walk_prices

GROUPS = {"S0": "Tech", "S1": ["Tech", "Small"], "S2": "Small", "S3": "Oil", "S4": "Oil", "S5": "Oil"}
MANDATE = {"max_weight": ["35%", "Tech=45%"], "min_weight": ["2%", "Oil=20%"], "groups": GROUPS}
RAGGED = portfolio.Market.from_prices(walk_prices(70, 6, ragged=True))


@pytest.mark.parametrize("spec", ["kelly", "bcrp", "ons", "olmar", "kelly:max_weight=0.25"])
def test_no_weight_passes_a_cap_though_assets_list_late(spec):
    result = portfolio.backtest("sample", spec, max_weight=None if ":" in spec else "25%")
    assert 0.249 < result.weights.max(axis=None) <= 0.25 + 1e-12


def test_a_cap_that_the_listed_assets_cannot_meet_needs_cash():
    with pytest.raises(portfolio.SettingError, match=r"5 assets listed on 1990-01-01 .* at most 15%.*cash"):
        portfolio.backtest("sample", "crp", max_weight="15%")
    first = portfolio.backtest("sample", "crp", max_weight="15%", cash="0%").weights.iloc[0]
    assert sorted(first[first > 0]) == pytest.approx([0.15] * 5 + [0.25])


def test_regret_is_against_the_best_portfolio_within_the_limits():
    summary = portfolio.backtest(prices(B=[100, 200], C=[100, 100]), "bcrp", max_weight="40%").summary()
    assert (summary["wealth"], summary["regret"]) == pytest.approx((1.4, 0), abs=1e-8)


def test_a_cap_on_turnover_spares_the_first_purchase():
    assert final(prices(B=[100, 300, 150]), "crp", max_turnover="5%") == pytest.approx(1.3)
    assert final(prices(B=[100, 300, 150]), "bah", max_turnover="5%", max_weight="B=1%") == pytest.approx(
        1.25
    )


@pytest.mark.parametrize(
    "spec", ["ons", "ons-2006", "ogd", "eg", "olmar", "tco", "ftl", "hedge", "mix:of=bah"]
)
def test_holdings_meet_the_limits_after_every_trade_with_nothing_frozen(spec):
    weights = portfolio.backtest(RAGGED, spec, cost="20bp", lag=1, **MANDATE).weights
    listed = walk_prices(70, 6, ragged=True).notna().to_numpy()[:-1]
    held = weights.to_numpy()[listed[:, [0, 2]].all(axis=1)]
    assert held.max() <= 0.35 + 1e-12
    assert held[held > 0].min() >= 0.02 - 1e-12
    assert held[:, :2].sum(axis=1).max() <= 0.45 + 1e-12
    assert held[:, 3:].sum(axis=1).min() >= 0.2 - 1e-12


def test_any_other_rule_runs_unchanged_and_is_projected():
    market = portfolio.Market.from_ratios(walk(20, 4, 1, 0.3))
    free, capped = (portfolio.backtest(market, "hedge:eta=3", max_weight=cap) for cap in (None, "40%"))
    expected = literal.argmin(4, lambda x: literal.cp.sum_squares(x - free.targets.iloc[-1].to_numpy()), 0.4)
    np.testing.assert_allclose(capped.weights.iloc[-1], expected, atol=1e-6)
    assert free.targets.iloc[-1].max() > 0.5
    assert np.isnan([bound["value"] for bound in capped.summary()["bounds"]]).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_regret_never_passes_a_reported_bound(seed, kind):
    random = np.random.default_rng([seed, len(kind)])
    limits, ratios = random_limits(random, 6, kind), walk(120, 6, seed, [0.02, 0.2, 0.7][seed % 3])
    ratios[:50, seed] *= 1.3
    ratios[50:, (seed + 1) % 6] *= 1.3
    if kind == "loose":  # an unlisted asset may have no floor of its own
        limits = limits._replace(caps=[(n, m, max(b, 0.5)) for n, m, b in limits.caps], floors=[])
        ratios[:20, 1] = ratios[60:63, 2] = GAP
    market = portfolio.Market.from_ratios(pd.DataFrame(ratios, columns=limits.assets), allow_jumps=True)
    rate = f"{10 ** random.uniform(-2, 1):.3g}"
    rules = ["ons", "ons:gamma=0.1", "ogd", f"ogd:eta={rate}", f"ogd:ridge={rate}", f"eg:eta={rate}"]
    for spec in [*rules, f"omd:eta={rate}", *(f"{key}:regularizer=l2,eta={rate}" for key in ("omd", "ftrl"))]:
        table = portfolio.backtest(market, spec, regret_points=30, **limits.options()).regret_table
        assert table.filter(like="realised").notna().any(axis=None), spec
        for column in table.filter(like="_bound"):
            assert not (table[column.partition("_on_")[2] or "regret"] > table[column] + 1e-8).any(), spec


def test_breaches_between_trades():
    (limit,) = portfolio.backtest(prices(B=[100, 100, 300, 150, 150]), "crp", max_weight="60%").summary()[
        "limits"
    ]
    assert (limit["worst"], limit["date"], limit["share"]) == (0.75, "2024-01-04", 0.5)


def test_a_general_floor_is_for_the_listed_assets():
    market = prices(freq="MS", B=[100, 110, GAP, GAP, GAP], C=[GAP, GAP, 100, 100, 100])
    weights = portfolio.backtest(market, "olmar", min_weight="40%").weights.to_numpy()
    assert ((weights > 0.4 - 1e-12).sum(axis=1) == 2).all()


def test_each_interface_gives_the_same_weights(cli, cli_json, tmp_path):
    table = walk_prices(50, 6)
    table.to_csv(tmp_path / "p.csv")
    pd.Series(GROUPS).explode().rename_axis("asset").rename("group").to_csv(tmp_path / "g.csv")
    market, terms = portfolio.load("p.csv"), MANDATE | {"max_turnover": "10%"}
    result = portfolio.backtest(market, "olmar", **terms)
    stepper = portfolio.Stepper("olmar", market.assets, **terms)
    np.testing.assert_allclose(
        [stepper.step(row) for row in market.table][:-1], result.weights[1:], atol=1e-9
    )

    flags = ["--max-weight=35%", "--max-weight=Tech=45%", "--min-weight=2%", "--min-weight=Oil=20%"]
    flags += ["--groups=g.csv", "--max-turnover=10%", "-s", "olmar", "-d", "p.csv"]
    saved = cli_json("backtest", *flags, "--out", "run")
    assert saved["results"][0]["wealth"] == pytest.approx(result.wealth.iloc[-1], rel=1e-12)
    ordered = {
        order["asset"]: order["value"] for order in cli_json("orders", *flags, "--deposit=1")["orders"]
    }
    assert ordered == pytest.approx(result.next_weights.to_dict())
    tuned = cli_json("tune", *flags, "--grid=eps=10", "--train=10", "--test=10", "--no-save")["walk_forward"]
    assert tuned["wealth"] == pytest.approx(final(market, "olmar", trade_from=table.index[10], **terms))
    assert "+ ignores the mandate" in cli("backtest", *flags, "--no-save").stdout
    (tmp_path / "g.csv").unlink()
    assert json.dumps(cli_json("compare", "run/run.toml", "--no-save")["results"]) == json.dumps(
        saved["results"]
    )
    assert "Limits between trades" in (tmp_path / "run" / "report.html").read_text()


@pytest.mark.parametrize("market", ["random-walk", "adversary"])
def test_simulations_keep_to_the_mandate(market):
    study = portfolio.simulate(market, ["olmar"], periods=40, paths=1, n_assets=4, max_weight="25%")
    np.testing.assert_allclose(study.regret["olmar"]["median"], 0, atol=1e-9)


def test_orders_sell_what_has_left_the_universe():
    members = pd.DataFrame({"asset": ["A", "B"], "start": [None, None], "end": [None, "2024-01-03"]})
    plan = portfolio.orders(prices(B=[100, 100, 200]), "crp", {"A": 1, "B": 1}, universe=members)
    assert plan.table["shares"].to_dict() == pytest.approx({"A": 2, "B": -1})


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"max_weight": "Teck=5%", "groups": GROUPS}, "no asset or group named 'Teck'.*Did you mean 'Tech'"),
        ({"min_weight": "cash=5%"}, "Add cash"),
        ({"max_weight": ["90%", "S0=5%"], "min_weight": "S0=6%"}, "have S0 at most 5%, S0 at least 6%"),
        (
            {"max_weight": ["Tech=10%", "S5=50%"], "min_weight": "S0=20%", "groups": GROUPS},
            r"have Tech at most 10%, S0 at least 20%\.",
        ),
        ({"min_weight": "S3=5%"}, "listed on 2020-03-13 can have S3 at least 5%"),
        ({"max_weight": "10"}, "ambiguous"),
        ({"max_weight": ["10%", "20%"]}, "twice"),
        ({"max_weight": "Tech=5%", "groups": {"S0": "Tech", "SS1": "Tech"}}, "names SS1"),
        ({"max_weight": "S0=5%", "groups": {"S1": "S0"}}, "both an asset and a group"),
    ],
)
def test_refusals(terms, message):
    with pytest.raises(portfolio.PortfolioError, match=message):
        portfolio.backtest(RAGGED, "crp", **terms)


def test_the_list_of_strategies_says_how_each_meets_a_mandate(cli_json):
    how = {entry["name"]: entry["mandate"] for entry in cli_json("strategies")["strategies"]}
    assert (how["ons"], how["hedge"], how["bah"], len(how)) == (
        "native",
        "projected",
        "ignored",
        len(REGISTRY),
    )
