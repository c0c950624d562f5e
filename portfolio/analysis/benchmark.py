"""What results are measured against: a strategy on the run's terms, or prices that nobody trades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis import metrics
from portfolio.analysis.copies import by_close
from portfolio.analysis.track_record import TrackRecord
from portfolio.arrays import Flags, Floats, frozen
from portfolio.data.errors import ReadingOptionError, RepeatedDateError
from portfolio.data.prices.frames import indexed_by_date
from portfolio.data.quotes import label
from portfolio.engine.run import Run, run
from portfolio.engine.starting import traded_market
from portfolio.errors import DataError, SettingError, suggestion
from portfolio.ledger import log_wealth
from portfolio.ledger.schedule import first_close
from portfolio.loading import load_market
from portfolio.market.benchmark import align, span_to_load
from portfolio.market.listings import QUOTED, UNLISTED
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Data, Trading
from portfolio.settings.values import Reference
from portfolio.strategies import CRP, REGISTRY, Strategy, specs


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark:
    name: str
    market: Market  # the run's, from its first trade
    growth: Floats  # in each of those periods
    trading: Trading
    run: Run | None = None  # if it is a strategy
    source: Market | None = None  # if it is prices from outside the run's data
    asset: str | None = None  # if it is one of the run's assets
    priced: Flags | None = None  # if it is prices, the closes at which it has one of its own

    @classmethod
    def of(cls, finished: Run) -> Benchmark:
        return cls(finished.name, finished.market, frozen(finished.book.growth), finished.trading, finished)

    def __repr__(self) -> str:
        return f"<Benchmark: {self.name}>"

    @property
    def kind(self) -> str:
        return "prices" if self.run is None else "strategy"

    @property
    def log_wealth(self) -> pd.Series:
        return by_close(log_wealth(self.growth), self.market, self.name)

    @cached_property
    def record(self) -> TrackRecord:
        if self.run is None:
            return TrackRecord.of_prices(self.growth, self.market, self.trading)
        return TrackRecord.of(self.run)

    def at_cost(self, rate: float) -> Benchmark:
        """Costs do nothing to prices."""
        return self if self.run is None else Benchmark.of(self.run.at_cost(rate))

    def scaled(self, factor: float) -> Benchmark:
        """With so many times the capital, which does nothing to prices either."""
        return self if self.run is None else Benchmark.of(self.run.scaled(factor))

    def among(self, runs: Sequence[Run]) -> Benchmark:
        """The same benchmark: as the run that it repeats, or else under a name that none of them has."""
        for other in runs:
            if self.run and _same_run(self.run, other):
                return Benchmark.of(other)
        if all(other.name != self.name for other in runs):
            return self
        name = f"{self.name} (benchmark)"
        return replace(self, name=name, run=self.run and replace(self.run, name=name)).among(runs)

    def summary(self) -> dict[str, Any]:
        return {"name": self.name, "kind": self.kind, **metrics.performance(self.record)}


def make_benchmark(reference: Reference | None, market: Market, trading: Trading) -> Benchmark:
    if reference is None:
        return default_benchmark(market, trading)
    found = _identify(reference, market, trading)
    return found if isinstance(found, Benchmark) else Benchmark.of(run(market, found, trading))


def default_benchmark(market: Market, trading: Trading, finished: Sequence[Run] = ()) -> Benchmark:
    """`crp`, which is not run again if it is among the finished runs."""
    for other in finished:
        rule = other.given_strategy
        if type(rule) is CRP and not rule.params and other.trading == trading:
            return Benchmark.of(other)
    return Benchmark.of(run(market, CRP(), trading))


def _same_run(one: Run, other: Run) -> bool:
    same_rule = str(one.given_strategy) == str(other.given_strategy) and one.trading == other.trading
    return same_rule and np.array_equal(one.book.growth, other.book.growth)


def _identify(reference: Reference, market: Market, trading: Trading) -> Strategy | Benchmark:
    """An asset as it is spelled comes first: UP and BAH are tickers too."""
    given = reference.given
    whole = traded_market(market, trading)
    traded = whole.since(first_close(whole, trading.trade_from))
    if isinstance(given, Market):
        return _outside(given, traded, trading)
    if _is_price_series(given, traded):
        return _outside(_read_prices(reference, traded), traded, trading)
    if not isinstance(given, str) or (given not in market.assets and specs.names_a_rule(given)):
        with reference.at_home():
            return specs.as_strategy(given)
    alike = [asset for asset in market.assets if asset.casefold() == given.casefold()]
    if given in alike or len(alike) == 1:
        return _asset(given if given in alike else alike[0], market, traded, trading)
    return _outside(_read_prices(reference, traded), traded, trading)


def _is_price_series(given: object, traded: Market) -> bool:
    """A Series, or a frame of one column unless that holds the weights of one of the run's assets."""
    if not isinstance(given, pd.DataFrame):
        return isinstance(given, pd.Series)
    frame = indexed_by_date(given)
    if frame.shape[1] != 1:
        return False
    numbers = pd.to_numeric(frame.iloc[:, 0], errors="coerce")
    return bool(frame.columns[0] not in traded.assets or (numbers > 1).any())


def _read_prices(reference: Reference, traded: Market) -> Market:
    given = reference.given
    if isinstance(given, pd.Series) and given.name is None:
        given = given.rename("benchmark")
    try:
        if isinstance(given, str):
            return load_market(_outside_data(reference, traded))
        return Market.from_prices(given, allow_jumps=traded.origin.allow_jumps)
    except DataError as error:
        advice = ""
        if isinstance(error, ReadingOptionError | RepeatedDateError):
            advice = " Options for reading apply to the data alone, so mend the benchmark itself."
        raise DataError(t"The benchmark cannot be used. {error}{advice}") from None


def _outside_data(reference: Reference, traded: Market) -> Data:
    origin = traded.origin
    span = span_to_load(traded)
    if reference.path.is_file():
        return Data(source=(reference.path,)).override(allow_jumps=origin.allow_jumps, **span)
    if origin.download is None or origin.download.tickers is None:
        hint = suggestion(reference.given, [*traded.assets, *REGISTRY])
        raise SettingError(t"{Flag('--benchmark', reference.given)} is no file, asset or strategy. {hint}")
    # Beside the run's first ticker, so that it comes in the same currency.
    tickers = [origin.download.tickers[0], reference.given]
    return replace(origin.download, tickers=tickers, assets=[reference.given], resample=None).override(**span)


def _asset(name: str, market: Market, traded: Market, trading: Trading) -> Benchmark:
    column = market.assets.index(name)
    status = market.status[-traded.periods - 1 :, column]
    absent = status == UNLISTED
    if absent.any():
        listed = traded.index[~absent]
        remedy = t"another benchmark"
        if traded.dated and len(listed) > 1:
            remedy = t"{Flag('--start', label(listed[0]))} {Flag('--end', label(listed[-1]))}, or {remedy}"
        raise DataError(
            t"The benchmark {name} is not listed on {traded.label(int(absent.argmax()))}. Use {remedy}."
        )
    growth = frozen(market.table[-traded.periods :, column])
    return Benchmark(name, traded, growth, trading, asset=name, priced=status == QUOTED)


def _outside(source: Market, traded: Market, trading: Trading) -> Benchmark:
    growth, priced = align(source, traded)
    return Benchmark(source.assets[0], traded, frozen(growth), trading, source=source, priced=priced)
