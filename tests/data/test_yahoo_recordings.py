"""Real chart responses, from the yahoo/ folder under PORTFOLIO_REFERENCE_DIR."""

import os
from pathlib import Path

import pandas as pd
import pytest

from portfolio.data.prices.yahoo import fetch_quotes
from portfolio.errors import DataError

REFERENCE = os.environ.get("PORTFOLIO_REFERENCE_DIR", "")
pytestmark = pytest.mark.skipif(not REFERENCE, reason="PORTFOLIO_REFERENCE_DIR is not set")


def load(yahoo, name, **options):
    symbol = yahoo.add_recording(Path(REFERENCE, "yahoo", f"{name}.json"))
    quotes = fetch_quotes([symbol], **options)
    assert not quotes.mismatches
    return quotes.table[symbol]


@pytest.mark.parametrize(
    ("name", "count", "first", "last", "last_close"),
    [
        ("AAPL", 127, "2025-04-30", "2025-10-29", 269.70),
        ("BTC-USD", 3, "2020-01-01", "2020-01-03", 7344.884),
        ("GS2C.DE", 5, "2025-10-23", "2025-10-29", 19.948),
        ("MSFT", 127, "2025-04-30", "2025-10-29", 541.55),
        ("MSFT_2025-08-15_closed", 125, "2025-02-18", "2025-08-15", 520.17),
        ("MSFT_2025-08-15_midsession", 124, "2025-02-18", "2025-08-14", 522.48),
        ("MSFT_2025-08-25_after_dividend", 125, "2025-02-26", "2025-08-25", 504.26),
        ("NVDA_split", 252, "2021-02-01", "2022-01-28", 22.80208),
        ("OCDO.L", 1, "2020-01-02", "2020-01-02", 1259.5),
        ("WSU.DE", 3, "2023-08-04", "2023-08-08", 31.44844),
    ],
)
def test_each_recording_gives_its_adjusted_closes(yahoo, name, count, first, last, last_close):
    closes = load(yahoo, name)
    assert (len(closes), *closes.index[[0, -1]]) == (count, pd.Timestamp(first), pd.Timestamp(last))
    assert closes.iloc[-1] == pytest.approx(last_close, rel=1e-6)


def test_quarterly_bars_are_refused(yahoo):
    with pytest.raises(DataError, match="3mo bars for VFINX"):
        load(yahoo, "VFINX_3mo")


def test_a_split_is_no_loss(yahoo):
    closes = load(yahoo, "NVDA_split")
    assert closes["2021-07-20"] / closes["2021-07-19"] == pytest.approx(0.991, abs=0.001)


def test_a_split_is_undone_in_the_traded_closes(yahoo):
    symbol = yahoo.add_recording(Path(REFERENCE, "yahoo", "NVDA_split.json"))
    traded = fetch_quotes([symbol]).traded[symbol]
    # The recording allows for the 10-for-1 split of 2024 too, but ends before it is listed.
    assert (10 * traded["2021-07-19":"2021-07-20"]).tolist() == pytest.approx([751.19, 186.12], abs=0.01)


def test_pence_become_pounds(yahoo):
    assert load(yahoo, "OCDO.L", currency="GBP").tolist() == [12.595]


def test_a_dividend_rescales_the_whole_cached_series(yahoo):
    yahoo.now = pd.Timestamp("2025-08-15 22:00", tz="UTC")
    before = load(yahoo, "MSFT_2025-08-15_closed")
    yahoo.now = pd.Timestamp("2025-08-26 08:00", tz="UTC")
    after = load(yahoo, "MSFT_2025-08-25_after_dividend")
    assert (after / before).dropna().tolist() == pytest.approx([0.998359] * 119, abs=1e-6)
