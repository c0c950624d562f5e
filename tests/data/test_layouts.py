"""Vendors' layouts, the questions that the reader asks, and a known table in many disguises."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import portfolio
from portfolio.data.prices.files import read_quotes
from portfolio.data.prices.frames import quotes_from_frame
from portfolio.errors import DataError, PortfolioError, SettingError

DAYS = ["2023-05-15", "2023-05-16", "2023-05-17"]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "X.csv").write_text(content, encoding="utf-8")
        return read_quotes([tmp_path / "X.csv"], **options)

    return read


def daily(header, *rows):
    """The rows under `header`, with a day in place of each @."""
    return "\n".join([header, *(row.replace("@", day) for row, day in zip(rows, DAYS, strict=False))]) + "\n"


def multiples(quotes):
    table = quotes.table
    found = table.prod() if quotes.kind == "ratios" else table.ffill().iloc[-1] / table.bfill().iloc[0]
    return found.dropna().to_dict()


LAYOUTS = {
    "CRSP returns over prices": (
        "permno,date,prc,ret\n7,20230131,60,C\n7,20230228,-33,0.1\n7,20230331,33,-99.0\n7,20230428,66,1\n",
        {"7": 2.2},
    ),
    "CRSP delisting": ("PERMNO,date,RET,DLRET\n7,20230131,0.2,\n7,20230228,,-0.5\n", {"7": 0.6}),
    "CRSP factors": ("PERMNO,date,PRC,CFACPR\n7,20230131,-60,2\n7,20230228,33,1\n", {"7": 1.1}),
    "Compustat factors": (
        daily("gvkey,datadate,prccd,ajexdi,trfd", "7,@,60,2,1.5", "7,@,30,1,1.8"),
        {"7": 1.2},
    ),
    "Tushare factors": (
        daily("ts_code,trade_date,close,adj_factor", "A.SZ,@,10,2", "A.SZ,@,9,2.5"),
        {"A.SZ": 1.125},
    ),
    "another vendor's factor": (daily("ticker,date,close,adj_factor", "A,@,10,1", "A,@,9,0.98"), {"A": 0.9}),
    "CRSP 2022": (daily("PERMNO,DlyCalDt,DlyPrc,DlyRet", "7,@,8,0.25", "7,@,4,0.2"), {"7": 1.5}),
    "a ticker that changes hands": (
        daily("PERMNO,date,TICKER,PRC", "7,@,FB,5\n8,@,META,4", "7,@,META,6\n8,@,METV,3"),
        {"META": 1.2, "METV": 0.75},
    ),
    "tickers in two cases": (daily("date,ticker,close", "@,ko,5", "@,KO,6"), {"ko": 1.2}),
    "assets in two cases": (
        daily("date,ticker,close", "@,a,5\n@,A,4", "@,a,6\n@,A,3"),
        {"a": 1.2, "A": 0.75},
    ),
    "Bloomberg fields": (
        daily(
            ",P US Equity,,Q GY Equity,\n,Last Price,Volume,Last Price,Volume\n"
            "Dates,PX_LAST,PX_VOLUME,PX_LAST,PX_VOLUME",
            "@,5,70,#N/A N/A,#N/A N/A",
            "@,7,80,4,10",
            "@,6,90,3,20",
        ),
        {"P US Equity": 1.2, "Q GY Equity": 0.75},
    ),
    "Bloomberg total return": (
        daily("Security,P US Equity,\nDate,PX_LAST,TOT_RETURN_INDEX_GROSS_DVDS", "@,5,5", "@,5.5,6"),
        {"P US Equity": 1.2},
    ),
    "Bloomberg errors": (daily("Date,P,Q", "@,5,#N/A Field Not Applicable", "@,6,"), {"P": 1.2}),
    "tables side by side": (
        daily(
            "P,,,Q,\nDate,PX_LAST,,Date,PX_LAST", "@,5,,2023-05-16,4", "@,6,,2023-05-17,2", ",,,2023-05-18,3"
        ),
        {"P": 1.2, "Q": 0.75},
    ),
    "Datastream errors": (
        daily(
            "Name,#ERROR,P - TOT RETURN IND,#ERROR", '@,"$$ER: E100,NO CODE",5,"$$ER: 2311,NO DATA"', "@,,6,"
        ),
        {"P": 1.2},
    ),
    "Datastream": (
        daily("Name,P - TOT RETURN IND,Q - TOT RETURN IND\nCode,1(RI),2(RI)\nCURRENCY,E,E", "@,5,4", "@,6,3"),
        {"P": 1.2, "Q": 0.75},
    ),
    "zipline": (daily("date,close,dividend,split", "@,60,0,1", "@,20,0,3", "@,20,2,1"), {"X": 1.1}),
    "yfinance": (daily("Date,Close,Dividends,Stock Splits", "@,20,0,0", "@,21,0,3", "@,22,2,0"), {"X": 1.1}),
    "a spin-off already allowed for": (daily("Date,Close,Stock Splits", "@,20,0", "@,19,1.06"), {"X": 0.95}),
    "splits as ratios": (daily("Date,Close,Split", "@,60,", "@,44,3:2"), {"X": 1.1}),
    "splits upside down": (daily("Date,Close,Split", "@,60,1", "@,33,0.5"), {"X": 1.1}),
    "a total return": (daily("Date,Close,Total Return", "@,5,0.02", "@,4,-0.01"), {"X": 1.02 * 0.99}),
    "a row of units": (daily("Date,P\n,%", "@,0.02", "@,-0.01"), {"P": 1.0002 * 0.9999}),
    "Polygon": ("ticker,close,window_start\nP,5,1684123200000000000\nP,6,1684209600000000000\n", {"P": 1.2}),
    "Nasdaq": ("Date,Close/Last,Volume,Open\n05/16/2023,$6.00,70,$5.50\n05/15/2023,$5.00,9,$5\n", {"X": 1.2}),
    "FRED": (daily("observation_date,SP500", "@,5", "@,.", "@,6"), {"SP500": 1.2}),
    "a crypto exchange": (
        "unix,symbol,open,close,Volume BTC\n1684195200000,BTCUSDT,5,6,1.5\n1684108800000,BTCUSDT,4,5,2.5\n",
        {"BTCUSDT": 1.2},
    ),
    "a fund": (daily("Date,NAV,Shares Outstanding", "@,5,100", "@,6,900"), {"X": 1.2}),
    "R": (daily("P,Q", "@,5,4", "@,6,3"), {"P": 1.2, "Q": 0.75}),
    "years and months": ("year,month,P\n2022,12,5\n2023,1,6\n", {"P": 1.2}),
    "camel case": (daily("tradeDate,openPrice,closePrice", "@,9,5", "@,9,6"), {"X": 1.2}),
    "a mark in another column": (daily("Data,Último,Var%", '@,800,"1,5%"', '@,1.200,"50,0%"'), {"X": 1.5}),
    "O, H, L and C": (daily("Date,O,H,L,C", "@,5,4,8,9", "@,5,4,8,9"), dict.fromkeys("OHLC", 1)),
    "sizes and counters": (daily("Date,P,P Volume,Vol.,row", "@,5,70,1.2M,41", "@,6,10,3M,42"), {"P": 1.2}),
    "ids and years": (daily("Date,fund_id,Yr,P", "@,734,2023,5", "@,734,2023,6"), {"P": 1.2}),
    "a distribution": (daily("Date,NAV,Distribution", "@,5,0", "@,6,0"), {"X": 1.2}),
    "Refinitiv": (daily("Date,Instrument,Price Close", "@,P.O,5", "@,P.O,6"), {"P.O": 1.2}),
    "LOG and LN in tickers": (daily("Date,LOG SM,P LN", "@,5,4", "@,6,3"), {"LOG SM": 1.2, "P LN": 0.75}),
    "a title's period": (daily("Returns (%) since 2023\nDate,P", "@,2", "@,-1"), {"P": 1.02 * 0.99}),
    "letters": (daily("Date,m,n,t", "@,5,4.4,1.5", "@,6,3.3,3"), {"m": 1.2, "n": 0.75, "t": 2}),
    "a total": (daily("Date,P,Q,Total", "@,5,4.4,9.4", "@,6,3.3,9.3"), {"P": 1.2, "Q": 0.75}),
    "percent": (daily("Date,P return (%)", "@,0.02", "@,0.01"), {"P return (%)": 1.0002 * 1.0001}),
    "basis points": (daily("Date,ret_bps", "@,20", "@,-10"), {"ret_bps": 1.002 * 0.999}),
    "logs": (daily("Date,P_logret", "@,0.03", "@,-0.01"), {"P_logret": np.exp(0.02)}),
    "BP, the company": (daily("Date,BP return", "@,0.03", "@,-0.01"), {"BP return": 1.03 * 0.99}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(read, name):
    content, expected = LAYOUTS[name]
    assert multiples(read(content)) == pytest.approx(expected)


BARS = daily("", "@,1.3,1.6,1.2,1.5,70", "@,1.5,1.9,1.4,1.8,20")
TWELVE_DAYS = pd.DataFrame({"P": np.linspace(5, 6, 12)}, pd.date_range("2023-05-15", periods=12))
QUESTIONS = [
    (TWELVE_DAYS.assign(Rivi=range(1, 13)).to_csv(), {"assets": ["P"]}),
    (TWELVE_DAYS.assign(Vaihto=[52_000, 91_300, 34_100] * 4).to_csv(), {"assets": ["P"]}),
    ("Date,P\n01/02/2023,5\n01/03/2023,6\n", {"date_format": "%d/%m/%Y"}),
    ("Date,P\n23/01/02,5\n23/01/03,6\n", {"date_format": "%y/%m/%d"}),
    ("Date,P\n2023_05_15,5\n2023_05_16,6\n", {"date_format": "%Y_%m_%d"}),
    (daily("Date;P", "@;1.000", "@;1.200"), {"decimal": ","}),
    (BARS, {"column": "5"}),
    (daily("", "@,1.02,1.05,0.95,1.0,70", "@,1.05,1.25,1.0,1.2,20"), {"column": "5"}),
    (daily("Date,o,h,l,c", "@,4,7,3,5", "@,5,7,4,6"), {"column": "c"}),
    (daily("Date,Open,High,Low,Fin", "@,4,7,3,5", "@,5,7,4,6"), {"column": "Fin"}),
    (daily("Date,High,Low,Last,Close", "@,7,3,5,900", "@,7,4,6,300"), {"column": "Last"}),
    (daily("date,ticker,mid,spread", "@,P,5,1", "@,P,6,2"), {"column": "mid"}),
    (daily("Date,Bid,Ask", "@,5,6", "@,6,7"), {"column": "Bid"}),
    (daily("Date,P.Close,P.Ret,Q.Ret", "@,5,0,0", "@,6,0.2,0.2"), {"assets": ["P.Close"]}),
    (daily("Date,P,Close", "@,5,10", "@,6,12"), {"assets": ["P", "Close"]}),
    (daily("Date,P,Size", "@,5,1000", "@,5.5,1100", "@,6,1200"), {"assets": ["P", "Size"]}),
    (daily("Date,P,Time", "@,5,2.5", "@,6,3"), {"assets": ["P", "Time"]}),
    (daily("Date,Value,Size", "@,5,2.5", "@,6,3"), {"assets": ["Value", "Size"]}),
    (daily("Date,P,P return (%)", "@,5,1", "@,6,20"), {"assets": ["P"]}),
    (
        daily("Date,P,Paid,Q", "@,5,2023-06-20,10", "@,6,2023-06-21,12", "@,6,,12").replace("Q\n", "Q,\n"),
        {"date_column": "Date"},
    ),
    ("P,when\n5,20230515\n6,20230516\n", {"date_column": "when"}),
    (daily("date,firm,close,vol", "@,1,5,9\n@,2,10,9", "@,1,6,9\n@,2,12,9"), {"asset_column": "firm"}),
    (daily("Date,P,P return", "@,5,0.1", "@,6,0.2"), {"assets": ["P"]}),
    (daily("Date,P.Close,P.Mean", "@,5,4", "@,6,5"), {"assets": ["P.Close"]}),
    ("ticker,when,close\nP,20230515,5\nP,20230516,6\n", {"date_column": "2"}),
    (
        daily("date,sector,firm,close", "@,oil,P,5\n@,gas,Q,10", "@,oil,P,6\n@,gas,Q,12"),
        {"asset_column": "firm"},
    ),
    (daily("Date,P", "@,0.5", "@,-0.2"), {"kind": "returns"}),
    (daily("Date,P", "@,1.5", "@,0.8"), {"kind": "ratios"}),
    (daily("Date,P log return", f"@,{np.log(2.4)}", f"@,{np.log(0.5)}"), {"kind": "log-returns"}),
    (daily("Date,Cumulative", "@,1", "@,1.2"), {"kind": "prices"}),
]


@pytest.mark.parametrize(("content", "remedy"), QUESTIONS)
def test_each_question_names_a_remedy_that_works(read, content, remedy):
    with pytest.raises(DataError) as asked:
        read(content)
    for option in remedy:
        assert f"--{option.replace('_', '-')}" in str(asked.value)
    found = multiples(read(content, **remedy))
    assert found == pytest.approx(dict.fromkeys(remedy.get("assets") or found or ["P"], 1.2))


def two_sheets(folder):
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        (TWELVE_DAYS + 1).to_excel(book, sheet_name="Old")
        TWELVE_DAYS.to_excel(book, sheet_name="New")


def another_script(folder):
    TWELVE_DAYS.to_csv(folder / "P.csv", index_label="日付", encoding="shift_jis")


def two_frequencies(folder):
    (folder / "P.csv").write_text("Date,P\n2023-05-30,4\n2023-05-31,5\n2023-06-01,5.5\n2023-06-02,6\n")
    (folder / "Q.csv").write_text("Date,Q\n2023-05-31,10\n2023-06-30,12\n")


@pytest.mark.parametrize(
    ("write", "option", "value", "assets"),
    [
        (two_sheets, "sheet", "New", "P"),
        (another_script, "encoding", "shift_jis", "P"),
        (two_frequencies, "resample", "monthly", "PQ"),
    ],
)
def test_each_question_about_whole_files_names_a_remedy_that_works(tmp_path, write, option, value, assets):
    write(tmp_path)
    with pytest.raises(DataError, match=f"--{option}") as asked:
        portfolio.load(tmp_path)
    assert value in str(asked.value)
    quotes = portfolio.load(tmp_path, **{option: value}).origin.quotes
    assert multiples(quotes) == pytest.approx(dict.fromkeys(assets, 1.2))


@pytest.mark.parametrize("heading", ["log(P)", "ln_P", "log_close", "Close (log)", "P_cum", "P YTD return"])
def test_logged_and_running_values_are_not_taken_as_they_stand(read, heading):
    with pytest.raises(DataError, match="cumulative or logged"):
        read(daily(f"Date,{heading}", "@,3.9", "@,4.1"))


def test_a_gap_in_the_data_does_not_end_the_table(read):
    assert multiples(read("Date,P\n2023-05-15,5\n\nHoliday,NA\n2023-05-17,6\n")) == {"P": 1.2}


def test_every_column_has_a_role(read):
    quotes = read(daily("date,ticker,close,adj close,volume,ccy", "@,P,10,5,7,EUR", "@,P,6,6,8,EUR"))
    roles = ["dates", "asset names", "closes as traded", "values", "volumes", "currencies"]
    assert [role.role for role in quotes.roles] == roles
    assert (quotes.adjusted, quotes.currencies, list(quotes.traded["P"])) == ({"P"}, {"P": "EUR"}, [10, 6])


def test_a_column_that_is_left_out_is_noted_and_can_be_named(read):
    content = daily("Date,P,Volume", "@,5,70", "@,6,35")
    assert read(content).notes == ("These columns were left out: Volume.",)
    assert multiples(read(content, assets=["P", "volume"])) == {"P": 1.2, "Volume": 0.5}


def test_currencies_are_only_those_that_the_file_states(read):
    quotes = read(daily("Date,P,Q (CHF),R", "@,$5,4,3", "@,$6,4,3"))
    assert (quotes.currencies, quotes.adjusted) == ({"P": "USD", "Q (CHF)": "CHF"}, set())


def test_monthly_files_join_as_months_with_all_that_they_say(tmp_path):
    (tmp_path / "P.csv").write_text("Date,Close,Adj Close\n2023-04-28,10,€5\n2023-05-31,6,€6\n", "utf-8")
    (tmp_path / "Q.csv").write_text("Date,Close\n2023-05-31,3\n2023-04-30,4\n")
    quotes = portfolio.load(tmp_path).origin.quotes
    assert quotes.table.to_dict("list") == {"P": [5, 6], "Q": [4, 3]}
    assert quotes.traded.to_dict("list") == {"P": [10, 6]}
    assert quotes.traded.index.equals(quotes.table.index)
    assert (quotes.adjusted, quotes.currencies) == ({"P"}, {"P": "EUR"})
    assert {role.file for role in quotes.roles} == {"P.csv", "Q.csv"}


@pytest.mark.parametrize("form", ["%d/%M/%Y", "%d/%m", "%d/%H/%Y", "dd/mm/yyyy"])
def test_a_date_format_must_make_sense(read, form):
    with pytest.raises(SettingError, match="%m the month"):
        read("Date,P\n01/02/2023,5\n02/02/2023,6\n", date_format=form)


def test_a_date_format_cannot_move_the_past_to_the_future(read):
    with pytest.raises(DataError, match="would be in 2064"):
        read("Date,P\n13/02/64,5\n14/02/64,6\n", date_format="%d/%m/%y")


def test_frames_get_the_same_care():
    frame = pd.DataFrame({"Time": [2.5, 3], "O": 5, "H": 4, "L": 8, "C": 9, "Volume": [70, 20]})
    assert list(portfolio.Market.from_prices(frame).assets) == ["Time", *"OHLC"]
    with pytest.raises(DataError, match="open, high, low and close"):
        quotes_from_frame(frame.assign(H=9, L=5), "prices", None)


def disguised(rng, prices):
    """The prices as CSV, in a random layout, unit and style, among columns that are not prices."""

    def pick(*options):
        return options[rng.integers(len(options))]

    returns = prices.pct_change()
    field, values = pick(
        *((name, prices) for name in ("Close", "adj_close", "PX_LAST", "NAV", "Price", "Mid")),
        ("return", returns),
        ("return (%)", 100 * returns),
        ("return_pct", 100 * returns),
        ("return (bps)", 10_000 * returns),
        ("log return", np.log1p(returns)),
    )
    date = pick("Date", "datadate", "timestamp", "When")
    layout = pick("wide", "long", "joined")
    if layout == "long":
        table = values.rename_axis(index=date, columns=pick("ticker", "Symbol", "firm")).stack()
        table = table.rename(field).reset_index()
    else:
        suffix = "" if layout == "wide" and values is prices else f" {field}"
        table = values.add_suffix(suffix).rename_axis(date).reset_index()
    extras = {
        pick("Volume", "Vol.", "AA Volume", "Market Cap", "Trades"): rng.integers(1e3, 1e7, len(table)),
        pick("row", "index", "Obs"): 300 + np.arange(len(table)),
        pick("Note", "Status"): "final",
    }
    for heading, column in extras.items():
        if rng.random() < 0.4:
            table.insert(rng.integers(1, table.shape[1] + 1), heading, column)
    sep, decimal = pick((",", "."), (";", ","), ("\t", "."))
    dates = pick("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%Y%m%d")
    return table[:: pick(1, -1)].to_csv(index=False, sep=sep, decimal=decimal, date_format=dates)


def test_a_disguised_table_is_itself_or_a_question(read):
    questions = []
    for seed in range(300):
        rng = np.random.default_rng(seed)
        names = [
            "AA",
            *rng.choice(["BB", "LOW", "C", "BP", "Growth", "TIME"], rng.integers(1, 4), replace=False),
        ]
        moves = rng.normal(0, rng.choice([0.0003, 0.01, 0.05]), (rng.integers(3, 60), len(names)))
        dates = pd.bdate_range("2023-05-10", periods=len(moves))
        prices = pd.DataFrame(rng.uniform(5, 3000, len(names)) * np.exp(moves.cumsum(axis=0)), dates, names)
        try:
            quotes = read(content := disguised(rng, prices))
        except PortfolioError as question:
            questions.append(str(question))
            continue
        table = quotes.table.rename(columns=lambda name: name.split()[0])
        assert (sorted(table), list(table.index)) == (sorted(names), list(dates)), content
        expected = prices if quotes.kind == "prices" else prices / prices.shift()
        assert_allclose(table[names], expected, rtol=1e-9, err_msg=content)
    assert [question for question in questions if not re.search("--[a-z]", question)] == []
    assert len(questions) < 100
