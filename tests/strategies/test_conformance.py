import itertools

import numpy as np
import pytest

import portfolio
from portfolio.arrays import frozen
from portfolio.engine import runners
from portfolio.engine.observation import Feed
from portfolio.strategies import CLASSES
from portfolio.strategies.base import Context
from portfolio.strategies.specs import as_strategy
from tests.markets import alternating, final, walk, walk_prices

EVERY = [
    strategy for strategy in CLASSES if strategy.key != "by-state"
]  # it needs signals, and has its own tests
ONLINE = [strategy.key for strategy in EVERY if not strategy.hindsight]
VARIANTS = [
    *(
        "ftrl:regularizer=l2",
        "omd:regularizer=l2",
        "ogd:ridge=1",
        "up:prior=dirichlet",
        "best-so-far:window=4",
    ),
    *("pamr:variant=1", "pamr:variant=2", "olmar:average=ema", "cwmr:variant=stdev", "tco:forecast=sma"),
    *("anticor:window=3", "corn:variant=top", "kelly:window=5,refit=7", "markowitz:window=5,refit=7"),
    *(f"{rule}:window=5,refit=7" for rule in ("inverse-vol", "min-variance", "risk-parity")),
    "momentum:window=5,refit=7,top=2,skip=1",
    "vol-target:of=tco,window=5",
]


def needs(spec):
    return {"cash": "0%"} if as_strategy(spec).needs_cash else {}


@pytest.mark.parametrize("spec", ONLINE + VARIANTS)
def test_conforms(spec):
    portfolio.check_strategy(spec)


@pytest.mark.parametrize(
    "spec", [*(s for s in ONLINE if not as_strategy(s).ensemble()), "anticor:levels=0,window=3"]
)
@pytest.mark.parametrize("n_assets", [4, 9, 20])
def test_reruns_are_identical_wherever_their_arrays_lie(spec, n_assets):
    """Compiled loops choose between a vector and a scalar version by how close their arrays are."""

    def run(gap, direction):
        memory = np.zeros(100_000)
        places = itertools.count(50_000, direction * (n_assets + gap))

        def moved(part):
            if isinstance(part, tuple):
                return getattr(part, "_make", tuple)(map(moved, part))
            if isinstance(part, np.ndarray) and part.shape == (n_assets,) and part.dtype == float:
                room = memory[next(places) :][:n_assets]
                room[:] = part
                return room
            return part

        runner = runners.Learner(spec, as_strategy(spec).bind(Context.of(n_assets)))
        runner.standing.holdings[:] = runner.weights
        weights = np.empty((30, n_assets))
        runner.weights, runner.state = moved((runner.weights, runner.state))
        runner.advance(Feed(frozen(walk(30, n_assets)), np.zeros((1, n_assets), np.int8)), 1, weights)
        return weights.tolist()

    assert run(0, 1) == run(0, -1) == run(500, 1)


@pytest.mark.parametrize("spec", [strategy.key for strategy in EVERY])
def test_order_of_rows_and_columns_does_not_matter(spec):
    prices = walk_prices(90, 5, ragged=True)
    terms = {"cost": "10bp", "rebalance": "weekly", "lag": 1, **needs(spec)}
    straight = final(portfolio.Market.from_prices(prices), spec, **terms)
    shuffled = final(portfolio.Market.from_prices(prices.iloc[::-1, [3, 0, 4, 2, 1]]), spec, **terms)
    assert shuffled == pytest.approx(straight, rel=1e-3 if spec == "up" else 1e-6)


@pytest.mark.parametrize("spec", ONLINE)
@pytest.mark.parametrize("cut", [10, 70])
def test_next_weights_of_a_cut_market_are_the_full_runs_target(spec, cut):
    prices = walk_prices(90, 4)
    prices.iloc[:10, 1] = np.nan
    full = portfolio.backtest(portfolio.Market.from_prices(prices), spec, **needs(spec))
    part = portfolio.backtest(portfolio.Market.from_prices(prices.iloc[: cut + 1]), spec, **needs(spec))
    np.testing.assert_allclose(part.next_weights, full.targets.iloc[cut], atol=1e-12)


@pytest.mark.parametrize("spec", [spec for spec in ONLINE if spec != "bah"])
def test_works_with_tune_and_orders(spec):
    market = portfolio.Market.from_prices(walk_prices(70, ragged=True))
    strategy = portfolio.strategies.REGISTRY[spec]
    orders = portfolio.orders(market, spec, deposit=1000, **needs(spec))
    wanted = portfolio.backtest(market, spec, **needs(spec)).next_weights
    if spec == "floor":  # a new account is at its peak: it risks drawdown / crash
        wanted = wanted.drop("cash") / wanted.drop("cash").sum() * 0.8
    np.testing.assert_allclose(
        orders.table["value"].reindex(wanted.index, fill_value=0), 1000 * wanted, atol=1e-6
    )
    if strategy.declared():
        name, field = next(iter(strategy.declared().items()))
        tuning = portfolio.tune(
            market, spec, {name: [field.default]}, train=20, test=20, cost="10bp", **needs(spec)
        )
        np.testing.assert_allclose(tuning.wealth["walk_forward"], tuning.wealth["default"], rtol=1e-12)


AWKWARD = {
    "one period": walk(1, 3),
    "one asset": walk(20, 1),
    "more assets than periods": walk(4, 45, volatility=1.0),
    "flat": np.ones((20, 3)),
    "duplicates": walk(30, 2)[:, [0, 0, 1, 1, 1]],
    "perfectly correlated": 1 + (walk(30, 1) - 1) * [1, 2, -1],
    "alternating copies": alternating(40, 12),
    "a millionfold": np.random.default_rng(0).choice([1e-6, 1, 1e6], (70, 6)),
    "everything is lost": np.vstack([walk(9, 3), np.zeros((1, 3))]),
}


@pytest.mark.parametrize("spec", [strategy.key for strategy in EVERY])
def test_awkward_markets_give_numbers(spec):
    for situation, ratios in AWKWARD.items():
        market = portfolio.Market.from_ratios(ratios, periods_per_year=252)
        result = portfolio.backtest(market, spec, cost="10bp", **needs(spec))
        summary = result.summary()
        assert not result.wealth.isna().any(), situation
        assert summary["comparator"]["gap"] < 1e-6, situation
        assert (summary["log_wealth"] == -np.inf) == (
            situation == "everything is lost" and spec != "floor"
        ), situation


@pytest.mark.parametrize(
    "strategy", [strategy for strategy in EVERY if strategy.declared()], ids=lambda s: s.key
)
def test_extreme_parameters_give_a_portfolio_or_a_clean_error(strategy):
    market = portfolio.Market.from_ratios(walk(25, 3), periods_per_year=252)
    ran = 0
    for name, value in itertools.product(
        strategy.declared(), ["0", "1e-15", "1e-6", "2", "1e15", "1e308", "nan"]
    ):
        try:
            result = portfolio.backtest(market, f"{strategy.key}:{name}={value}", **needs(strategy.key))
        except (portfolio.SettingError, portfolio.SolverError) as error:
            assert strategy.key in str(error) or name in str(error)
            continue
        ran += 1
        assert np.isfinite(result.summary()["regret"])
    assert ran or strategy.key in ("crp", "bah", "bcrp", "mix", "bnn")
