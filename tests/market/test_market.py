import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio import Market
from portfolio.data.snapshot import read_snapshot, write_snapshot
from portfolio.market import listings
from tests.markets import GAP, final, frame, prices, walk_prices


def test_no_period_is_lost_between_prices_and_ratios():
    table = walk_prices(30)
    table.iloc[:12, 1] = GAP
    from_prices, ratios = Market.from_prices(table), table / table.shift()
    assert from_prices.periods == 30
    for given in (ratios, ratios.iloc[1:]):
        pd.testing.assert_frame_equal(Market.from_ratios(given).ratios, from_prices.ratios, check_freq=False)
        assert Market.from_ratios(given).index[0] == table.index[0]


def test_an_unlisted_asset_moves_with_the_mean_of_the_listed():
    market = prices(freq="MS", A=[100, 110, 121], B=[100, 130, 130], C=[0, 50, 100])
    np.testing.assert_allclose(market.ratios["C"], [1.2, 2.0])
    assert market.notes[0] == "Late listings, with their first quotes: C (2024-03-01)."


@pytest.mark.parametrize(
    ("column", "note"),
    [
        ([100, 100, GAP, 51, 51], "B has a gap (no quote) on 2024-01-04"),
        ([100, GAP, 100, GAP, 100], "B has a gap (no quote) at 2 closes"),
        ([100, GAP, GAP, GAP, 100, GAP, GAP, GAP], "B has a gap (no quote) at 6 closes"),
        ([100, GAP, 100, GAP, GAP, GAP], "B is delisted: it has no quote from 2024-01-05"),
        ([100, 90, 0, 0, GAP], "B falls to zero for good on 2024-01-04"),
    ],
)
def test_blanks_and_zeros_are_noted(column, note):
    assert any(text.startswith(note) for text in prices(B=column).notes)


@pytest.mark.parametrize("blanks", [1, 2])
def test_blanks_in_the_last_two_closes_are_late_data(blanks):
    market = prices(B=[100] * 4 + [GAP] * blanks)
    assert market.status[:, 1].tolist() == [listings.QUOTED] * 4 + [listings.GAP] * blanks
    assert final(market, "crp", delisted="zero") == 1.0
    (note,) = market.notes
    assert note.startswith("B has no quote from 2024-01-06 on, which is taken as late data")


def test_an_early_end_does_not_turn_a_delisting_into_late_data(tmp_path):
    frame(B=[100, 100, GAP, GAP, GAP]).to_csv(tmp_path / "p.csv")
    assert final(portfolio.load(tmp_path / "p.csv", end="2024-01-04"), "crp", delisted="zero") == 0.5


def test_empty_columns_change_nothing():
    sample = portfolio.load()
    table = sample.origin.quotes.table
    padded = table.reindex(columns=[*(f"E{number}" for number in range(30)), *table.columns])
    market = Market.from_prices(padded)
    assert market.assets == sample.assets
    assert final(market, "ons") == final(sample, "ons")
    (note,) = set(market.notes) - set(sample.notes)
    assert "were dropped: E0, E1" in note
    pd.testing.assert_frame_equal(market.origin.quotes.table, padded, check_names=False)


def test_only_the_span_decides_which_columns_are_empty(cli_json):
    table = frame(freq="MS", Gone=[5, 0, 0, 0], Later=[0, 0, GAP, 7], B=[1, 2, 3, 4])
    table.to_csv("p.csv")
    shown = cli_json("data", "show", "p.csv", "--start", "2024-03", "--end", "2024-04")
    assert [(asset["name"], asset["multiple"]) for asset in shown["assets"]] == [("A", 1), ("B", 1.5)]
    assert shown["notes"] == ["Columns with no quote in this span were dropped: Gone, Later."]
    with pytest.raises(portfolio.DataError, match="No asset has a price above zero"):
        portfolio.load("p.csv", assets="Gone", start="2024-03")


@pytest.mark.parametrize("column", [[GAP, -1, GAP], [100, 0, 100], [100, -5, 100], [100, np.inf, 100]])
def test_impossible_prices_name_the_asset_and_date(column):
    with pytest.raises(portfolio.DataError, match=r"B .* on 2024-01-03"):
        prices(B=column)


def test_a_date_twice_is_an_error_only_if_the_prices_differ():
    table = frame(B=[100, 101, 102])
    assert Market.from_prices(table.iloc[[0, 1, 1, 2]]).periods == 2
    with pytest.raises(portfolio.DataError, match="2024-01-03 appears more than once"):
        Market.from_prices(table.set_axis(table.index[[0, 1, 1]]))


@pytest.fixture
def crypto_and_stocks(tmp_path):
    table = frame(start="2023-01-01", A=np.linspace(100, 400, 30), B=np.linspace(100, 129, 30))
    table.loc[(table.index.day_of_week > 4) | (table.index.day == 2), "B"] = GAP
    table.to_csv(tmp_path / "both.csv")
    return tmp_path / "both.csv", table


def test_a_file_that_starts_on_a_sunday_begins_when_all_are_quoted(crypto_and_stocks):
    path, table = crypto_and_stocks
    assert final(portfolio.load(path), "bah") == pytest.approx((table.iloc[-1] / table.iloc[2]).mean())


def test_an_end_on_a_sunday_is_no_delisting(crypto_and_stocks):
    path, table = crypto_and_stocks
    market = portfolio.load(path, end="2023-01-08")
    assert market.label(-1) == "2023-01-08"
    assert final(market, "bah", delisted="zero") == pytest.approx(
        (table.ffill().iloc[7] / table.iloc[2]).mean()
    )


def test_selection_is_inclusive_and_keeps_the_users_order(tmp_path):
    walk_prices(90).to_csv(tmp_path / "p.csv")
    market = portfolio.load(tmp_path / "p.csv", start="2020-02", end="2020-03", assets="s2,S0")
    assert (market.label(0), market.label(-1), market.assets) == ("2020-02-03", "2020-03-31", ("S2", "S0"))
    for options, message in [
        ({"start": "01/02/2020"}, "not a date"),
        ({"start": "2030"}, "No row lies between"),
        ({"start": "2020-03", "end": "2020-02"}, "is after"),
        ({"assets": "S9"}, "no asset named 'S9'"),
    ]:
        with pytest.raises(portfolio.PortfolioError, match=message):
            portfolio.load(tmp_path / "p.csv", **options)


def test_frames_as_people_have_them():
    table = frame(B=[100, 120, 90])
    same = [
        table.reset_index(),
        table.tz_localize("Asia/Tokyo"),
        table.set_axis(table.index.astype(str)),
        table.astype("Int64"),
        table.to_period(),
    ]
    for given in same:
        assert Market.from_prices(given).ratios.to_dict() == Market.from_prices(table).ratios.to_dict()
    with pytest.raises(portfolio.DataError, match="B holds 'n/a'"):
        Market.from_prices(table.assign(B=[1, "n/a", 2]))
    with pytest.raises(portfolio.SettingError, match="from_prices"):
        portfolio.backtest(table)


def test_a_market_does_not_follow_later_edits_to_its_frame():
    table = frame(B=[100, 120, 90])
    market = Market.from_prices(table)
    table.iloc[-1] = 1.0
    assert market.origin.quotes.table.iloc[-1].tolist() == [100, 90]


def test_the_sample():
    market = portfolio.load()
    assert (len(market.assets), market.periods, round(market.periods_per_year)) == (8, 390, 12)
    assert list(market.notes) == [
        "Each row is dated by the first day of a month, and is read as that month's last close.",
        "Late listings, with their first quotes: AMZN (1997-06-01), DELL (2016-09-01), GOOGL (2004-09-01).",
    ]


@pytest.mark.parametrize("freq", ["MS", "D"])
def test_a_close_with_no_price_gets_a_note(freq):
    market = prices(freq=freq, A=[100, 101, np.nan, *range(102, 112)])
    assert "Rows with no price for any asset were dropped: 1." in market.notes


def test_a_snapshot_is_exact_whatever_the_names(tmp_path):
    table = walk_prices(20, ragged=True).set_axis(["date", "Close", "=1+1", "Volume"], axis=1)
    quotes = Market.from_prices(table).origin.quotes
    write_snapshot(quotes, tmp_path / "p.parquet")
    assert read_snapshot(tmp_path / "p.parquet").digest() == quotes.digest()


def test_limits_are_refused():
    with pytest.raises(portfolio.LimitError, match="20,001 assets"):
        Market.from_ratios(np.ones((1, 20_001)))
    with pytest.raises(portfolio.LimitError, match="2,001 assets"):
        portfolio.backtest(Market.from_ratios(np.ones((1, 2001))), "ons")
