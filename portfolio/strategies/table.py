"""A dated table of weights, as a strategy."""

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, Ints
from portfolio.data.quotes import find_asset, label
from portfolio.errors import DataError, SettingError
from portfolio.market.listings import UNLISTED
from portfolio.market.market import ADD_CASH, CASH, Market
from portfolio.messages import Flag
from portfolio.settings import SideTable
from portfolio.strategies.base import Preset, Strategy

ROUNDING = 0.005  # a row this near to 100% is rescaled


class WeightsTable(Strategy):
    """Each row is traded at the first close on or after its date, and nothing between rows."""

    source: SideTable

    @property
    def key(self) -> str:  # type: ignore[override]
        return self.source.name

    @property
    def first_date(self) -> pd.Timestamp:
        return self.source.table.index[0]

    def preset(self, market: Market, first: int) -> Preset:
        if not market.dated:
            raise SettingError(f"{self} is a table of dated weights, and the prices have no dates. Add them.")
        dates = self.source.table.index
        closes = market.first_closes(dates)
        # Where several rows fall on one close, the latest counts.
        used = (closes <= market.periods) & (np.diff(closes, append=market.periods + 1) > 0)
        if not used.any():
            raise DataError(f"{self} begins on {label(dates[0])}, after the last close, {market.label(-1)}.")
        table = self.source.table[used]
        notes = []
        rows = self._whole(self._by_asset(table, market), table.index, market.has_cash)
        self._require_listed(rows, closes[used] + min(self.context.lag, market.periods + 1), market, first)
        if late := int((closes > market.periods).sum()):
            notes.append(f"Rows dated after the last close were not used: {late:,}.")
        latest = np.searchsorted(closes[used], np.arange(market.periods + 1), side="right")
        return Preset(np.vstack([self.feasible.centre, rows])[latest], closes[used], tuple(notes))

    def _by_asset(self, table: pd.DataFrame, market: Market) -> Floats:
        rows = np.zeros((len(table), len(market.assets)))
        for name, weights in table.items():
            if weights.hasnans and name in market.assets:
                raise DataError(f"{self} has words for the weights of {name}. Write them as 0.6 or 60%.")
            if not weights.any():
                continue
            try:
                rows[:, market.assets.index(find_asset(name, market.assets))] += weights.to_numpy()
            except DataError as error:
                remedy = ADD_CASH if name.lower() == CASH else error
                raise DataError(t"{self} holds {name} on {label(weights.idxmax())}. {remedy}") from None
        return rows

    def _whole(self, rows: Floats, dates: pd.Index, has_cash: bool) -> Floats:
        shortfall = 1 - rows.sum(axis=1)
        off = np.abs(shortfall) > ROUNDING + 1e-12
        if has_cash:
            spare = off & (shortfall > 0)
            rows[spare, -1] += shortfall[spare]
            off &= ~spare
        if off.any():
            row = int(off.argmax())
            remedy = t", or add {Flag('--cash', '0%')} to keep the rest in cash" if shortfall[row] > 0 else ""
            raise DataError(
                t"The weights of {self} on {label(dates[row])} sum to {1 - shortfall[row]:.2%}. Make them "
                t"sum to 100%{remedy}."
            )
        return rows / rows.sum(axis=1, keepdims=True)

    def _require_listed(self, rows: Floats, closes: Ints, market: Market, first: int) -> None:
        """Or the weight would go to the other assets."""
        begun, ever = np.searchsorted(closes, [first, market.periods], side="right")
        counted = slice(max(begun - 1, 0), ever)
        traded_at = np.maximum(closes[counted], first)
        absent = np.argwhere((rows[counted] > 0) & (market.status[traded_at] == UNLISTED))
        if len(absent):
            row, asset = absent[0]
            raise DataError(
                f"{self} holds {market.assets[asset]} on {market.label(traded_at[row])}, when it is not "
                "listed. Give that weight to another asset, or add its prices."
            )
