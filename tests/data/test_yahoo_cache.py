"""When the cache is used, replaced and passed over."""

import gzip
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import portfolio
from portfolio.data.prices.yahoo import cache, fetch_quotes
from portfolio.data.yahoo import OutageError
from portfolio.errors import DataError
from tests.fake_yahoo import SERVER_ERROR


@pytest.fixture
def revised(yahoo):
    """The cache holds 1, 2, fetched before Wednesday's open; Yahoo has since rescaled and extended them."""
    yahoo.now = pd.Timestamp("2020-03-04 12:00", tz="UTC")
    yahoo.add("AAA", [1, 2], start="2020-03-02")
    fetch_quotes(["AAA"])
    yahoo.now += pd.Timedelta(days=1)
    yahoo.add("AAA", [0.5, 1, 1.5], start="2020-03-02")
    yahoo.asked.clear()
    return yahoo


def closes(**options):
    return fetch_quotes(["AAA"], **options).table["AAA"].tolist()


def test_a_fresh_copy_gives_the_same_table_and_says_when_it_was_fetched(yahoo):
    yahoo.now = pd.Timestamp("2021-01-04 12:00", tz="UTC")
    yahoo.add("^GSPC")
    first = fetch_quotes(["^GSPC"])
    yahoo.asked.clear()
    second = fetch_quotes(["^GSPC"])
    pd.testing.assert_frame_equal(first.table, second.table, check_exact=True, check_freq=False)
    assert not yahoo.asked
    assert "^GSPC came from the cache, fetched 2021-01-04 12:00 UTC" in second.notes[1]


def test_a_stale_copy_is_replaced_whole(revised):
    assert closes() == closes(offline=True) == [0.5, 1, 1.5]


def test_a_copy_goes_stale_at_the_close(yahoo):
    for time, expected in [("20:50", [1, 2]), ("21:40", [1, 2, 3])]:
        yahoo.now = pd.Timestamp(f"2020-03-04 {time}", tz="UTC")
        yahoo.add("AAA", [1, 2, 3], start="2020-03-02")
        assert closes() == expected


def test_an_old_copy_serves_only_an_end_that_it_reaches(revised):
    assert closes(end=pd.Timestamp("2020-03-03")) == [1, 2]
    assert closes(end=pd.Timestamp("2020-03-04")) == [0.5, 1, 1.5]


def test_an_end_given_as_a_date_is_reached_by_that_days_close(revised):
    assert portfolio.load(tickers=["AAA"], end="2020-03-03").periods == 1
    assert not revised.asked


@pytest.mark.parametrize("options", [{"offline": True}, {"end": pd.Timestamp("2020-03-05")}])
def test_a_copy_in_format_1_opens_whole(yahoo, options):
    shutil.copytree(Path(__file__).with_name("yahoo_format_1"), cache.folder())
    quotes = fetch_quotes(["OLD"], **options)
    dates = pd.date_range("2020-03-02", "2020-03-05")
    assert quotes.table["OLD"].to_dict() == dict(zip(dates, [10, 10.5, 10.25, 11], strict=True))
    assert (quotes.currencies, quotes.traded, yahoo.asked) == ({"OLD": "USD"}, None, [])
    assert "adjustment is not checked" in quotes.notes[1]


def test_refresh_passes_over_a_copy_that_would_do(revised):
    assert closes(end=pd.Timestamp("2020-03-03"), refresh=True) == [0.5, 1, 1.5]


def test_offline_uses_any_copy_and_never_asks(revised):
    assert closes(offline=True) == [1, 2]
    with pytest.raises(DataError, match=r"BBB has no usable copy.*without --offline"):
        fetch_quotes(["AAA", "BBB"], offline=True)
    assert not revised.asked


def test_copies_of_different_ages_end_together(revised):
    revised.add("BBB", [4, 5, 6], start="2020-03-02")
    fetch_quotes(["BBB"])
    assert fetch_quotes(["AAA", "BBB"], offline=True).table.to_numpy().tolist() == [[1, 4], [2, 5]]


def test_an_outage_offers_the_stale_copy_and_keeps_it(revised):
    revised.failure = SERVER_ERROR
    with pytest.raises(OutageError, match="--offline uses the copy of AAA fetched 2020-03-04 12:00 UTC"):
        closes()
    assert closes(offline=True) == [1, 2]


def edited(old, new):
    return lambda content: gzip.compress(gzip.decompress(content).replace(old, new))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-20],
        lambda content: content[:40] + bytes([content[40] ^ 1]) + content[41:],
        lambda content: gzip.compress(b"[]"),
        edited(b'"format": 3', b'"format": 4'),
        edited(b"AAA", b"BBB"),
        edited(b"[1.0, 2.0]", b"[1.0]"),
    ],
)
def test_a_damaged_copy_is_downloaded_again(revised, damage):
    path = cache.path_of("AAA")
    path.write_bytes(damage(path.read_bytes()))
    assert closes(end=pd.Timestamp("2020-03-03")) == closes(offline=True) == [0.5, 1, 1.5]


def test_an_unwritable_cache_is_only_a_note(yahoo):
    cache.folder().write_text("a file where the folder should be")
    yahoo.add("AAA", [1, 2])
    quotes = fetch_quotes(["AAA"])
    assert quotes.table["AAA"].tolist() == [1, 2]
    assert "could not be cached" in quotes.notes[-1]


def test_any_text_gets_a_safe_file_name_of_its_own():
    symbols = ["^GSPC", "_GSPC", "../x", "..\\x", "CON", "NUL.DE", "C:x", "a*?", "A*?", "é\udcff", "X" * 999]
    paths = [cache.path_of(symbol) for symbol in symbols]
    assert {path.parent for path in paths} == {cache.folder()}
    assert len({path.name.lower() for path in paths}) == len(symbols)
    assert all(re.fullmatch(r"\w{1,32}-\w{16}\.json\.gz", path.name, re.ASCII) for path in paths)
