import numpy as np
import pytest

import portfolio
from portfolio import strategies
from portfolio.market.generators import Generator
from portfolio.settings import Paths
from tests import literal
from tests.markets import alternating, prices, walk, walk_prices

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def guaranteed(random):
    def size(low, high):
        return float(10 ** random.uniform(low, high))

    spread = 1 + size(-1, 1)
    return [
        *(
            strategies.ONS(spread=spread),
            strategies.ONS(gamma=size(-2, 0)),
            strategies.ONS(gamma=size(-2, 0), epsilon=size(-2, 3)),
        ),
        *(strategies.OGD(spread=spread), strategies.OGD(eta=size(-3, 1)), strategies.OGD(ridge=size(-2, 1))),
        *(strategies.EG(eta=size(-3, 2), spread=spread), strategies.EG(horizon=150, spread=spread)),
        *(
            kind(regularizer=name, eta=size(-3, 2), spread=spread)
            for kind in (strategies.OMD, strategies.FTRL)
            for name in ("entropy", "l2")
        ),
        *(
            strategies.Hedge(eta=size(-2, 0)),
            strategies.SoftBayes(),
            strategies.LBOMD(horizon=int(size(1, 3))),
        ),
        *(strategies.UP(points=1024), strategies.UP(points=1024, prior="dirichlet")),
        *(strategies.AdaHedge(), strategies.BAH(), strategies.Hedge(eta=size(0, 1))),
        *(strategies.ONS(horizon=150, spread=spread), strategies.Switching(gamma=size(-3, -0.1))),
        strategies.Mix(of=["adahedge", "olmar"]),
    ]


def ratios_for(kind, strategy, n_assets, random):
    ratios = walk(150, n_assets, random.integers(1000), {"calm": 0.02, "wild": 0.7}.get(kind, 0.05))
    if kind == "extreme":
        ratios *= random.choice([1e-6, 1, 1e6], ratios.shape, p=[0.02, 0.96, 0.02])
    elif kind == "one winner":
        ratios[:, 0] *= 1.4
    elif kind == "a change of leader":
        ratios[:50, 0] *= 1.4
        ratios[50:, 1] *= 1.4
    elif kind == "total loss":
        ratios[70, 0], ratios[71:, 0] = 0, np.nan
    elif kind == "adversary":
        stepper = portfolio.Stepper(strategy, n_assets)
        ratios = Generator(kind, Paths(150, n_assets=n_assets)).ratios_against(
            stepper.weights, stepper.step, random
        )
    return ratios


def assert_bounds_hold(strategy, ratios):
    """Returns the number of dates and bounds that were checked."""
    market = portfolio.Market.from_ratios(ratios, allow_jumps=True)
    regret = portfolio.backtest(market, strategy, switches=3).regret_at(np.arange(1, len(ratios) + 1))
    assert not any(bound["broken"] for bound in regret.bounds), f"{strategy} passes its bound: {regret.notes}"
    measured = [bound for bound in regret.checked if bound.on in regret.table]
    for bound in measured:  # stricter than the allowance for rounding that marks a bound as broken
        assert not (regret.table[bound.on] > bound.values + 1e-8).any(), f"{strategy} passes its bound"
    return sum(np.isfinite(bound.values).sum() for bound in measured)


@pytest.mark.parametrize(
    "kind", ["calm", "wild", "extreme", "one winner", "a change of leader", "total loss", "adversary"]
)
@pytest.mark.parametrize("seed", range(5))
def test_regret_never_passes_a_reported_bound(kind, seed):
    random, n_assets = np.random.default_rng([seed, len(kind)]), [2, 3, 5, 2, 12][seed]
    checked = [
        assert_bounds_hold(strategy, ratios_for(kind, strategy, n_assets, random))
        for strategy in guaranteed(random)
    ]
    assert sum(checked) > 2000


@pytest.mark.parametrize(
    "sound",
    [
        *(
            strategies.ONS(gamma=0.25),
            strategies.OGD(eta=0.1),
            strategies.OGD(ridge=1),
            strategies.EG(eta=0.5),
        ),
        *(
            strategies.OMD(regularizer="l2"),
            strategies.FTRL(eta=0.5),
            strategies.Hedge(),
            strategies.SoftBayes(),
        ),
        *(strategies.LBOMD(horizon=200), strategies.UP(points=1024)),
    ],
    ids=str,
)
def test_a_broken_update_fails_that_test(sound):
    class Backwards(type(sound)):
        rereads_history = False

        def update(self, state, ratios, weights):
            return (weights / ratios) / (weights / ratios).sum()

    ratios = np.tile([1.9, 1.0], (200, 1))
    assert assert_bounds_hold(sound, ratios)
    with pytest.raises(AssertionError, match="passes its"):
        assert_bounds_hold(Backwards(**sound.params), ratios)


def test_each_kind_of_regret():
    ratios = walk(30, 3, 1, 0.2)
    market = portfolio.Market.from_ratios(ratios)
    result, free = portfolio.backtest(market, "eg", cost="1%", rebalance=5), portfolio.backtest(market, "eg")
    best = np.log(ratios[:20] @ literal.best_constant(ratios[:20])).sum()
    row, own = result.regret_table.loc[20], free.log_wealth[20]
    assert row["regret"] == pytest.approx(best - own, abs=1e-7)
    assert row["average_regret"] == pytest.approx((best - own) / 20, abs=1e-8)
    assert row["net_regret"] == pytest.approx(best - result.log_wealth[20], abs=1e-7)
    assert row["best_asset_regret"] == pytest.approx(np.log(ratios[:20].prod(axis=0).max()) - own)
    assert row["regret_bound"] == min(row["realised_bound"], row["worst_case_bound"])
    assert result.summary()["regret"] == pytest.approx(result.regret.iloc[-1], abs=1e-9)


@pytest.mark.parametrize(
    ("spec", "bound"),
    [
        ("ons:gamma=0.5,epsilon=2", 3 * np.log(1 + 400 / 3 / 2) + 0.375),
        ("ogd", 1.5 * 4 * np.sqrt(2) * 20),
        ("eg", np.log(4) / 0.05 + 0.05 * 400 / 8),
        ("ftrl", np.log(4) / 0.05 + 0.05 * 400 * 4),
        ("omd:regularizer=l2", 0.375 / 0.05 + 0.05 * 400 * 16),
        ("soft-bayes", 2 * np.sqrt(2 * 401 * 4 * np.log(4)) + (2 + np.log(4)) * np.log(401) + np.log(4)),
        ("lb-omd:horizon=400", 2 * np.sqrt(1600 * np.log(400)) + 4 * np.log(400) + 2),
    ],
)
def test_worst_case_bounds_are_the_theorems(spec, bound):
    result = portfolio.backtest(portfolio.Market.from_ratios(walk(400)), spec)
    assert result.summary()["worst_case_bound"] == pytest.approx(bound)
    assert len(result.regret) == 200
    assert result.regret.index[-1] == 400


def test_ons_falls_back_on_the_papers_bound_when_the_gradients_range_is_too_wide():
    ratios = walk(400)
    ratios[10] = 2, 0.6, 0.7, 0.7  # a range of 1.4, above spread - 1, with a norm under G = 4
    summary = portfolio.backtest(portfolio.Market.from_ratios(ratios, allow_jumps=True), "ons").summary()
    assert summary["worst_case_bound"] == pytest.approx(5 * (1 + 4 * np.sqrt(2)) * 4 * np.log(400))


def test_a_failed_assumption_voids_only_its_own_bound_from_its_date():
    result = portfolio.backtest(prices(B=[100, 101, 102, 900, 901]), "eg")
    assert result.regret_table["worst_case_bound"].notna().tolist() == [True, True, False, False]
    assert result.summary()["regret_bound"] == result.summary()["realised_bound"]
    assert "worst-case bound does not apply from 2024-01-05: the range of the gradient" in result.notes[0]


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("ons:gamma=0.9", "needs gamma <= 0.7"),
        ("ons:gamma=2", "needs gamma <= 1"),
    ],
)
def test_parameters_that_void_every_bound(spec, reason):
    summary = portfolio.backtest(portfolio.Market.from_ratios(alternating(10)), spec).summary()
    assert all(np.isnan(bound["value"]) for bound in summary["bounds"])
    assert reason in " ".join(summary["notes"])


@pytest.mark.parametrize(
    ("spec", "on"),
    [("hedge", "best_asset_regret"), ("ogd:ridge=1", "penalised_regret"), ("up", "exact_integral_regret")],
)
def test_a_bound_on_another_quantity_is_not_the_regret_bound(spec, on):
    summary = portfolio.backtest(portfolio.Market.from_prices(walk_prices()), spec).summary()
    assert np.isnan(summary["regret_bound"])
    assert [(bound["on"], bound["value"] > 0) for bound in summary["bounds"]] == [(on, True)] * 2


def test_quadrature_that_is_too_coarse_reports_no_bound():
    market = portfolio.Market.from_ratios(alternating(30_000))
    assert portfolio.backtest(market, "up").summary()["regret_bound"] == pytest.approx(np.log(30_001))
    period = int(portfolio.backtest(market, "up:points=128").notes[0].split("from period ")[1].split(":")[0])
    for periods, holds in ((period - 1, True), (period, False)):
        cut = portfolio.Market.from_ratios(alternating(30_000)[:periods])
        assert np.isfinite(portfolio.backtest(cut, "up:points=128").summary()["regret_bound"]) == holds


def test_hindsight_says_where_it_borrows_history():
    notes = portfolio.backtest(prices(freq="MS", B=[np.nan, 100, 130]), "bcrp").notes
    assert notes == [
        "B cannot be held before its listing, so its share is spread equally over the listed assets then."
    ]
