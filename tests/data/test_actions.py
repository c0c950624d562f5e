"""Dividends, splits and delistings beside a close, and layouts that are known by their content."""

import numpy as np
import pytest

import portfolio
from portfolio.errors import DataError

DAYS = ["2024-01-02", "2024-01-03", "2024-01-04"]


@pytest.fixture
def multiples(tmp_path):
    def multiples(*contents, **options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content.format(*DAYS), encoding="utf-8")
        return pytest.approx(np.prod(portfolio.load(paths, **options).table, axis=0).tolist())

    return multiples


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("date,close,dividend\n{},100,0\n{},96,4\n{},96,0\n", [1]),
        ("Date,Close,Dividends\n{},100,\n{},,4\n{},96,\n", [1]),
        ("date,SPY,Dividend\n{},100,0\n{},96,4\n{},96,0\n", [1]),
        ("date,SPY,DIV\n{},100,20.5\n{},96,20.5\n{},96,41\n", [0.96, 2]),
        ("date,ticker,close,div\n{0},A,100,\n{1},A,96,4\n{0},B,10,\n{1},B,11,\n", [1, 1.1]),
        ("Date,Close,Dividends,Stock Splits\n{},100,0,0\n{},96,4,0\n", [0.96]),
        ("Date,Close,Adj Close,Dividends\n{},100,96,0\n{},96,96,4\n", [1]),
        ("permno,date,prc,cfacpr,divamt\n1,{},100,2,\n1,{},50,1,\n1,{},48,1,2\n", [1]),
        ("permno,date,prc,dlret\n1,{},10,\n1,{},-9,\n1,{},,-0.6\n", [0.36]),
        ("permno,date,prc,dlret\n1,{},10,\n1,{},9,-0.5\n", [0.45]),
        (
            "gvkey,iid,datadate,tic,ajexm,prccm,trfm\n7,01,{0},A,2,200,1\n7,01,{1},A,1,80,1.25\n"
            "7,02,{0},B,1,50,\n7,02,{1},B,1,55,\n",
            [1, 1.1],
        ),
        ("date,close\n16:00,13\n{2},12.1\n{1},11\n{0},10\n", [1.21]),
        ("Close\n0,10\n1,11\n2,12.1\n", [1.21]),
        ("Close\n{},10\n{},11\n", [1.1]),
        ("Vuosi,A,B\n2020,10%,0%\n2021,10%,5%\n2022,0%,0%\n", [1.21, 1.05]),
        (
            "<T>,<DT>,<OpenX>,<HighX>,<LowX>,<CloseX>\nA,20210315,10,11,9,10\nA,20210316,10,12,9,11\n"
            "A,20210317,11,13,9,12\n",
            [1.2],
        ),
    ],
)
def test_read_as_it_is(multiples, content, expected):
    assert multiples(content) == expected


def test_column_takes_the_close_alone(multiples):
    assert multiples("date,close,dividend\n{},100,0\n{},96,4\n", column="close") == [0.96]


def test_a_years_dividends_in_every_row_are_a_question(multiples):
    content = "date,price,dividend\n2020-01,100,4\n2020-02,101,4\n2020-03,102,4\n"
    with pytest.raises(DataError, match=r"nearly every row.*--column"):
        multiples(content)
    assert multiples(content, column="price") == [1.02]


def test_bars_in_an_unknown_language_ask_for_the_close(multiples):
    content = "Pvm;Hinta;Avaus;Ylin;Alin;Vaihto;Ero\n{};100;99;101;98;1,9M;1%\n{};110;100;111;99;3,1M;10%\n"
    with pytest.raises(DataError, match="--column"):
        multiples(content)
    assert multiples(content, column="Hinta") == [1.1]


@pytest.mark.parametrize("name", ["", "A,"])
def test_a_clash_stops_only_a_run_that_covers_it(multiples, name):
    rows = ["1998-01-14,17.2", "1998-01-14,17.4", "{},100", "{},110"]
    content = f"{'ticker,' * bool(name)}date,close\n" + "".join(f"{name}{row}\n" for row in rows)
    with pytest.raises(DataError, match="more than once"):
        multiples(content, start="1998")
    assert multiples(content, start="2024") == [1.1]


@pytest.mark.parametrize("overlap", ["", "A,{1},100,0,1\n"])
def test_a_split_in_a_later_file_reaches_the_earlier_one(multiples, overlap):
    head = "ticker,date,close,dividend,split\n"
    later = f"{head}{overlap}A,{{2}},100,0,1\nA,2024-01-05,48,2,2\n"
    assert multiples(head + "A,{},100,0,1\nA,{},100,0,1\n", later) == [1]


def test_a_later_files_dividend_reaches_a_file_that_has_none(multiples):
    head = "ticker,date,close,dividend\n"
    assert multiples(head + "A,{},100,0\n", head + "A,{1},100,0\nA,{2},96,4\n") == [1]
