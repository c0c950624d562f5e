"""Price files in the layouts and habits that people have."""

import gzip
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from portfolio.data.prices.files import read_quotes
from portfolio.errors import DataError, SettingError

DAYS = ["2024-03-12", "2024-03-13", "2024-03-14"]
PRICES = {"A": [1000, 1100.5, 1200], "B": [20, 19.25, 18]}
CLEAN = "Date,A,B\n2024-03-12,1000,20\n2024-03-13,1100.5,19.25\n2024-03-14,1200,18\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="A.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_quotes([path], **options)

    return read


def check(quotes, prices=PRICES, dates=DAYS):
    assert list(quotes.table) == list(prices)
    assert_array_equal(quotes.table.to_numpy().T, list(prices.values()))
    assert list(quotes.table.index) == [pd.Timestamp(date) for date in dates]
    assert quotes.kind == "prices"


def rows(header, pattern):
    """The three days under `header`, each spelled by `pattern`."""
    cells = zip(DAYS, PRICES["A"], PRICES["B"], strict=True)
    lines = [
        pattern.format(date=pd.Timestamp(day), d=day, a=a, b=b, n=n) for n, (day, a, b) in enumerate(cells)
    ]
    return "\n".join([header, *lines]) + "\n"


def test_a_clean_file_needs_no_note(read):
    check(quotes := read(CLEAN))
    assert quotes.notes == ()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace("Date", ""),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        gzip.compress(CLEAN.encode(), mtime=0),
        "Prices, daily, in USD\n2024-03-15\nAccount,12345\n\n" + CLEAN + "\nSource: a bank, 2 May\n",
        "sep=;\n" + CLEAN.replace(",", ";") + ";;\n",
        CLEAN + "Total,3300.5,57.25\n",
        CLEAN.replace("2024-03-13", "Date,A,B\n# a comment\n2024-03-13"),
        rows("Date,A,B\n,USD,EUR", "{d},{a},{b}"),
        rows("Date,A,B", '{d},"${a:,.2f} ",{b} €'),
        rows("Date;A;B", "{d};{a:_.2f};CHF {b}").replace("_", "'"),
        rows("Date;A;B", "{d};{a:_.2f};{b}").replace(".", ",").replace("_", "."),
        rows("Date;A;B", "{d};{a:_.2f};{b}").replace(".", ",").replace("_", "\u00a0"),
        rows(",Date,A,B", "{n},{d},{a},{b}"),
        rows("Date,A,B,Remarks", "{d},{a},{b},checked"),
        rows("Date,Note,A,B", "{d},checked,{a},{b}").replace("checked", "ok", 1),
        rows("A,B,When", "{a},{b},{d}"),
        rows("date,ticker,close", "{d},A,{a}\n{d},B,{b}"),
        rows("Volume,PRICE,Symbol,Date", "5,{a},A,{d}\n6,{b},B,{d}"),
        rows("Tag,Papier,Wert", "{d},A,{a}\n{d},B,{b}"),
        rows("Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,", "{d},{a},{b},5,6"),
        rows("Ticker,A,A,B,B\nPrice,Open,Close,Open,Close\nDate,,,,", "{d},5,{a},6,{b}"),
        rows(",A,,B,\nDate,Open,Close,Open,Close", "{d},5,{a},6,{b}"),
        rows("Date,A.Close,A.Adj Close,B.Close,B.Volume", "{d},5,{a},{b},6"),
        rows("Date,Close_A,Close_B", "{d},{a},{b}"),
    ],
)
def test_layouts_and_habits(read, content):
    check(read(content))


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%y",
            "%m/%d/%y",
            "%Y/%m/%d",
            "%Y%m%d",
            "%d-%b-%y",
            "%d %B %Y",
            "%d%b%Y",
        ),
        *('"%b %d, %Y"', '"%A, %B %d, %Y"', "%Y-%m-%d 00:00:00+09:00", "%Y-%m-%dT23:00:00-0500"),
        *("%Y-%m-%dT00:00:00.000Z", "%m/%d/%Y 4:00 PM EST"),
    ],
)
def test_date_spellings(read, spelling):
    check(read(rows("Date,A,B", "{date:" + spelling + "},{a},{b}")))


@pytest.mark.parametrize(
    ("first", "step"),
    [(1710201600, 86400), (1710201600_000, 86400_000), (1710201600 * 10**9, 864 * 10**11), (45363, 1)],
)
def test_dates_as_counts(read, first, step):
    check(read(rows("timestamp,A,B", "{{}},{a},{b}").format(*range(first, first + 3 * step, step))))


def test_two_digit_years_are_in_the_past(read):
    check(read("Date,A\n12/31/68,5\n12/31/99,6\n"), {"A": [5, 6]}, ["1968-12-31", "1999-12-31"])


def test_day_or_month_first_is_asked(read):
    content = "Date,A\n01/02/2024,5\n01/03/2024,6\n"
    with pytest.raises(DataError, match=r"A\.csv: Line 2.*01/02/2024.*--date-format"):
        read(content)
    check(read(content, date_format="%d/%m/%Y"), {"A": [5, 6]}, ["2024-02-01", "2024-03-01"])
    with pytest.raises(SettingError, match="--date-format"):
        read(content, date_format="%Q")


def test_decimal_or_thousands_mark_is_asked(read):
    content = "Date;A\n2024-03-12;1.234\n2024-03-13;1.300\n"
    with pytest.raises(DataError, match=r"1\.234.*--decimal"):
        read(content)
    check(read(content, decimal=","), {"A": [1234, 1300]}, DAYS[:2])


def test_intraday_rows_keep_their_times(read):
    times = ["2024-03-12 09:30", "2024-03-12 09:35"]
    check(read(f"Datetime,A\n{times[0]}:00-04:00,5\n{times[1]}:00-04:00,6\n"), {"A": [5, 6]}, times)
    stooq = "<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>\nX.US,5,20240312,093000,5\nX.US,5,20240312,093500,6\n"
    check(read(stooq), {"X.US": [5, 6]}, times)


def test_the_hour_that_repeats_in_autumn_stays_in_order(read):
    times = ["01:00-04:00", "01:30-04:00", "01:00-05:00", "01:30-05:00"]
    quotes = read("Date,A\n" + "".join(f"2024-11-03 {time},{5 + n}\n" for n, time in enumerate(times)))
    assert list(quotes.table["A"]) == [5, 6, 7, 8]


def test_bars_are_one_asset_at_its_adjusted_close(read):
    content = rows("Date,Open,High,Low,Close,Adj Close,Volume", "{d},1,2,3,{b},{a},9")
    check(quotes := read(content), {"A": PRICES["A"]})
    assert quotes.notes == ("The column 'Adj Close' was used.",)
    check(read(content, column="close"), {"A": PRICES["B"]})


def test_bars_in_an_unknown_language_need_a_column(read):
    content = "Pvm,Avaus,Ylin,Alin,Loppu,Vaihto\n" + "".join(
        f"{day},{10 + n},{11.5 + n},{9.5 + n},{11 + n},{900 + n}\n" for n, day in enumerate(DAYS)
    )
    with pytest.raises(DataError, match=r"--column.*Loppu"):
        read(content)
    check(read(content, column="Loppu"), {"A": [11, 12, 13]})


@pytest.mark.parametrize(
    "names", [("OPEN", "LOW"), ("NA", "0700"), ("7203", "6758"), ("DAY", "TIME"), ("T", "NAV")]
)
def test_tickers_that_look_like_something_else(read, names):
    expected = dict(zip(names, PRICES.values(), strict=True))
    check(read(rows("Date,{},{}".format(*names), "{d},{a},{b}")), expected)
    check(read(rows("date,ticker,close", f"{{d}},{names[0]},{{a}}\n{{d}},{names[1]},{{b}}")), expected)


def test_names_survive(read):
    assert list(read(CLEAN.replace("A,B", "'=1+1,Müller €").encode("cp1252")).table) == ["=1+1", "Müller €"]


def test_blanks_zeros_and_negative_prices_are_passed_on(read):
    quotes = read("Date,A,B,C,\n2024-03-12,100,0,,\n2024-03-13,.,-5,,\n2024-03-14,100,#N/A,,\n")
    check(quotes, {"A": [100, nan, 100], "B": [0, -5, nan], "C": [nan] * 3})


def test_floats_keep_every_digit(read):
    values = np.random.default_rng(0).uniform(5, 500, 200)
    assert_array_equal(read("A\n" + "\n".join(map(repr, values.tolist()))).table["A"], values)


@pytest.mark.parametrize("counter", ["", "period", "day", "Unnamed: 0"])
def test_a_counter_is_not_an_asset(read, counter):
    quotes = read(rows(f"{counter},A,B", "{n},{a},{b}"))
    assert not quotes.dated
    assert quotes.table.to_dict("list") == PRICES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (CLEAN + "\nVolumes\nDate,A,B\n2024-03-12,5,6\n2024-03-13,5,6\n", "another starts at line 7"),
        ("Date,A\n", "No rows of numbers"),
        (CLEAN.replace("1000", "oops"), "Line 2, A: 'oops'"),
        ("A,B\n100,oops\n100,5\n100,6\n", "Line 2, B: 'oops'"),
        ("A\n100\noops\n100\n101\n", "Line 3, A: 'oops'"),
        (CLEAN.replace("1000", "$1000").replace("1200", "€1200"), "Line 4.*one currency"),
        (CLEAN.replace("1200", "inf"), "Line 4, A: 'inf'"),
        (CLEAN.replace("1200", '"12,5"'), "Line 4, A: '12,5'.*decimal mark"),
        (CLEAN.replace("1200", "1,200"), "Line 4 has 4 cells"),
        (CLEAN.replace("1100.5", '"1100.5'), "quote"),
        (CLEAN.replace("19.25", '"19.25'), "Line 3|quote"),
        (CLEAN.replace("2024-03-12", "someday"), "Line 2, Date: 'someday'"),
        (CLEAN.replace("2024-03-13", ""), "Line 3, Date: ''"),
        (CLEAN.replace("03-13", "02-30"), "Line 3, Date: '2024-02-30'"),
        (CLEAN.replace("B", "A"), "More than one column is named A"),
        ("Date,A\n13/01/2024,5\n01/14/2024,6\n", "other order"),
        ("Date,A\n24/01/02,5\n24/01/03,6\n", "--date-format"),
        ("date,ticker,close\n2024-03-12,A,5\n2024-03-12,A,6\n", "'A' appears more than once on 2024-03-12"),
        ("Date,Open,High,Low\n2024-03-12,5,6,4\n", "--column"),
        ("Ticker,2024-03-12,2024-03-13\nA,5,6\n", "Transpose"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(DataError, match=rf"A\.csv: .*({message})"):
        read(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(DataError, match=r"absent\.csv: There is no such file"):
        read_quotes([tmp_path / "absent.csv"])


def test_xlsx(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this book"])
    sheet = book.create_sheet("Prices")
    for row in (
        ["Title"],
        [],
        ["Date", "A", 7203],
        [datetime(2024, 3, 12), 1.234, "20,5"],
        ["13.03.2024", 5, 21],
    ):
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    check(read_quotes([tmp_path / "book.xlsx"]), {"A": [1.234, 5], "7203": [20.5, 21]}, DAYS[:2])


def test_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "prices.zip", "w") as archive:
        archive.writestr("prices.csv", CLEAN)
    check(read_quotes([tmp_path / "prices.zip"]))


def test_parquet(tmp_path):
    wide = pd.DataFrame(PRICES, index=pd.DatetimeIndex(DAYS, tz="Asia/Tokyo"))
    long = wide.rename_axis("date").reset_index().melt("date", var_name="ticker", value_name="close")
    for frame in (wide, long, pd.concat({"Close": wide, "Open": wide * 2}, axis=1)):
        frame.to_parquet(tmp_path / "prices.parquet")
        check(read_quotes([tmp_path / "prices.parquet"]))


def write_all(folder, **contents):
    for name, content in contents.items():
        (folder / f"{name}.csv").write_text(content)
    return [folder]


def test_a_folder_is_joined_on_dates(tmp_path):
    (tmp_path / "README.txt").write_text("Prices")
    paths = write_all(
        tmp_path, A=rows("Date,Close", "{d},{a}"), B="Date,Close\n2024-03-14,18\n2024-03-13,19\n"
    )
    check(read_quotes(paths), {"A": PRICES["A"], "B": [nan, 19, 18]})


def test_an_asset_may_go_on_in_another_file(tmp_path):
    paths = write_all(
        tmp_path, old="Date,A\n2024-03-12,5\n2024-03-13,6\n", new="Date,A\n2024-03-13,6\n2024-03-14,7\n"
    )
    check(read_quotes(paths), {"A": [5, 6, 7]})


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("Date,C\n2024-01-31,5\n2024-02-29,6\n2024-03-28,7\n", "is daily and .* is monthly"),
        ("C\n5\n6\n7\n", "has no dates"),
        ("Date,C\n2024-03-12,1%\n2024-03-13,2%\n", "one kind"),
        ("Date,A\n2024-03-12,5\n2024-03-13,6\n", "each hold an asset named A"),
    ],
)
def test_files_that_cannot_be_joined(tmp_path, other, message):
    with pytest.raises(DataError, match=message):
        read_quotes(write_all(tmp_path, a=CLEAN, b=other))


def test_returns_become_ratios_and_keep_their_opening_date(read):
    content = "Date,A\n2024-03-11,\n2024-03-12,0\n2024-03-13,1.5\n2024-03-14,0.1\n"
    assert_allclose(read(content, kind="returns").table["A"], [nan, 1, 2.5, 1.1])
    assert_allclose(read(content, kind="percent").table["A"], [nan, 1, 1.015, 1.001])
    with pytest.raises(DataError, match=r"A has -2 on 2024-03-14.*--kind"):
        read(content.replace("0.1", "-2"), kind="returns")


def test_percent_returns_in_the_first_of_several_tables(read):
    quotes = read("Returns\n,X,Y\n202401, 10.00,-99.99\n202402,-20.00,5.00\n\nAnnual\n,X,Y\n2024,1,2\n")
    assert_allclose(quotes.table, [[1.1, nan], [0.8, 1.05]])


MOVES = np.random.default_rng(1).normal(0, 0.01, (250, 2))


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (1 + MOVES, "ratios", 1 + MOVES),
        (MOVES, "ratios", 1 + MOVES),
        (100 * MOVES, "ratios", 1 + MOVES),
        (np.cumprod(1 + MOVES / 2, axis=0), "prices", np.cumprod(1 + MOVES / 2, axis=0)),
    ],
)
def test_a_kind_that_is_unmistakable_is_noted(read, values, kind, expected):
    quotes = read(pd.DataFrame(values).to_csv())
    assert quotes.kind == kind
    assert_allclose(quotes.table, expected)
    assert "were read as" in quotes.notes[-1]


@pytest.mark.parametrize(
    "content",
    [
        "A,B\n2,0.5\n0.5,2\n",
        "A,B\n" + "2,0.5\n0.5,2\n" * 9,
        "A\n0\n1.5\n0.1\n",
        "A\n1.01\n0.99\n1.02\n",
        "A\n0.01\n-0.02\n0.03\n",
        pd.DataFrame(1 + MOVES / 100).to_csv(),
    ],
)
def test_a_doubtful_kind_is_asked(read, content):
    with pytest.raises(DataError, match="--kind"):
        read(content)


def test_intraday_files_in_different_zones_are_not_joined(tmp_path):
    bars = "Date,{0}\n2024-03-12 14:30{1},5\n2024-03-12 14:35{1},6\n"
    with pytest.raises(DataError, match="different zones"):
        read_quotes(write_all(tmp_path, a=bars.format("A", "Z"), b=bars.format("B", "-04:00")))


def test_an_asset_that_climbs_like_a_counter_is_kept(read):
    check(read(rows("Date,T,B", "{d},{n},{b}")), {"T": [0, 1, 2], "B": PRICES["B"]})
