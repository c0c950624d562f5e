"""The Market: a completed table of price ratios, and who was listed at each close."""

import math
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Floats, Ints, frozen
from portfolio.data.prices import gate, jumps
from portfolio.data.prices.frames import quotes_from_frame
from portfolio.data.prices.moments import moments_of, recognise_bars
from portfolio.data.prices.volumes import with_volumes
from portfolio.data.quotes import Quotes, label
from portfolio.data.tables import read_volumes
from portfolio.errors import DataError, SettingError, listing
from portfolio.market import aligning, closes, listings
from portfolio.market.closes import Moment
from portfolio.market.universe import restrict
from portfolio.messages import Flag
from portfolio.settings import Data, SideTable

CASH = "cash"
ADD_CASH = t"Add {Flag('--cash', '0%')}, or its yearly rate."
YEAR = pd.Timedelta(days=365.25)

# Kept apart from the markets, which must be fit to send to a cluster.
_building: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


@dataclass(frozen=True)
class Origin:
    """What a market was built from: enough to build it again."""

    quotes: Quotes
    start: Moment = None
    end: Moment = None
    allow_jumps: bool = False
    name: str = "a table from Python"
    download: Data | None = None  # what Yahoo was asked for, if it came from there
    assets_chosen: bool = False  # by name, from among more


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    """T periods between T+1 closes. Build one with `portfolio.load`, `from_prices` or `from_ratios`."""

    assets: tuple[str, ...]
    index: pd.Index  # the closes: dates, or 0..T
    table: Floats  # periods x assets, with the mean of the listed assets for those that are not
    status: Codes  # closes x assets: QUOTED, GAP or UNLISTED
    notes: tuple[str, ...]
    origin: Origin
    months: int = 0  # if not 0, a row dated the 1st closes at the end of so many months
    has_cash: bool = False  # if so, it is the last asset
    has_universe: bool = False  # if so, a non-member is UNLISTED too
    whole: Market | None = None  # the market that this is a part of
    _memory: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def from_prices(
        cls,
        prices: object,
        *,
        volumes: object = None,
        periods_per_year: float | None = None,
        allow_jumps: bool = False,
        repair: bool = False,
    ) -> Market:
        """From a frame with a row for each close and a column for each asset.

        `volumes` is a frame of money traded, matched by name and date; without dates, row by row.
        """
        quotes = quotes_from_frame(prices, "prices", periods_per_year)
        return cls.build(Origin(_prepared(quotes, volumes, repair=repair), allow_jumps=allow_jumps))

    @classmethod
    def from_ratios(
        cls,
        ratios: object,
        *,
        volumes: object = None,
        periods_per_year: float | None = None,
        allow_jumps: bool = False,
        repair: bool = False,
    ) -> Market:
        """From a frame with a row for each period, holding close / previous close."""
        quotes = quotes_from_frame(ratios, "ratios", periods_per_year)
        return cls.build(Origin(_prepared(quotes, volumes, repair=repair), allow_jumps=allow_jumps))

    @classmethod
    def generated(cls, ratios: pd.DataFrame) -> Market:
        """From ratios that were made up, so that no move can be a fault."""
        return cls.build(Origin(Quotes(ratios, "ratios", exempt=True)))

    @classmethod
    def build(cls, origin: Origin, *, common_start: bool = True) -> Market:
        """Order, cut and complete the quotes, with a note for each thing done to them."""
        quotes = recognise_bars(origin.quotes.in_order())
        if quotes.periods_per_year is not None and not 0 < quotes.periods_per_year < math.inf:
            raise SettingError(
                t"{Flag('--periods-per-year')} must be a number above 0, not {quotes.periods_per_year}."
            )
        notes = list(quotes.notes)
        assets = tuple(quotes.table.columns)
        values, index = _quoted_rows(quotes, notes)
        low, high = closes.span(index, origin.start, origin.end)
        if quotes.kind == "ratios":
            low = max(low - 1, 0)  # a selected ratio runs from the close before it
        skipped = closes.common_start(values[low:high] > 0, index[low:high]) if common_start else 0
        if skipped:
            low += skipped
            notes.append(
                f"The run starts on {label(index[low])}, once the first week's assets are all quoted."
            )
        if high - low < 2:
            raise DataError("There is only one row of prices, and a backtest needs two closes or more.")
        rows = slice(low, high)
        empty = (np.isnan(values[rows]) | (values[rows] == 0)).all(axis=0)
        if empty.all():
            raise DataError(f"No asset has a price above zero on {label(index[low])} or later in this span.")
        if empty.any():
            dropped = listing(quotes.table.columns[empty])
            notes.append(f"Columns with no quote in this span were dropped: {dropped}.")
            values = values[:, ~empty]
            assets = tuple(quotes.table.columns[~empty])
        ratios, status, events, largest_moves = listings.resolve(
            values, index, assets, quotes.kind, rows, quotes.stale
        )
        if (status[0] == listings.UNLISTED).all():
            raise DataError(f"No asset has a price above zero on {label(index[low])}.")
        movers = [assets[asset] for asset in np.flatnonzero(largest_moves > jumps.SMALLEST)]
        events += gate.check_moves(quotes, movers, index[rows], allow_jumps=origin.allow_jumps)
        listings.fill_unlisted(ratios, status)
        return cls(assets, index[rows], frozen(ratios), status, (*notes, *events), origin, quotes.months)

    def __repr__(self) -> str:
        span = f", {self.label(0)} to {self.label(-1)}" if self.dated else ""
        return f"<Market: {len(self.assets):,} assets, {self.periods:,} periods{span}>"

    @property
    def periods(self) -> int:
        return len(self.table)

    @property
    def dated(self) -> bool:
        return isinstance(self.index, pd.DatetimeIndex)

    @cached_property
    def moments(self) -> pd.DatetimeIndex:
        """When each close's prices were known, which every join goes by. Without dates, the numbers."""
        if self.whole is not None:
            return self.whole.moments[self.place_in(self.whole)]
        return moments_of(self.index, self.months)

    def place_in(self, whole: Market) -> slice:
        """Where this market's closes lie among those of one that it is a part of."""
        first = whole.index.get_loc(self.index[0])
        return slice(first, first + len(self.index))

    @property
    def ratios(self) -> pd.DataFrame:
        """The ratios that strategies see, each dated by the close that ends its period."""
        return self.frame(self.table)

    @cached_property
    def elapsed_years(self) -> Floats | None:
        """Years from the first close to each close; None where nothing says how long a period is."""
        if self.origin.quotes.periods_per_year is not None:
            return np.arange(self.periods + 1) / self.origin.quotes.periods_per_year
        return ((self.moments - self.moments[0]) / YEAR).to_numpy() if self.dated else None

    @property
    def periods_per_year(self) -> float | None:
        if self.origin.quotes.periods_per_year is not None or self.elapsed_years is None:
            return self.origin.quotes.periods_per_year
        return self.periods / float(self.elapsed_years[-1]) if self.elapsed_years[-1] else None

    def label(self, close: int) -> str:
        """The date of a close, or its number."""
        return label(self.index[close])

    def frame(self, by_period: Floats) -> pd.DataFrame:
        """Label a periods x assets array."""
        return pd.DataFrame(by_period, index=self.index[1:], columns=list(self.assets), copy=False)

    @cached_property
    def conditions(self) -> Codes:
        """For each close, COMPLETE, SOME_UNLISTED or DISRUPTED: how much care a trade needs there."""
        return listings.conditions(self.status)

    @cached_property
    def prices(self) -> Floats:
        """Closes x assets, carried over blanks, and 0 before a first quote. Ratios and cash start from 1."""
        if self.whole is not None:
            return self.whole.prices[self.place_in(self.whole)]
        quotes = self.origin.quotes.in_order()
        values, index = _quoted_rows(quotes, [])
        risky = list(self.assets[: len(self.assets) - self.has_cash])
        table = pd.DataFrame(values, index, quotes.table.columns, copy=False).loc[self.index, risky]
        if quotes.kind == "ratios":
            table = table.where((table > 0).cummax()).cumprod()
            table /= table.bfill().iloc[0]
        prices = table.ffill().fillna(0.0).to_numpy()
        if self.has_cash:
            prices = np.column_stack([prices, np.cumprod(np.append(1.0, self.table[:, -1]))])
        return frozen(prices)

    def first_closes(self, dates: pd.DatetimeIndex) -> Ints:
        """For each date, the first close on or after it; one past the last close if there is none."""
        return self.moments.as_unit("us").searchsorted(dates.as_unit("us")).astype(np.int64)

    def interest(self, rate: float | SideTable) -> Floats:
        """What money at this yearly rate grows by in each period, by the calendar."""
        rates = (
            aligning.opening_rates(rate, self.moments, self.index) if isinstance(rate, SideTable) else rate
        )
        years = np.zeros(self.periods) if self.elapsed_years is None else np.diff(self.elapsed_years)
        return (1 + rates) ** years

    def require_one_currency(self, purpose: str) -> None:
        """For whatever sums money over the assets, such as "Orders" or "An account"."""
        currencies = self.origin.quotes.currencies
        examples = {currencies[asset]: asset for asset in self.assets if asset in currencies}
        if len(examples) > 1:
            found = listing(f"{asset} in {currency}" for currency, asset in examples.items())
            raise DataError(
                t"{purpose} must be in one currency, and the prices have several: {found}. Convert the "
                t"prices, or keep the assets of one currency with {Flag('--assets')}."
            )

    def since(self, close: int) -> Market:
        """The periods from this close on."""
        if close == 0:
            return self
        cut = {name: getattr(self, name)[close:] for name in ("index", "table", "status")}
        return self.remembered(close, lambda: replace(self, whole=self, **cut))

    def until(self, close: int) -> Market:
        """The periods up to this close."""
        if close == self.periods:
            return self
        closes = slice(close + 1)
        cut = {"index": self.index[closes], "table": self.table[:close], "status": self.status[closes]}
        return self.remembered(("until", close), lambda: replace(self, whole=self, **cut))

    def variant(
        self, *, write_off: bool, cash: float | SideTable | None, universe: SideTable | None = None
    ) -> Market:
        """This market with delistings as total losses, with members only, or with cash at a yearly rate."""
        market = self.remembered("written off", self._written_off) if write_off else self
        if universe is not None:
            market = market.remembered(("universe", universe.content), partial(market._within, universe))
        if cash is None:
            return market
        key = CASH, cash.content if isinstance(cash, SideTable) else cash
        return market.remembered(key, lambda: market._with_cash(cash))

    def remembered[Made](self, key: Hashable, build: Callable[[], Made]) -> Made:
        """Built once, so that every run on this market shares it."""
        if key not in self._memory:
            with _building.setdefault((id(self), key), threading.Lock()):
                if key not in self._memory:
                    self._memory[key] = build()
        return self._memory[key]

    def _written_off(self) -> Market:
        ratios = np.where(listings.delisting_periods(self.status), 0.0, self.table)
        listings.fill_unlisted(ratios, self.status)
        return replace(self, table=frozen(ratios))

    def _within(self, universe: SideTable) -> Market:
        kept, status, notes = restrict(universe, self.assets, self.moments, self.index, self.status)
        ratios = self.table.compress(kept, axis=1)
        listings.fill_unlisted(ratios, status)
        return replace(
            self,
            assets=tuple(compress(self.assets, kept)),
            table=frozen(ratios),
            status=status,
            notes=(*self.notes, *notes),
            has_universe=True,
        )

    def _with_cash(self, rate: float | SideTable) -> Market:
        if CASH in self.assets:
            raise SettingError(
                t"{Flag('--cash')} adds an asset named '{CASH}', and the data already has one."
            )
        if self.elapsed_years is None and rate != 0:
            raise SettingError(
                t"{Flag('--cash')} earns a yearly rate, so it needs dates or {Flag('--periods-per-year')}."
            )
        ratios = np.column_stack([self.table, self.interest(rate)])
        only_cash = (self.status[:-1] == listings.UNLISTED).all(axis=1)
        ratios[only_cash] = ratios[only_cash, -1:]
        status = np.pad(self.status, ((0, 0), (0, 1)), constant_values=listings.QUOTED)
        return replace(self, assets=(*self.assets, CASH), table=frozen(ratios), status=status, has_cash=True)


def _prepared(quotes: Quotes, volumes: object, *, repair: bool) -> Quotes:
    if repair:
        quotes = gate.repaired(quotes)
    return quotes if volumes is None else with_volumes(quotes, read_volumes(volumes))


def _quoted_rows(quotes: Quotes, notes: list[str]) -> tuple[Floats, pd.Index]:
    """A row for each close, without those that quote nothing."""
    values = quotes.table.to_numpy(dtype=np.float64)
    index = quotes.table.index
    if all(np.isnan(row).all() for row in values):
        raise DataError("The data holds no numbers.")
    if quotes.kind == "ratios":
        values, index = closes.with_opening_close(values, index, notes)
    keep = closes.worth_keeping(values)
    # Between monthly bars, Yahoo leaves a blank row for each dividend. No close is missing there.
    missing = ~keep & (index.day == 1) if quotes.months else ~keep
    if missing.any():
        notes.append(f"Rows with no price for any asset were dropped: {int(missing.sum()):,}.")
    if not keep.all():
        values = values[keep]
        index = index[keep] if isinstance(index, pd.DatetimeIndex) else pd.RangeIndex(len(values))
    return values, index
