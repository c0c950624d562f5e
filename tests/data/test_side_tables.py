"""Signals, rates and weights, from files and from frames."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from portfolio.data.tables import read_rates, read_signals, read_weights
from portfolio.errors import DataError, SettingError

DAYS = ["2024-01-31", "2024-02-29"]
INDEX = pd.to_datetime(DAYS)
READERS = [read_signals, read_rates, read_weights]


@pytest.fixture
def file(tmp_path):
    def file(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return file


def check(side, columns, dates=DAYS):
    assert list(side.table) == list(columns)
    assert list(side.table.index) == [pd.Timestamp(date) for date in dates]
    assert_array_equal(side.table.to_numpy().T, np.array(list(columns.values()), dtype=float), strict=True)


def test_a_file_keeps_its_name_and_bytes(file):
    content = gzip.compress(b"date,x\n2024-02-29,-2\n2024-01-31,0\n2024-02-29,-2\n")
    side = read_signals(str(file(content)))
    check(side, {"x": [0, -2]})
    assert (str(side), side.content) == ("table.csv", content)
    assert read_signals(side) is side


@pytest.mark.parametrize("reader", [read_signals, read_weights])
@pytest.mark.parametrize(
    "names",
    ["open,high,low,close,volume", "signal,cash,weight", "month,year,time,t", "stock,value", "7203,6758"],
)
def test_a_heading_is_only_a_name(file, reader, names):
    names = names.split(",")
    content = f"date,{','.join(names)}\n{DAYS[0]}{',0' * len(names)}\n{DAYS[1]}{',1' * len(names)}\n"
    check(reader(file(content)), {name: [0, 1] for name in names})


@pytest.mark.parametrize(
    ("content", "columns", "dates"),
    [
        ("date,x\n2024-01-31,-1\n", {"x": [-1]}, DAYS[:1]),
        ("date,x,y\n2024-01-31,,\n2024-02-29,,3\n", {"x": [nan, nan], "y": [nan, 3]}, DAYS),
        ("date,x,y\n2024-01-31,50%,2\n2024-02-29,-25%,3\n", {"x": [0.5, -0.25], "y": [2, 3]}, DAYS),
        (",date,x,\n0,2024-01-31,1,\n1,2024-02-29,2,\n", {"x": [1, 2]}, DAYS),
        ("Mine\n\nx;Datum\n1,5;31.01.2024\n2;29.02.2024\n", {"x": [1.5, 2]}, DAYS),
        ("date,x\n2024-01-31 16:30,1\n", {"x": [1]}, ["2024-01-31 16:30"]),
        ("date,time,x\n2024-01-31,16:30,1\n", {"x": [1]}, ["2024-01-31 16:30"]),
    ],
)
def test_signals(file, content, columns, dates):
    check(read_signals(file(content)), columns, dates)


@pytest.mark.parametrize(
    ("cell", "first", "last"),
    [
        *[(cell, "2024-02-01", "2024-02-29") for cell in ("2024-02", "202402", "Feb 2024", "02/2024")],
        *[(cell, "2024-04-01", "2024-06-30") for cell in ("2024Q2", "2024-Q2", "Q2 2024")],
        ("2024", "2024-01-01", "2024-12-31"),
        ("2024-02-01", "2024-02-01", "2024-02-01"),
        ("20240201", "2024-02-01", "2024-02-01"),
    ],
)
def test_a_month_or_year_is_known_at_its_end_and_held_from_its_start(file, cell, first, last):
    for given in (file(f"date,x\n{cell},1\n"), pd.DataFrame({"x": [1]}, [cell])):
        assert [reader(given).table.index[0] for reader in READERS] == list(
            pd.to_datetime([last, last, first])
        )


def test_a_period_index_follows_the_same_rule():
    series = pd.Series([1], pd.PeriodIndex(["2024Q1"], freq="Q"), name="x")
    check(read_signals(series), {"x": [1]}, ["2024-03-31"])
    check(read_weights(series), {"x": [1]}, ["2024-01-01"])


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("date,x\n2024-01-31,buy\n2024-02-29,sell\n", "Line 2, x: 'buy' is not a number"),
        ("x,y\n1,2\n3,4\n", "no dates"),
        ("period,x\n1,2\n2,4\n", "no dates"),
        ("date\n2024-01-31\n", "no column of values"),
        ("date,x\n2024-01-31,1\n2024-01-31,0\n", "2024-01-31 appears more than once"),
        ("date,x\n01/02/2024,1\n01/03/2024,1\n", "Write the dates as 2024-01-31"),
        ("date,x\n2024-01-31,1\nsoon,1\n", "'soon' is not a date. Write the dates as"),
        ("date;x\n2024-01-31;1,234\n", "Write the numbers as 1234.5"),
        ("date,x\n2024-01-31,1\n\ndate,y\n2024-02-29,1\n", "another starts at line 4"),
    ],
)
def test_refusals_offer_no_flag(file, reader, content, message):
    with pytest.raises(DataError, match=message) as caught:
        reader(file(content))
    assert "table.csv" in str(caught.value)
    assert " --" not in str(caught.value)


@pytest.mark.parametrize(
    ("heading", "cell"), [("r (%)", 0.05), ("r", "0.05%"), ("r_bps", 5), ("r (fraction)", 0.0005)]
)
def test_small_rates_with_a_unit(file, heading, cell):
    check(read_rates(file(f"date,{heading}\n2024-01-31,{cell}\n")), {heading: [0.0005]}, DAYS[:1])


@pytest.mark.parametrize("heading", ["monthly rate (%) a year", "3-month bill", "1 Mo", "Daily yield"])
def test_a_term_or_a_frequency_leaves_rates_yearly(file, heading):
    check(read_rates(file(f"date,{heading}\n2024-01-31,4.5\n")), {heading: [0.045]}, DAYS[:1])


def test_rates_are_in_percent(file):
    check(read_rates(file("DATE,DTB3\n2024-01-31,.\n2024-02-29,4.5\n")), {"DTB3": [nan, 0.045]})
    check(read_rates(file("observation_date,R\n2024-01-31,-0.5%\n2024-02-29,\n")), {"R": [-0.005, nan]})
    check(read_rates(pd.Series([0, 4.5], INDEX, name="R")), {"R": [0, 0.045]})


@pytest.mark.parametrize(
    "content",
    [
        "date,SPY,IEF\n2024-01-31,0.6,0.4\n2024-02-29,,0.5\n",
        "date,SPY,IEF\n2024-01-31,60%,40%\n2024-02-29,0,50%\n",
        "date,SPY,IEF\n2024-01-31,60,40\n2024-02-29,-,50\n",
        "date,asset,weight\n2024-01-31,SPY,0.6\n2024-02-29,IEF,0.5\n2024-01-31,IEF,0.4\n",
        "Ticker,2024-01-31,2024-02-29\nSPY,60%,\nIEF,40%,50%\n",
        "when,memo,id,weight,price,why\n2024-01-31,,SPY,0.6,470,new\n2024-01-31,,IEF,0.4,95,\n"
        "2024-02-29,,IEF,0.5,94,Q1 review\n",
        ",2024-01-31,2024-02-29\nSPY,0.6,0\nIEF,0.4,0.5\n",
        "date,SPY,IEF,Total\n2024-01-31,0.6,0.4,1\n2024-02-29,,0.5,0.5\n",
        "Target,Holding,Date\n60,SPY,2024-01-31\n40,IEF,2024-01-31\n50,IEF,2024-02-29\n",
    ],
)
def test_weights(file, content):
    check(read_weights(file(content)), {"SPY": [0.6, 0], "IEF": [0.4, 0.5]})


@pytest.mark.parametrize(("second", "scale"), [(39.4, 1), (39.5, 100), (40.5, 100), (40.6, 1)])
def test_bare_weights_are_percent_only_near_a_sum_of_100(second, scale):
    side = read_weights(pd.DataFrame({"A": [60], "B": [second]}, INDEX[:1]))
    check(side, {"A": [60 / scale], "B": [second / scale]}, DAYS[:1])


@pytest.mark.parametrize("assets", [["SPY", "NA"], [7203, 6758]])
def test_a_long_frame(assets):
    frame = pd.DataFrame({"date": INDEX, "asset": assets, "weight": [1.0, 0.5]}, [3, 7])
    check(read_weights(frame), {str(assets[0]): [1, 0], str(assets[1]): [0, 0.5]})


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_rates, "date,a,b\n2024-01-31,1,2\n", r"2 columns beside the dates \(a, b\)"),
        (read_rates, "date,a\n2024-01-31,.\n", "Every rate is blank"),
        (read_rates, "date,a\n2024-01-31,-100\n", "Line 2, a: '-100' is a yearly rate"),
        (read_weights, "date,A,B\n2024-01-31,1.5,-0.5\n", "B has a negative weight on 2024-01-31"),
        (read_weights, "date,A,B\n2024-01-31,1,\n2024-01-31,,1\n", "more than once"),
        (read_weights, "date,asset,weight\n2024-01-31,A,1\n2024-01-31,A,0.5\n", "more than once"),
        (read_weights, "date,asset,old,new\n2024-01-31,A,1,1\n2024-01-31,B,0,0\n", "no other: old, new"),
        (read_weights, "date,asset,weight,side\n2024-01-31,A,1,Short\n", "'Short' cannot be held"),
        (read_weights, "Asset,Weight\nX,70%\nY,30%\n", "crp:X=0.7,Y=0.3"),
        (read_weights, "X,0.7\nY,0.3\n", "crp:X=0.7,Y=0.3"),
        (read_weights, "Name,Ticker,Weight\nEx,X,70\nWhy,Y,30\n", "crp:X=0.7,Y=0.3"),
        (read_weights, "X,Y\n0.7,0.3\n", "crp:X=0.7,Y=0.3"),
        (read_rates, "date,rf\n2024-01-31,0.045\n", r"0.045% or 4.5%.*'rf \(%\)'.*'rf \(fraction\)'"),
        (read_rates, "date,monthly rate (%)\n2024-01-31,0.35\n", "add 'a year'"),
        (read_rates, "date,rf_daily\n2024-01-31,0.01%\n", "add 'a year'"),
        (read_weights, "date,asset,shares\n2024-01-31,A,60\n2024-01-31,B,40\n", "head the column weight"),
        (read_weights, "date,asset,price\n2024-01-31,A,60\n2024-01-31,B,40\n", "head the column weight"),
        (read_signals, "date,x,x\n2024-01-31,1,2\n", "More than one column is named x"),
    ],
)
def test_refusals_of_one_kind(file, reader, content, message):
    with pytest.raises(DataError, match=message):
        reader(file(content))


@pytest.mark.parametrize("reader", [read_signals, read_weights])
@pytest.mark.parametrize(
    "names",
    [
        ["date", "time", "Unnamed: 0", "", " a ", "a", "=1+1", "'=1", 'x,"y";\n', "é%41", "2024-01-31", 7],
        ["asset", "weight"],
        ["open", "high", "low", "close"],
        [""],
    ],
)
def test_a_frame_reads_back_bit_for_bit(file, reader, names):
    index = pd.date_range("2024-01-31 09:30:00.25", periods=30, freq="7h", tz="Asia/Tokyo")
    values = np.random.default_rng(0).random((30, len(names))) ** 9
    side = reader(pd.DataFrame(values, index, names))
    check(side, dict(zip(map(str, names), values.T, strict=True)), index.tz_localize(None))
    pd.testing.assert_frame_equal(reader(file(side.content)).table, side.table, check_exact=True)


def test_frames_as_people_have_them():
    flags = pd.Series([True, False], INDEX)
    frame = pd.DataFrame({"flag": flags, "late": flags.shift(), "count": pd.array([None, 3], "Int64")})
    side = read_signals(frame)
    check(side, {"flag": [1, 0], "late": [nan, 1], "count": [nan, 3]})
    assert side.name == "signals.csv"
    with pytest.raises(DataError, match="frame of signals: There are no dates"):
        read_signals(frame.reset_index(drop=True))
    with pytest.raises(DataError, match="x: 'buy' is not a number"):
        read_signals(frame.assign(x="buy"))
    with pytest.raises(SettingError, match="not list"):
        read_signals([1, 2])
