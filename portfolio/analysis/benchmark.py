"""What results are measured against: a strategy on the run's terms, or prices that nobody trades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis import metrics
from portfolio.analysis.result import Result, run
from portfolio.arrays import Floats
from portfolio.data.quotes import label
from portfolio.engine.simulator import traded_market
from portfolio.errors import DataError, SettingError, listing, suggestion
from portfolio.ledger.ledger import Book, log_wealth
from portfolio.ledger.schedule import first_close
from portfolio.loading import load_market
from portfolio.market.aligning import latest_rows
from portfolio.market.listings import UNLISTED
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Data, Trading
from portfolio.settings.values import Reference
from portfolio.strategies import CRP, REGISTRY, Strategy, specs

LONGEST_HOLIDAY = pd.Timedelta(days=14)
LONG_WEEKEND = pd.Timedelta(days=4)


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark:
    name: str
    market: Market  # the run's, from its first trade
    growth: Floats  # in each of those periods
    trading: Trading
    result: Result | None = None  # if it is a strategy
    source: Market | None = None  # if it is prices from outside the run's data
    asset: str | None = None  # if it is one of the run's assets

    def __repr__(self) -> str:
        return f"<Benchmark: {self.name}>"

    @property
    def kind(self) -> str:
        return "prices" if self.result is None else "strategy"

    @property
    def log_wealth(self) -> pd.Series:
        return pd.Series(log_wealth(self.growth), index=self.market.index, name=self.name, copy=False)

    def growth_with(self, **terms: Any) -> Floats:
        """On other trading terms, which do nothing to prices."""
        return self.growth if self.result is None else self.result.book_with(**terms).growth

    def among(self, results: Sequence[Result]) -> Benchmark:
        """The same benchmark: as the result that it repeats, or else under a name that none of them has."""
        own = self.result
        for result in results:
            if own and _same_run(own, result):
                return replace(self, name=result.name, result=result)
        if all(result.name != self.name for result in results):
            return self
        name = f"{self.name} (benchmark)"
        return replace(self, name=name, result=own and replace(own, name=name)).among(results)

    def summary(self) -> dict[str, Any]:
        nothing = np.zeros(len(self.growth))
        book = Book(self.growth, nothing, nothing, nothing[:0]) if self.result is None else self.result.book
        risk_free = self.market.interest(self.trading.risk_free_rate)
        return {"name": self.name, "kind": self.kind, **metrics.performance(book, self.market, risk_free)}


def make_benchmark(reference: Reference | None, market: Market, trading: Trading) -> Benchmark:
    """By default `crp`."""
    found = CRP() if reference is None else _identify(reference, market, trading)
    if isinstance(found, Benchmark):
        return found
    result = run(market, found, trading)
    return Benchmark(result.name, result.market, result.book.growth, result.trading, result)


def _same_run(one: Result, other: Result) -> bool:
    same_rule = str(one.given_strategy) == str(other.given_strategy) and one.trading == other.trading
    return same_rule and np.array_equal(one.book.growth, other.book.growth)


def _identify(reference: Reference, market: Market, trading: Trading) -> Strategy | Benchmark:
    """An asset as it is spelled comes first: UP and BAH are tickers too."""
    given, traded = reference.given, traded_market(market, trading)
    traded = traded.since(first_close(traded, trading.trade_from))
    if isinstance(given, Market):
        return _outside(given, traded, trading)
    if not isinstance(given, str) or (given not in market.assets and specs.names_a_rule(given)):
        with reference.at_home():
            return specs.as_strategy(given)
    alike = [asset for asset in market.assets if asset.casefold() == given.casefold()]
    if given in alike or len(alike) == 1:
        return _asset(given if given in alike else alike[0], market, traded, trading)
    try:
        source = load_market(_outside_data(reference, traded))
    except DataError as error:
        message = f"The benchmark cannot be used. {error.message.with_flags()}"
        if "--" in message and "--allow-jumps" not in message:
            message += " Options for reading apply to the data alone, so mend the benchmark's file itself."
        raise DataError(message) from None
    return _outside(source, traded, trading)


def _outside_data(reference: Reference, traded: Market) -> Data:
    origin = traded.origin
    span = (
        {"start": label(traded.index[0] - LONGEST_HOLIDAY), "end": traded.label(-1)} if traded.dated else {}
    )
    if reference.path.is_file():
        return Data(source=(reference.path,)).override(allow_jumps=origin.allow_jumps, **span)
    if origin.download is None or origin.download.tickers is None:
        hint = suggestion(reference.given, [*traded.assets, *REGISTRY])
        raise SettingError(t"{Flag('--benchmark', reference.given)} is no file, asset or strategy. {hint}")
    # Beside the run's first ticker, so that it comes in the same currency.
    tickers = [origin.download.tickers[0], reference.given]
    return replace(origin.download, tickers=tickers, assets=[reference.given], resample=None).override(**span)


def _asset(name: str, market: Market, traded: Market, trading: Trading) -> Benchmark:
    column, periods = market.assets.index(name), traded.periods
    absent = market.status[-periods - 1 :, column] == UNLISTED
    if absent.any():
        listed = traded.index[~absent]
        span = f"--start {label(listed[0])} --end {label(listed[-1])}, or " if len(listed) > 1 else ""
        raise DataError(
            f"The benchmark {name} is not listed on {traded.label(int(absent.argmax()))}. "
            f"Use {span if traded.dated else ''}another benchmark."
        )
    return Benchmark(name, traded, np.array(market.table[-periods:, column]), trading, asset=name)


def _outside(source: Market, traded: Market, trading: Trading) -> Benchmark:
    if len(source.assets) > 1:
        raise DataError(
            f"A benchmark is one series, and {source.origin.name} has {listing(source.assets)}. "
            "Keep one of its columns."
        )
    name = source.assets[0]
    if source.dated and traded.dated:
        rows = _covering_rows(name, source, traded.index)
    elif not (source.dated or traded.dated) and source.periods == (traded.whole or traded).periods:
        rows = np.arange(source.periods - traded.periods, source.periods + 1)
    else:
        raise DataError(
            f"The benchmark {name} cannot be lined up with the data. "
            "Give both dates, or give neither dates and both the same number of rows."
        )
    prices = source.prices[rows, 0]
    if not prices.all():
        raise DataError(t"The benchmark {name} falls to zero. Use another, or an earlier {Flag('--end')}.")
    return Benchmark(name, traded, prices[1:] / prices[:-1], trading, source=source)


def _covering_rows(name: str, source: Market, closes: pd.DatetimeIndex) -> Any:
    """The row of the benchmark that is the latest at each close."""
    rows, dates = latest_rows(source.index, closes), source.index
    last = source.origin.quotes.table[name].dropna().index.max()
    if rows[0] < 0 or last < closes[-1] - LONG_WEEKEND:
        cut = f"--start {label(dates[0])}" if rows[0] < 0 else f"--end {label(last)}"
        raise DataError(
            t"The benchmark {name} does not cover the run, {label(closes[0])} to {label(closes[-1])}. Give "
            t"it the missing prices, or use {cut}."
        )
    if (stale := closes - dates[rows] > LONGEST_HOLIDAY).any():
        close = int(stale.argmax())
        raise DataError(
            f"The benchmark {name} has no price after {label(dates[rows[close]])} and by "
            f"{label(closes[close])}, too long for a holiday. Give it prices on the run's dates."
        )
    if np.count_nonzero(np.diff(rows)) < (len(closes) - 1) // 2:
        raise DataError(
            t"The benchmark {name} has no new price at most of the run's closes. Give it prices as often as "
            t"the data has them, or {Flag('--resample')} the data."
        )
    return rows
