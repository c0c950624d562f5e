"""Oversized and arbitrary input gives a result or a clean error."""

import gzip
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portfolio import limits
from portfolio.data.holdings import read_holdings
from portfolio.data.prices.files import read_quotes
from portfolio.errors import LimitError, PortfolioError


def test_packed_files_are_measured_first(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b"1,2\n" * 100_000))
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", " " * 200_000)
    pd.DataFrame({"A": ["x" * 1000] * 1000}).to_parquet(tmp_path / "big.parquet")
    for path in tmp_path.iterdir():
        with pytest.raises(LimitError, match="unpacked"):
            read_quotes([path])


def test_a_long_file_is_measured_before_it_is_spread_out(tmp_path):
    dates = pd.date_range("1980-01-01", periods=11_000)
    pd.DataFrame({"date": dates, "ticker": range(11_000), "close": 5}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(LimitError, match="cells"):
        read_quotes([tmp_path / "a.csv"])


HEADINGS = ["Date", "time", "ticker", "Close", "Open", "A", "B", "", "period", "return", "asset", "shares"]
CELLS = [
    *("2024-01-02", "2024-01-03 09:30+01:00", "13/01/2024", "1/2/24", "Jan 2024", "20240102", "9999-99-99"),
    *("1700000000", "9" * 19, "0", "1", "2", "-1", "1.5", "1,234", "5%", "$3", "1e308", "1e-320", "inf"),
    *("09:30", "NA", "", '"', "Total", "\u0663", *HEADINGS),
]
ROWS = st.lists(st.lists(st.sampled_from(CELLS) | st.text(max_size=3), max_size=4), max_size=5)
COLUMNS = st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=2), min_size=1, max_size=4)
TABLES = st.builds(
    lambda header, rows, delimiter: "\n".join(map(delimiter.join, [header, *rows])).encode(errors="replace"),
    st.lists(st.sampled_from(HEADINGS), min_size=1, max_size=4),
    ROWS | COLUMNS.map(lambda columns: [[cells[row % len(cells)] for cells in columns] for row in range(3)]),
    st.sampled_from(",;\t"),
)
BYTES = st.builds(
    bytes.__add__, st.sampled_from([b"", b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xff\xfe"]), st.binary()
)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(content=TABLES | BYTES, kind=st.sampled_from([None, "prices", "percent"]))
def test_any_file_gives_a_result_or_a_clean_error(tmp_path_factory, content, kind):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content)
    with suppress(PortfolioError):
        assert not np.isinf(read_quotes([path], kind=kind).table.to_numpy()).any()
    with suppress(PortfolioError):
        assert all(shares >= 0 for shares in read_holdings(path).shares.values())
