"""Known results on the classic data sets."""

import csv
import itertools
import os
from pathlib import Path

import pytest

import portfolio
from tests.markets import final

ROOT = os.environ.get("PORTFOLIO_REFERENCE_DIR")
COMPUTED = (
    list(csv.reader(Path(ROOT, "reference", "computed.csv").read_text().splitlines()))[1:] if ROOT else []
)
ADDED = list(csv.DictReader(Path(ROOT, "reference", "added.csv").read_text().splitlines())) if ROOT else []
AFTER_COSTS = (
    list(csv.DictReader(Path(ROOT, "reference", "after-costs.csv").read_text().splitlines())) if ROOT else []
)


@pytest.mark.parametrize(
    ("spec", "wealth"),
    [
        ("ons", 26.59398),
        ("ons-2006", 109.1892),
        ("eg", 27.09489),
        ("ogd", 27.23300),
        ("bcrp", 250.5971),
        ("bah", 14.49731),
    ],
)
def test_core_strategies_on_nyse_o(classic, spec, wealth):
    assert final(classic("nyse-o"), spec) == pytest.approx(wealth, rel=1e-6)


@pytest.mark.parametrize(("spec", "data", "wealth"), COMPUTED)
def test_reference_figures(classic, spec, data, wealth):
    tolerance = 1e-3 if spec.startswith(("rmr", "anticor")) else 1e-5
    assert final(classic(data), spec) == pytest.approx(float(wealth), rel=tolerance)


@pytest.mark.parametrize(
    ("spec", "tolerance", "published"),
    [
        (
            "pamr",
            0.005,
            {"nyse-o": 5.14e15, "nyse-n": 1.25e6, "tse": 264.86, "sp500": 5.09, "msci": 15.23, "djia": 0.68},
        ),
        ("anticor", 0.005, {"nyse-n": 6.21e6, "tse": 39.36, "sp500": 5.89, "djia": 2.28}),
        ("sspo", 0.05, {"nyse-o": 1.06e18, "nyse-n": 1.62e9, "tse": 364.94, "sp500": 16.97, "djia": 3.68}),
    ],
)
def test_published_figures(classic, spec, tolerance, published):
    assert {data: final(classic(data), spec) for data in published} == pytest.approx(published, rel=tolerance)


@pytest.mark.parametrize(
    "row", [row for row in ADDED if row["max_weight"]], ids=lambda row: " ".join(row.values())
)
def test_reference_figures_under_a_cap(classic, row):
    wealth = final(classic(row["data"]), row["strategy"], max_weight=row["max_weight"])
    assert wealth == pytest.approx(float(row["wealth"]), rel=1e-4)


@pytest.mark.parametrize(
    "row", [row for row in ADDED if not row["max_weight"]], ids=lambda row: " ".join(row.values())
)
def test_reference_figures_of_recent_rules(classic, row):
    tolerance = 1e-3 if row["strategy"] in ("aictr", "gwr") else 1e-5
    assert final(classic(row["data"]), row["strategy"]) == pytest.approx(float(row["wealth"]), rel=tolerance)


@pytest.mark.parametrize(
    "row", [row for row in AFTER_COSTS if row["data"] != "volumes"], ids=lambda row: " ".join(row.values())
)
def test_reference_figures_after_costs(classic, row):
    words = row["options"].split()
    terms = {flag[2:].replace("-", "_"): value for flag, value in itertools.batched(words, 2, strict=True)}
    market = classic(row["data"], periods_per_year=terms.pop("periods_per_year", None))
    assert final(market, row["strategy"], **terms) == pytest.approx(float(row["wealth"]), rel=1e-5)


def test_tco_at_50_bp(classic):
    assert final(classic("nyse-o"), "tco", cost="50bp") == pytest.approx(2.33e6, rel=0.003)


def test_covers_portfolio(classic):
    assert final(classic("nyse-o", assets="iroqu,kinar"), "up") == pytest.approx(40.3065, abs=5e-5)
    assert final(classic("nyse-o"), "up") == pytest.approx(27.055, abs=0.01)


def test_realised_bounds_of_ons(classic):
    market = classic("nyse-o")
    bold, default = (portfolio.backtest(market, spec).summary() for spec in ("ons:gamma=0.125", "ons"))
    assert bold["regret"] < bold["regret_bound"] == pytest.approx(9.6, abs=0.05)
    assert default["regret"] < default["regret_bound"] == pytest.approx(33.5, abs=0.05)


def test_the_tighter_bounds_on_nyse_o(classic):
    market = classic("nyse-o")
    eg, ons = (portfolio.backtest(market, spec).summary() for spec in ("eg:eta=1", "ons:horizon=5651"))
    assert eg["realised_bound"] == pytest.approx(5.27, abs=0.005)
    assert ons["worst_case_bound"] == pytest.approx(108, abs=0.5)


def test_olmar_does_not_survive_one_periods_delay(classic):
    assert 1e8 < final(classic("nyse-o"), "olmar", lag=1) < 3e8
