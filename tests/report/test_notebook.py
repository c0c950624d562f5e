"""The tables that a notebook shows."""

from bs4 import BeautifulSoup

import portfolio
from portfolio.report import formats
from tests.markets import walk_prices

MARKET = portfolio.Market.from_prices(walk_prices(120))


def rows(result):
    page = BeautifulSoup(result._repr_html_(), "html.parser")
    return {row.th.text: [cell.text for cell in row("td")] for row in page.tbody("tr")}, page.text


def test_a_comparison_and_a_result_are_tables_in_which_names_stay_text():
    runs = portfolio.compare(MARKET, {"<b>x</b>": "eg"})
    for shown in (runs, runs[0]):
        table, text = rows(shown)
        assert table["<b>x</b>"][0] == formats.multiple(runs[0].log_wealth.iloc[-1])
        assert runs[0].verdict in text
    assert "bcrp (hindsight)" in rows(runs)[0]


def test_a_tuning_is_a_table():
    tuning = portfolio.tune(MARKET, "eg", {"eta": [0.1, 1]}, train=40, test=20)
    table, _ = rows(tuning)
    assert table["walk-forward"][0] == formats.multiple(tuning.to_dict()["walk_forward"]["log_wealth"])
