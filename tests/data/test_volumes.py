"""Money traded reaches the market from every source, in the right unit or not at all."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import portfolio
from portfolio import DataError, Market
from portfolio.data.prices.yahoo import cache
from portfolio.market.volumes import money_traded
from portfolio.runs.plan import read_plan

NAN = np.nan
DAYS = pd.bdate_range("2024-01-01", periods=10)
PRICES = pd.DataFrame({"A": np.linspace(10, 11, 10), "BRK.B": np.linspace(20, 21, 10)}, DAYS)
VOLUMES = pd.DataFrame({"A": np.arange(1.0, 11), "BRK.B": np.arange(101.0, 111)}, DAYS)


@pytest.fixture
def write(tmp_path):
    def written(text, name="X.csv"):
        path = tmp_path / name
        if isinstance(text, str):
            path.write_text(text.replace("|", "\n") + "\n", encoding="utf-8")
        else:
            text.to_csv(path, index_label="date")
        return path

    return written


def two_days(header, first, second):
    return f"{header}|2024-01-16,{first}|2024-01-17,{second}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (two_days("Date,Close,Adj Close,Volume", "10,5,100", "11,5.5,0"), [1000, 0]),
        (two_days("Date,Close,Volume", "10,-3", "11,oops"), [-30, NAN]),
        (two_days("Date,Close,Volume", "10.5,inf", "11,2.5"), [NAN, 27.5]),
        (two_days("Date,Close/Last,Volume", '$10.50,"1,000"', "$11.00,N/A"), [10500, NAN]),
        (two_days("Date,Price,Open,Vol.,Change %", "10.5,10,1.2M,1%", "11,10,3.5K,5%"), [12.6e6, 38500]),
        (two_days("Data,Último,Vol.", '"10,5","3,5B"', '"11,0",-'), [36.75e9, NAN]),
        (two_days("date,close,volume,split", "100,10,1", "50,20,2"), [1000, 1000]),
        (two_days("date,close,adj close,volume,split", "100,50,10,1", "50,50,20,2"), [1000, 1000]),
        (two_days("date,close,adj close,volume", "100,50,20", "50,50,20"), [NAN, 1000]),
        (two_days("Date,Low,Close,Volume BTC,Volume USDT", "9,10,2.5,26", "9,11,3,31"), [26, 31]),
        (two_days("date,close,volume,amount", "10,100,990", "11,100,1090"), [990, 1090]),
        (two_days("date,ts_code,close,vol,amount", "1.SZ,10,100,99", "1.SZ,11,100,109"), [99e3, 109e3]),
        (two_days("date,PERMNO,PRC,RET,VOL", "7,-10,0.01,100", "7,11,0.1,-99"), [NAN, 1000, NAN]),
        ("date,PERMNO,PRC,VOL|2024-01-31,7,10,3|2024-02-29,7,11,4", [3000, 4400]),
        ("MthCalDt,PERMNO,MthPrc,MthVol|2024-01-31,7,10,3|2024-02-29,7,11,4", [30, 44]),
        (two_days("datadate,tic,prccd,ajexdi,cshtrd", "A,100,2,10", "A,50,1,20"), [1000, 1000]),
        (two_days("Dates,PX_LAST,PX_VOLUME", "10,3", "11,#N/A N/A"), [30, NAN]),
        ("date,close,volume|2024-01-16,10,1|2024-01-16,10,2|2024-01-17,11,3", [NAN, 33]),
        ("close,volume|10,1|11,2", [10, 22]),
    ],
)
def test_bars_give_the_money_traded(write, text, expected):
    market = portfolio.load(write(text))
    assert_allclose(money_traded(market)[:, 0], expected)
    assert "volumes" in [column.role for column in market.origin.quotes.roles]


@pytest.mark.parametrize(
    "text",
    [
        two_days("Date,Adj Close,Volume", "10,100", "11,100"),
        two_days("Date,Close,Volume (000s)", "10,100", "11,100"),
        two_days("date,close,volume,amount", "10,100,99000", "11,100,109000"),
        two_days("date,ts_code,close,vol", "1.SZ,10,100", "1.SZ,11,100"),
        two_days("Date,Close,Volume", "10,5%", "11,6%"),
        two_days("date,ticker,close,volume", "^GSPC,10,100", "^GSPC,11,100"),
        two_days("date,ticker,close,volume", "BTC-USD,10,1.5", "BTC-USD,11,2.25"),
        "date,close,volume|2024-01-19,10,1|2024-01-20,11,2|2024-01-21,12,3",
    ],
)
def test_a_volume_in_an_unknown_unit_is_left_out_and_stops_nothing(write, text):
    assert money_traded(portfolio.load(write(text))) is None


def test_a_long_table_has_shares_for_a_stock_and_money_for_a_coin_from_yahoo(write):
    rows = "2024-01-16,A,10,3|2024-01-16,BTC-USD,40,900|2024-01-17,BTC-USD,41,800|2024-01-17,A,11,4"
    market = portfolio.load(write(f"date,ticker,close,volume|{rows}"), assets="BTC-USD,A")
    assert_array_equal(money_traded(market), [[900, 30], [800, 44]])


def test_two_rows_of_headings(write):
    text = two_days("Price,Close,Close,Volume,Volume|Ticker,A,B,A,B|Date,,,,", "10,20,1,2", "11,21,3,4")
    assert_array_equal(money_traded(portfolio.load(write(text))), [[10, 40], [33, 84]])


def test_a_folder_joins_volumes_and_resampling_adds_them_up(write, tmp_path):
    bars = pd.DataFrame({"close": 2.0, "volume": VOLUMES["A"]})
    write(bars[:6], "A.csv")
    write(bars[4:], "A.txt")
    write(bars[["close"]], "B.csv")
    write(bars.assign(volume=[1, -1, 9, 9, 9, 1, 1, 1, 1, NAN]), "C.csv")
    assert_array_equal(money_traded(portfolio.load(tmp_path))[:, 0], 2 * VOLUMES["A"])
    weekly = portfolio.load(tmp_path, resample="weekly")
    assert_array_equal(money_traded(weekly), [[30, NAN, -2], [80, NAN, 8]])


def test_repair_mends_the_money_that_was_made_from_a_wrong_close(write):
    closes = np.linspace(10, 11, 30)
    wrong = closes * np.where(np.arange(30) < 15, 100, 1)
    wrong[22] *= 10
    days = pd.bdate_range("2024-01-01", periods=30)
    expected = np.delete(7 * closes, 22)
    for column in ({"volume": 7}, {"dollar volume": 7 * closes}):
        path = write(pd.DataFrame({"low": wrong, "close": wrong, **column}, days))
        assert_allclose(money_traded(portfolio.load(path, repair=True))[:, 0], expected)


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize("is_long", [True, False])
def test_a_table_of_volumes_may_be_wide_or_long(write, as_file, is_long):
    table = VOLUMES.rename(columns={"BRK.B": "brk-b"}).assign(Other=5.0)[::-1]
    if is_long:
        table = table.melt(ignore_index=False, var_name="ticker", value_name="volume")
        table.iloc[0, 0] = "a"
    market = portfolio.load(write(PRICES), volumes=write(table, "v.csv") if as_file else table)
    assert_array_equal(money_traded(market), VOLUMES)


def test_a_table_overrides_only_the_assets_that_it_names(write):
    paths = [write(pd.DataFrame({"close": 2.0, "volume": 5}, DAYS), f"{name}.csv") for name in "AB"]
    market = portfolio.load(paths, volumes=VOLUMES[["A"]][1:])
    assert_array_equal(money_traded(market)[:2], [[NAN, 10], [2, 10]])


def test_a_close_gets_what_was_traded_up_to_it_and_nothing_later(write):
    weekly = portfolio.load(write(PRICES[:-1]), volumes=VOLUMES, resample="weekly")
    assert_array_equal(money_traded(weekly)[:, 0], [1 + 2 + 3 + 4 + 5, 6 + 7 + 8 + 9])
    at_noon = Market.from_prices(PRICES.shift(12, "h"), volumes=VOLUMES)
    assert_array_equal(money_traded(at_noon)[:3, 0], [NAN, 1, 2])


def test_a_months_total_is_not_known_before_the_month_ends(write):
    prices = write("date,A|2024-01-31,10.5|2024-02-15,11.5|2024-03-31,12.5|2024-04-30,13.5")
    volumes = write("month,A|2024-01,1|2024-02,2|2024-03,3|2024-04,4", "v.csv")
    market = portfolio.load(prices, kind="prices", volumes=volumes, resample="monthly")
    assert_array_equal(money_traded(market)[:, 0], [1, NAN, 3, 4])


@pytest.mark.parametrize(
    ("volumes", "message"),
    [
        (VOLUMES[::5], "The volumes are weekly and the prices daily.*--resample weekly"),
        (VOLUMES.add_prefix("x"), "The volumes are of xA"),
        (VOLUMES.shift(100, "D"), "No volume is dated within"),
        (VOLUMES.to_numpy(), "The volumes are of 0"),
        (VOLUMES.reset_index(drop=True), "the volumes have none"),
        (VOLUMES.assign(ticker="A"), "just one other column"),
    ],
)
def test_volumes_that_do_not_fit_are_refused(volumes, message):
    with pytest.raises(DataError, match=message):
        Market.from_prices(PRICES, volumes=volumes)


def test_a_saved_run_keeps_its_volumes_and_the_digest_of_its_prices(write, tmp_path):
    prices = write(pd.DataFrame({"close": PRICES["A"], "adj close": PRICES["A"] / 2}), "A.csv")
    volumes = write(VOLUMES, "v.csv")
    config = write('[data]|source = "A.csv"|volumes = "v.csv"|[[strategy]]|use = "crp"', "c.toml")
    portfolio.compare(read_plan(config, [], {}, {}).market, ["crp"]).save(tmp_path / "run")
    digest = portfolio.load(prices).origin.quotes.digest()
    prices.unlink()
    volumes.unlink()
    market = read_plan(tmp_path / "run/run.toml", [], {}, {}).market
    assert_array_equal(money_traded(market), VOLUMES[["A"]])
    assert_allclose(market.origin.quotes.traded["A"], PRICES["A"])
    assert market.origin.quotes.digest() == digest


def test_yahoo_gives_shares_times_its_close_in_the_currency_of_the_run(yahoo):
    yahoo.add("AAA", [10, 11], plain=[20, 22])
    yahoo.add_event("AAA", "splits", 1, 4)
    yahoo.add("BBB.L", [500, 510], plain=[500, 510], currency="GBp")
    yahoo.add("GBPUSD=X", [1.25, 1.5])
    for symbol, instrument in {"BTC-USD": "CRYPTOCURRENCY", "^GSPC": "INDEX"}.items():
        yahoo.add(symbol, [30, 31])
        yahoo.charts[symbol]["meta"]["instrumentType"] = instrument
    for offline in (False, True):
        market = portfolio.load(tickers="AAA,BBB.L,BTC-USD,^GSPC", offline=offline)
        assert_allclose(money_traded(market), [[20_000, 6250, 1000, NAN], [22_000, 7650, 1000, NAN]])


def test_a_copy_in_format_2_opens_whole_and_refresh_adds_its_volumes(yahoo):
    shutil.copytree(Path(__file__).with_name("yahoo_format_2"), cache.folder())
    market = portfolio.load(tickers="OLD", end="2020-03-05")
    assert market.prices[:, 0].tolist() == [10, 10.5, 10.25, 11]
    assert market.origin.quotes.traded["OLD"].tolist() == [20, 21, 20.5, 22]
    assert money_traded(market) is None
    assert "The cached prices of OLD come without volumes. --refresh adds them." in market.notes
    yahoo.add("OLD", [10, 11], start="2020-03-02")
    market = portfolio.load(tickers="OLD", end="2020-03-05", refresh=True)
    assert_allclose(money_traded(market)[:, 0], [20_000, 22_000])
