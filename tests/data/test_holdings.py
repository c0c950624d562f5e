"""The holdings file, and small text files in general."""

import pytest

from portfolio import limits
from portfolio.data.files import read_holdings
from portfolio.data.text import read_text
from portfolio.errors import DataError, LimitError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "held.csv"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("asset,shares\nNA,10\n0700,2.5\n7203,0\n'=1+1,1\n", {"NA": 10, "0700": 2.5, "7203": 0, "=1+1": 1}),
        ("My account\n\nQuantity;Symbol;Note\n1.200,5; A ;old\n\n", {"A": 1200.5}),
        ("asset,shares\nA,1\nB,2\nTotal,3\n", {"A": 1, "B": 2}),
        ("asset,shares\n", {}),
        ("asset,shares", {}),
    ],
)
def test_holdings(path, content, expected):
    path.write_text(content)
    assert read_holdings(path) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("asset,shares\nA,-1\n", "Line 2.*shares of A"),
        ("asset,shares\nA,\n", "Line 2.*shares of A"),
        ("asset,shares\nA,\nB,1\n", "Line 2.*shares of A"),
        ("asset,shares\nA,1\nB,\n", "Line 3.*shares of B"),
        ("asset,shares\nA,1\n\nB\n", "Line 4.*shares of B"),
        ("asset,shares\nA,1\nB,ten\n", "Line 3.*'ten'"),
        ("asset,shares\nA,50%\n", "shares of A"),
        ("asset,shares\n,1\n", "not an asset's name"),
        ("asset,shares\nA,1\nA,2\n", "'A' is listed twice"),
        ("asset;shares\nA;1.200\n", "--decimal"),
        ("A,1\n", "asset,shares"),
    ],
)
def test_refusals(path, content, message):
    path.write_text(content)
    with pytest.raises(DataError, match=rf"held\.csv: .*{message}"):
        read_holdings(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "x,€\n", "a,Übergröße\n", "1,2\n" * 2000 + "£"])
def test_text_in_any_usual_encoding(path, text, encoding):
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


def test_text_that_cannot_be_read(path):
    with pytest.raises(DataError, match="no such file"):
        read_text(path)
    with pytest.raises(DataError, match="is a folder"):
        read_text(path.parent)
    path.write_bytes(b" " * (limits.SMALL_FILE_BYTES + 1))
    with pytest.raises(LimitError, match=r"held\.csv"):
        read_text(path)
