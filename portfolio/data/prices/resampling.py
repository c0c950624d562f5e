"""How often a table is quoted, and quoting it less often."""

from dataclasses import replace

import numpy as np
import pandas as pd

from portfolio.data.errors import ReadingOptionError
from portfolio.data.prices.moments import moments_of, recognise_bars
from portfolio.data.quotes import Quotes, added_up, label
from portfolio.errors import DataError, SettingError, listing, suggestion
from portfolio.messages import Flag

FREQUENCIES = {"daily": "D", "weekly": "W-SUN", "monthly": "M"}  # pandas names a week by its last day
LONGEST_STEPS = {"daily": 4, "weekly": 20, "monthly": 50, "quarterly": 200, "yearly": np.inf}  # in days
FRESH_FOR = pd.Timedelta(days=7)


def resampled(quotes: Quotes, frequency: str) -> Quotes:
    """Each asset's last price, or its compounded ratio, in each day, week or month."""
    quotes = recognise_bars(quotes.in_order())
    require_resamplable(quotes, frequency)
    table = quotes.table
    periods = table.index.to_period(FREQUENCIES[frequency])
    if quotes.kind == "prices":
        result = table.groupby(periods).last()
        notes = [f"The prices were resampled {frequency}: each asset keeps its last quote in each period."]
    else:
        result, partial = _compounded(_without_padding(table), periods)
        notes = [f"The ratios were resampled {frequency}, by compounding."]
        if partial:
            notes.append(f"A first period that is quoted only in part was left out for {listing(partial)}.")
    days = pd.Series(table.index.normalize(), periods)
    quoted = table.notna().any(axis=1)
    last_quoted = days.where(quoted.to_numpy()).groupby(level=0).max()
    traded = quotes.traded
    if traded is not None:
        traded = traded.reindex(table.index).groupby(periods).last()
    volumes = quotes.volumes
    if volumes is not None:  # a row with no quote may be later than its period's close
        volumes = added_up(volumes.reindex(table.index[quoted]).reindex(table.index), periods)
    result.index = pd.DatetimeIndex(last_quoted.fillna(days.groupby(level=0).max()).to_numpy())
    return replace(
        quotes,
        table=result,
        stale=_stale_closes(quotes, periods, result),
        resample_to=None,
        traded=None if traded is None else traded.set_axis(result.index),
        volumes=None if volumes is None else volumes.set_axis(result.index),
        notes=tuple(dict.fromkeys([*quotes.notes, *notes])),
        periods_per_year=quotes.periods_per_year if len(result) == len(table) else None,
    )


def _stale_closes(
    quotes: Quotes, periods: pd.PeriodIndex, result: pd.DataFrame
) -> dict[str, pd.DatetimeIndex]:
    """Where an asset's last quote is too old to trade at. It is kept, as the move up to it was real."""
    moments = moments_of(quotes.table.index, quotes.months).normalize()
    closes = moments_of(result.index, quotes.months)
    is_recent = closes[periods.factorize()[0]] - moments < FRESH_FOR
    fresh = (
        quotes.table[is_recent]
        .notna()
        .groupby(periods[is_recent])
        .any()
        .reindex(periods.unique(), fill_value=False)
    )
    valued = result.to_numpy() > 0
    stale = valued & ~fresh.to_numpy()
    never = (stale.sum(axis=0) > 1) & (stale == valued).all(axis=0)
    if never.any():
        raise DataError(
            f"{listing(result.columns[never])} has no quote in the last seven days of any period, so it "
            "could never be traded. Date its prices by the day they were known, or write months as 2024-01."
        )
    return {
        result.columns[asset]: result.index[stale[:, asset]] for asset in np.flatnonzero(stale.any(axis=0))
    }


def require_frequency(frequency: str) -> None:
    if frequency not in FREQUENCIES:
        raise SettingError(
            t"{Flag('--resample')} cannot be '{frequency}'. {suggestion(frequency, FREQUENCIES)}"
        )


def require_resamplable(quotes: Quotes, frequency: str) -> None:
    """Refuse quotes, in order, that have no dates or come less often than `frequency`."""
    require_frequency(frequency)
    if not quotes.dated:
        raise ReadingOptionError(
            t"{Flag('--resample')} needs dates, and this data has none. Add them, or leave it out."
        )
    index = quotes.table.index[quotes.table.notna().any(axis=1)]
    if len(index) > 1 and LONGEST_STEPS.get(own := spacing(index), 0) > LONGEST_STEPS[frequency]:
        remedy = (
            t"Pass {Flag('--resample', own)}" if own in FREQUENCIES else t"Leave out {Flag('--resample')}"
        )
        raise DataError(t"The data is {own}, so it cannot be made {frequency}. {remedy}, or use finer data.")


def spacing(index: pd.DatetimeIndex) -> str:
    """A key of LONGEST_STEPS, or a number of minutes, for two or more dates in order."""
    step = (index[1:] - index[:-1]).sort_values()[(len(index) - 2) // 4]  # short of weekends and gaps
    if step < pd.Timedelta(days=1):
        return f"every {step.total_seconds() / 60:g} minutes"
    return next(name for name, longest in LONGEST_STEPS.items() if step.days <= longest)


def _compounded(ratios: pd.DataFrame, periods: pd.PeriodIndex) -> tuple[pd.DataFrame, list[str]]:
    """The ratio of each period, and the assets whose first period was left out."""
    by_period = ratios.groupby(periods)
    result = by_period.prod(min_count=1)
    counts = by_period.count()
    # A period's ratio runs from the close before it, when an asset that lists within it had no price.
    first_rows = ratios.notna().to_numpy().argmax(axis=0)
    partial = np.flatnonzero(periods.duplicated()[first_rows] & (counts.max() > 1).to_numpy())
    for asset in partial:
        result.loc[periods[first_rows[asset]], result.columns[asset]] = np.nan
    return result, list(result.columns[partial])


def _without_padding(ratios: pd.DataFrame) -> pd.DataFrame:
    """Blank the zeros before a listing and whatever follows a total loss, which are not moves."""
    moves = ratios.notna() & ~ratios.isin([0, 1])
    ratios = ratios.mask(~(ratios > 0).cummax() & moves.any())
    lost = (ratios == 0).cummax().shift(fill_value=False)
    if len(revived := np.argwhere((lost & moves).to_numpy())):
        name = ratios.columns[revived[0, 1]]
        raise DataError(
            f"{name} falls to zero on {label((ratios[name] == 0).idxmax())} and is quoted again later. "
            "Leave the cell blank if there was no quote."
        )
    return ratios.mask(lost)
