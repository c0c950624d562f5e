"""Real exports, which are not part of the project. PORTFOLIO_REFERENCE_DIR says where they are."""

import json
import os
from pathlib import Path

import pytest

import portfolio
from portfolio.data.prices.files import read_quotes
from portfolio.errors import DataError
from tests.markets import final

ROOT = os.environ.get("PORTFOLIO_REFERENCE_DIR")
FILES = sorted(Path(ROOT, "price-files").glob("*.csv")) if ROOT else []

pytestmark = pytest.mark.skipif(not ROOT, reason="PORTFOLIO_REFERENCE_DIR is not set")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_each_asset_has_its_known_multiple(path):
    expected = json.loads((path.parent / "expected.json").read_text(encoding="utf-8"))[path.name]
    quotes = read_quotes([path])
    table = quotes.table
    multiples = table.prod() if quotes.kind == "ratios" else table.ffill().iloc[-1] / table.bfill().iloc[0]
    if path.name in ("unit-flips.csv", "made-quoted-newest-first.csv"):  # nothing in these names the asset
        expected = {path.stem: next(iter(expected.values()))}
    assert multiples.to_dict() == pytest.approx(expected, rel=1e-9)
    if path.name == "unit-flips.csv":
        with pytest.raises(DataError, match=r"unit-flips .*2022-05-06.*2022-05-09.*--allow-jumps"):
            portfolio.load(path)
    else:
        assert not any("looks like" in note for note in portfolio.load(path).notes)


def test_crypto_beside_stocks_starts_when_all_are_quoted():
    path = Path(ROOT, "price-files", "crypto-and-stocks.csv")
    assert final(portfolio.load(path), "bah") == pytest.approx(18.3, abs=0.05)
    assert not any("delisted" in note for note in portfolio.load(path, end="2025-06-01").notes)


def test_data_show_gives_every_multiple(cli_json):
    folder = Path(ROOT, "price-files")
    for name, multiples in json.loads((folder / "expected.json").read_bytes()).items():
        shown = cli_json("data", "show", "-d", folder / name, *["--allow-jumps"] * (name == "unit-flips.csv"))
        assert sorted(asset["multiple"] for asset in shown["assets"]) == pytest.approx(
            sorted(multiples.values())
        )
