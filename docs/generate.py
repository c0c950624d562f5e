"""`make docs`: rewrites the parts of the manual that come from the code, and the example data."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import portfolio
from portfolio.market.generators import Generator
from portfolio.report.catalogue import describe_strategy, spell_default
from portfolio.report.formats import decimal
from portfolio.settings import Paths
from portfolio.settings.data import CLASSICS
from portfolio.strategies import CLASSES

DOCS = Path(__file__).parent
GUARANTEED = (
    *("adahedge", "ons", "ons:horizon={T}", "ogd", "eg", "eg:eta=1", "omd", "omd:regularizer=l2", "ftrl"),
    *("soft-bayes", "lb-omd:horizon={T}", "bah", "mix", "hedge", "up", "switching:gamma=0.001", "by-state"),
)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def fill_in(page: str, parts: Mapping[str, str]) -> None:
    """Replace what stands between <!-- name --> and <!-- end --> in a page."""
    text = (DOCS / page).read_text(encoding="utf-8")
    for name, part in parts.items():
        text = re.sub(
            rf"(<!-- {name} -->\n).*?(<!-- end -->)",
            lambda found, part=part: f"{found[1]}{part}\n{found[2]}",
            text,
            flags=re.DOTALL,
        )
    (DOCS / page).write_text(text, encoding="utf-8")


def bounds_table() -> str:
    """Regret, then the bound on it, for every strategy that has one."""
    markets = [portfolio.load(name) for name in CLASSICS]
    rows = []
    for spec in GUARANTEED:
        cells, on = [], "regret"
        for market in markets:
            signals = market_direction(market) if spec == "by-state" else None
            dated = with_dates(market) if spec == "by-state" else market
            found = portfolio.backtest(
                dated, spec.format(T=market.periods), switches=5, signals=signals
            ).summary()
            on = found["bounds"][0]["on"]
            bound = np.fmin.reduce([each["value"] for each in found["bounds"]])
            cells.append(f"{decimal(found.get(on, found['regret']), 2)} / {decimal(bound, 2)}")
        rows.append([f"`{spec.format(T='T')}`", f"`{on}`", *cells])
    return table(["strategy", "bound on", *CLASSICS], rows)


def with_dates(market: portfolio.Market) -> portfolio.Market:
    """Signals are matched by date, so the closes are numbered as days."""
    closes = np.vstack([np.ones(len(market.assets)), market.table.cumprod(axis=0)])
    days = pd.date_range("2000-01-01", periods=len(closes))
    return portfolio.Market.from_prices(pd.DataFrame(closes, days, market.assets), allow_jumps=True)


def market_direction(market: portfolio.Market) -> pd.DataFrame:
    """At each close, whether equal weights have just gained."""
    rose = np.append(False, market.table.mean(axis=1) > 1)
    return pd.DataFrame({"rose": rose.astype(float)}, with_dates(market).index)


def strategy_table() -> str:
    rows = []
    for entry in map(describe_strategy, CLASSES):
        params = ", ".join(
            f"`{param['name']}`" if param["default"] is None else f"`{param['name']}={spell_default(param)}`"
            for param in entry["params"]
        )
        rows.append(
            [
                f"`{entry['name']}`",
                f"`{entry['class']}`",
                entry["title"],
                params,
                entry["paper"] or "",
            ]
        )
    return table(["name", "class", "strategy", "parameters", "paper"], rows)


def write_examples() -> None:
    data = DOCS.parent / "data"
    alternating = pd.DataFrame(
        Generator("alternating", Paths(100)).ratios(np.random.default_rng()), columns=["A", "B"]
    )
    alternating.to_csv(data / "alternating.csv", index=False, lineterminator="\n")
    ratios = Generator("regimes", Paths(1304, n_assets=4, volatility=0.012)).ratios(np.random.default_rng(3))
    dates = pd.bdate_range("2020-01-02", periods=len(ratios), name="date")
    prices = pd.DataFrame(
        ratios.cumprod(axis=0) * [120, 45, 80, 25], dates, ["ALDER", "BIRCH", "CEDAR", "ELM"]
    )
    prices.to_csv(data / "daily.csv", float_format="%.2f", lineterminator="\n")
    fear = prices.pct_change().rolling(10).std().mean(axis=1).dropna().iloc[::5] * 2000
    fear.to_frame("fear").to_csv(data / "signals.csv", float_format="%.1f", lineterminator="\n")


def write_mandate_example() -> None:
    """Twelve stocks in three sectors, of which two join an index, one leaves, and one leaves and returns."""
    data = DOCS.parent / "data"
    sectors = {
        "Tech": ["ASH", "ASPEN", "BEECH", "FIR"],
        "Energy": ["HAZEL", "HOLLY", "LARCH", "MAPLE"],
        "Health": ["OAK", "PINE", "ROWAN", "YEW"],
    }
    groups = pd.DataFrame(
        [(asset, sector) for sector, assets in sectors.items() for asset in assets],
        columns=["asset", "group"],
    )
    ratios = Generator("regimes", Paths(782, n_assets=12, volatility=0.012)).ratios(np.random.default_rng(5))
    dates = pd.bdate_range("2022-01-03", periods=len(ratios), name="date")
    prices = pd.DataFrame(ratios.cumprod(axis=0) * np.linspace(30, 140, 12), dates, list(groups["asset"]))
    changes = [
        ("FIR", "2022-07-01", ""),
        ("HOLLY", "", "2022-06-30"),
        ("HOLLY", "2024-01-02", ""),
        ("MAPLE", "2023-04-03", ""),
        ("YEW", "", "2023-03-31"),
    ]
    changing = {asset for asset, _, _ in changes}
    spells = sorted(changes + [(asset, "", "") for asset in prices if asset not in changing])
    members = pd.DataFrame(spells, columns=["asset", "start", "end"])
    prices.to_csv(data / "stocks.csv", float_format="%.2f", lineterminator="\n")
    groups.to_csv(data / "sectors.csv", index=False, lineterminator="\n")
    members.to_csv(data / "members.csv", index=False, lineterminator="\n")


def draw_figures() -> None:
    growth = ["ons:gamma=0.25", "ogd:spread=4", "best-so-far"]
    results = {
        "regret.png": portfolio.compare("sample", ["ons"]),
        "growth.png": portfolio.simulate("alternating", growth, periods=100_000),
    }
    for name, result in results.items():
        with tempfile.TemporaryDirectory() as folder:
            figure = result.save(Path(folder, "run")) / "regret.png"
            (DOCS / "reference" / name).write_bytes(figure.read_bytes())


def photograph_report() -> None:
    """The report's first screen. It needs `chromium` on the path."""
    with tempfile.TemporaryDirectory() as folder:
        saved = portfolio.compare("sample", ["ons", "olmar"], cost="10bp").save(Path(folder, "run"))
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
        flags += ["--disable-background-networking", "--disable-component-update", "--hide-scrollbars"]
        flags += [f"--user-data-dir={folder}/profile", "--window-size=1200,1040"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium will not start as root without it
        page = (saved / "report.html").as_uri()
        subprocess.run(["chromium", *flags, f"--screenshot={DOCS / 'report.png'}", page], check=True)


if __name__ == "__main__":
    fill_in("reference/strategies.md", {"strategies": strategy_table()})
    fill_in("reference/theory.md", {"bounds": bounds_table()})
    write_examples()
    write_mandate_example()
    draw_figures()
    photograph_report()
