"""report.html: what it says, how large it is, and how it behaves in a browser."""

import base64
import html
import re

import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.report import formats
from portfolio.report.charts.description import Line, LineChart
from portfolio.report.charts.looks import INK, Look
from portfolio.report.page import plots
from tests.markets import frame, walk_prices
from tests.report import browser as chromium

HOSTILE = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>", "%{y} $a^b$ &amp;", "<!--"]
SECTIONS = ("benchmark", "risk", "calendar", "holdings", "trading", "regret", "run", "overview")
READINGS = "[element.children[1].innerText, element.children[2].innerText]"


def saved(runs, folder):
    return runs.save(folder / "run") / "report.html"


def own_text(path):
    """Without the scripts and styles."""
    return html.unescape(path.read_text(encoding="utf-8").partition("<body>")[2].partition("<script")[0])


@pytest.fixture(scope="module")
def runs():
    market = portfolio.Market.from_prices(walk_prices(600).set_axis(HOSTILE, axis=1))
    return portfolio.compare(market, {"ons": "ons", HOSTILE[0]: "eg", HOSTILE[1]: "olmar"}, cost="10bp")


@pytest.fixture(scope="module")
def report(runs, tmp_path_factory):
    return saved(runs, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not chromium.PROGRAM:
        pytest.skip("needs Chromium")
    with chromium.opened(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


def go_to(browser, section):
    browser.click(f'nav a[href="#{section}"]')
    assert browser.each("section", "element.dataset.section") == [section]


def test_it_gives_the_verdicts_and_spells_out_the_names(runs, report):
    text = own_text(report).replace("</b>", "")
    assert all(result.verdict in text for result in runs.results[:3])
    for title in ("Online Newton Step", "Constant rebalanced portfolio", "The best constant rebalanced"):
        assert title in text
    year = runs["ons"].wealth["2021"].iloc[-1] / runs["ons"].wealth["2020"].iloc[-1] - 1
    assert f'<td class="total">{year:.1%}<' in text


@pytest.mark.parametrize(
    ("terms", "heading"),
    [({}, "Regret"), ({"capital": 1000}, "The account"), ({"max_weight": "26%"}, "Limits between trades")],
)
def test_it_leads_with_what_the_run_is_about(tmp_path, terms, heading):
    runs = portfolio.compare(portfolio.Market.from_prices(walk_prices(30)), ["eg"], **terms)
    assert re.search("<h2>(.*?)</h2>", own_text(saved(runs, tmp_path)))[1] == heading


def test_the_months_end_where_every_account_runs_dry(tmp_path):
    market = portfolio.Market.from_prices(walk_prices(600))
    text = own_text(saved(portfolio.compare(market, ["eg"], capital=1000, deposit="-300/month"), tmp_path))
    assert re.findall(r'<th scope="row">(\d{4})</th>', text) == ["2020"]


def test_groups_and_strategies_on_terms_of_their_own(tmp_path, browser):
    walk_prices(300).to_csv(tmp_path / "prices.csv")
    (tmp_path / "groups.csv").write_text("asset,group\nS0,<b>A</b>\nS2,<b>A</b>\nS1,B\n")
    (tmp_path / "run.toml").write_text(
        """data.source = "prices.csv"
        trading = { groups = "groups.csv", max_weight = "B=20%" }
        report.benchmark = "S3"
        strategy = [
            { use = "eg", name = "late", trade_from = "2020-09-01", params.eta = 5 },
            { use = "eg", name = "saver", capital = 1000 },
            { use = "bah" },
            { use = "olmar" },
        ]"""
    )
    runs = portfolio.compare_config(tmp_path / "run.toml")
    path = saved(runs, tmp_path)
    assert all(result.verdict in own_text(path).replace("</b>", "") for result in runs.results[:4])
    browser.load(path)
    go_to(browser, "holdings")
    browser.point(".canvas", 0.1)  # before it starts
    (date,) = browser.each(".holdings output")
    held = runs["late"].weights.iloc[0]
    assert date == f"{held.name:%Y-%m-%d}"
    assert browser.each(".groups li", "element.textContent") == [
        f"<b>A</b>{held['S0'] + held['S2']:.2%}",
        f"B{held['S1']:.2%}",
    ]
    assert browser.troubles == []


def test_a_serious_note_comes_before_the_verdict(tmp_path):
    market = portfolio.Market.from_prices(frame(A=[10, 11, 1100, 1150], B=[5, 6, 5, 6]), allow_jumps=True)
    text = own_text(saved(portfolio.compare(market, ["eg"]), tmp_path))
    assert text.index("kept as a real move") < text.index('class="verdict"')


@pytest.mark.parametrize(
    ("periods", "assets", "strategies"), [(8000, 12, 10), (700, 500, 1), (100_000, 2, 1)]
)
def test_its_size_is_bounded(tmp_path, periods, assets, strategies):
    ratios = np.exp(np.random.default_rng(0).normal(0, 0.01, (periods, assets)))
    dates = pd.date_range("1990", periods=periods, freq="B" if periods < 10_000 else "h")
    market = portfolio.Market.from_ratios(pd.DataFrame(ratios, dates).add_prefix("S"))
    runs = portfolio.compare(market, [f"eg:eta={eta + 1}" for eta in range(strategies)], regret_points=2)
    assert saved(runs, tmp_path).stat().st_size < (7.5e6 if strategies > 1 else 6.5e6)


def test_thinning_keeps_every_spike_and_both_ends():
    values = pd.Series(np.random.default_rng(0).normal(0, 0.01, 50_000))
    spikes = np.arange(2001, 48_000, 997)
    values[spikes] = (-1.0) ** np.arange(len(spikes))
    values.iloc[:1234] = values.iloc[-77:] = np.nan
    page = plots.Plots(most_closes=1000)
    page.add(LineChart("", "decimal", values.index, [Line("", values, Look(INK))]))
    data = page.data()
    arrays = [np.frombuffer(base64.b64decode(text), kind) for kind, text in data["arrays"]]
    (chart,) = data["charts"]
    (line,) = chart["lines"]
    x = np.append(arrays[chart["x"]], arrays[line["turnsX"]]).astype(int)
    assert {*spikes, 1234, 50_000 - 78} <= set(x)
    assert len(x) < 1600
    np.testing.assert_allclose(np.append(arrays[line["y"]], arrays[line["turnsY"]]), values[x], rtol=1e-7)


def test_with_a_mouse(runs, report, browser):
    browser.load(report)
    wealth = ".chart:last-child"
    browser.point(f"{wealth} .canvas", 0.4)
    (date,) = browser.each(f"{wealth} output")
    assert "2020-06" < date < "2021-03"
    read = dict(browser.each(f"{wealth} .legend button", READINGS))
    for name in ("ons", HOSTILE[0], "crp"):
        assert read[name] == formats.multiple(runs[name].log_wealth[date])

    browser.point(f'{wealth} [data-result="crp"]')
    assert len(browser.each(".faded", "1")) == 3
    browser.click(f'{wealth} [data-result="crp"]')
    assert browser.each(".plot", "element.querySelectorAll('.trace').length") == [3, 3]

    browser.drag(f"{wealth} .canvas", 0.3, 0.6)
    zoomed = browser.run("view.span")
    assert 0.2 < (zoomed[1] - zoomed[0]) / browser.run("DATA.span[1] - DATA.span[0]") < 0.4
    go_to(browser, "risk")
    assert browser.each(".plot", "element.layout.xaxis.range") == [zoomed, zoomed]

    go_to(browser, "overview")
    table = '[aria-label="All results"]'
    browser.click(f"{table} thead th:nth-child(2) button")
    online = runs.summary().query("not hindsight").sort_values("wealth", ascending=False).index.tolist()
    assert browser.each(f"{table} tbody th span")[:-2] == online
    assert set(browser.each(f"{table} .hindsight span")) == {"bcrp", "best-stock"}
    assert browser.troubles == []


def test_by_keyboard_in_the_dark_on_a_phone(runs, report, browser):
    browser.load(report, width=390, theme="dark")
    assert browser.run("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    browser.press(*["Tab"] * 6, "Enter")
    browser.run("document.querySelector('[data-section=holdings] select').focus()")
    browser.press("ArrowDown", "Tab", "Home", "ArrowRight", "ArrowRight")
    (date,) = browser.each(".holdings output")
    held = runs[HOSTILE[0]].weights.loc[date]
    assert date < "2020-02"
    assert dict(
        browser.each(".assets li", "[element.firstChild.innerText, element.lastChild.innerText]")
    ) == {asset: f"{weight:.2%}" for asset, weight in held.items()}
    for section in SECTIONS:
        go_to(browser, section)
        assert browser.run("document.documentElement.scrollWidth") == 390
        assert all(browser.each(".plot", "element.querySelector('.trace') !== null"))
    assert "sideways" in browser.each(".wide", "getComputedStyle(element, '::before').content")[0]

    browser.run("dispatchEvent(new Event('beforeprint'))")
    assert browser.run("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    drawn = browser.each(".plot", "element.querySelector('.trace') !== null")
    assert drawn == [True] * browser.run("document.querySelectorAll('.chart').length")
    assert browser.troubles == []
