"""One strategy on one market. Everything past the wealth curve is worked out when it is asked for."""

import dataclasses
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from portfolio import progress
from portfolio.analysis import account, metrics
from portfolio.analysis.breaches import breaches
from portfolio.analysis.regret import Regret, measure_regret, solved_dates
from portfolio.analysis.summary import notes, summary
from portfolio.analysis.verdict import verdict
from portfolio.analysis.versus import Contest
from portfolio.arrays import Ints
from portfolio.data.quotes import label
from portfolio.engine import simulator
from portfolio.engine.decisions import Decisions
from portfolio.engine.observation import Feed
from portfolio.engine.states import states_of
from portfolio.errors import SettingError
from portfolio.feasible import FeasibleSet, Simplex
from portfolio.feasible.mandate import Mandate, mandate_on
from portfolio.ledger.account import Statement
from portfolio.ledger.ledger import Book
from portfolio.ledger.schedule import first_close
from portfolio.market.listings import COMPLETE
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Report, SideTable, Trading
from portfolio.storage import Folder
from portfolio.strategies import CLASSES
from portfolio.strategies.base import Split, Strategy
from portfolio.theory.bound import Bound, Trajectory

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from portfolio.analysis.benchmark import Benchmark
    from portfolio.experiments.comparison import Comparison


def run(
    market: Market,
    strategy: Strategy,
    trading: Trading,
    name: str | None = None,
    *,
    regret_points: int = Report.regret_points,
    jobs: int | None = None,
) -> Result:
    """Backtest one strategy."""
    name, trading = name or str(strategy), from_first_dates(strategy.terms(trading), market, [strategy])
    running = simulator.start(strategy, simulator.traded_market(market, trading), trading, jobs)
    if isinstance(trading.risk_free, SideTable):  # refused now, if it starts too late
        running.decisions.market.since(running.decisions.first).interest(trading.risk_free)
    with progress.task(name, market.periods + 1) as advance:
        running.run(progress=advance)
    asked = name, market, strategy, trading, regret_points
    return Result(*asked, running.strategy, running.decisions, running.book)


def from_first_dates(trading: Trading, market: Market, strategies: Iterable[Strategy]) -> Trading:
    """The terms, with trading put off until every one of the strategies has a target."""
    latest = max(filter(None, (strategy.first_date for strategy in strategies)), default=None)
    if latest is None or not market.dated or latest <= market.index[first_close(market, trading.trade_from)]:
        return trading
    return dataclasses.replace(trading, trade_from=label(latest))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A finished backtest."""

    name: str
    given_market: Market
    given_strategy: Strategy
    trading: Trading
    regret_points: int
    strategy: Strategy  # as it was bound for this run
    decisions: Decisions
    book: Book
    contest: Contest | None = None  # by default it is alone, against crp
    switches: int | None = None

    def __repr__(self) -> str:
        name = f"{self.name}, in hindsight" if self.strategy.hindsight else self.name
        return f"<{name}: wealth {self.wealth.iloc[-1]:.6g} after {self.market.periods:,} periods>"

    @property
    def market(self) -> Market:
        """The closes that were traded, with the cash asset if there is one."""
        return self.decisions.market.since(self.decisions.first)

    @property
    def mandate(self) -> Mandate | None:
        return mandate_on(self.decisions.market, self.trading, self.decisions.first)

    @property
    def feasible(self) -> FeasibleSet:
        """The portfolios that regret is measured against."""
        mandate = self.mandate
        return Simplex.of(len(self.market.assets)) if mandate is None else mandate.feasible_set()

    @cached_property
    def limits(self) -> list[dict[str, Any]]:
        """How each of the mandate's limits fared between trades."""
        if self.mandate is None:
            return []
        return breaches(self.mandate, self.market, self.decisions.replay(self.trading, with_weights=True))

    @property
    def log_wealth(self) -> pd.Series:
        """At each close. It stays exact where wealth is past the range of a float."""
        return pd.Series(self.book.log_wealth(), index=self.market.index, name=self.name, copy=False)

    @cached_property
    def wealth(self) -> pd.Series:
        """At each close, from 1, net of costs."""
        values = metrics.wealth(self.book.log_wealth())
        return pd.Series(values, index=self.market.index, name=self.name, copy=False)

    @property
    def returns(self) -> pd.Series:
        """Each period's simple return, net of costs, dated by the close that ends it."""
        return pd.Series(self.book.growth - 1, index=self.market.index[1:], name=self.name, copy=False)

    @property
    def value(self) -> pd.Series:
        """The account in money, at each close after its deposit and trades."""
        return pd.Series(self._statement.value, index=self.market.index, name=self.name)

    @property
    def deposited(self) -> pd.Series:
        """The money paid in by each close, the capital included."""
        paid_in = account.flows(self._statement, self.trading).cumsum()
        return pd.Series(paid_in, index=self.market.index, name=self.name, copy=False)

    @property
    def trades(self) -> pd.DataFrame:
        """The account's orders: date, asset, shares, price and cost in money. Sales are negative."""
        return account.trade_list(self._statement, self.market, self.trading)

    @property
    def _statement(self) -> Statement:
        if self.book.statement is None:
            raise SettingError(t"{self.name} was run without an account. Add {Flag('--capital', '10000')}.")
        return self.book.statement

    @cached_property
    def account_figures(self) -> dict[str, Any] | None:
        """The account's value, fees and money-weighted return; None without an account."""
        statement = self.book.statement
        return None if statement is None else account.describe_account(statement, self.market, self.trading)

    @property
    def weights(self) -> pd.DataFrame:
        """What the ledger held at the start of each period, dated by the close that ends the period."""
        return self.market.frame(self.decisions.replay(self.trading, with_weights=True).weights)

    @property
    def targets(self) -> pd.DataFrame:
        """What the strategy wanted for each period, before calendar, lag, band and gaps."""
        return self.market.frame(self.decisions.intended(self.decisions.first)[:-1])

    @cached_property
    def next_weights(self) -> pd.Series:
        """The target for the period after the last close."""
        weights = self.decisions.intended(self.decisions.market.periods)[0].copy()
        return pd.Series(weights, index=list(self.market.assets), name=self.name)

    @property
    def regret(self) -> pd.Series:
        """Against the best constant portfolio of the periods up to each solved date."""
        return self.regret_table["regret"].rename(self.name)

    @property
    def regret_table(self) -> pd.DataFrame:
        """Every kind of regret, and every bound, at each solved date."""
        return self._regret_curve.table

    def regret_at(self, dates: Ints) -> Regret:
        """Regret after these numbers of periods."""
        decisions, market, parts = self.decisions, self.market, self.strategy.ensemble()

        def rerun(member: Strategy) -> list[Bound]:
            return run(self.given_market, member, self.trading.without_mandate()).regret_at(dates).checked

        gross = Trajectory(
            market.table,
            decisions.gross_growth(),
            dates,
            decisions.gross_weights,
            complete=self._is_complete,
            switches=self.switches,
            states=states_of(Feed.of(market, self.trading.signals), parts.signal)[:-1]
            if isinstance(parts, Split)
            else None,
            rerun=rerun,
        )
        warmed_up = decisions.first > 0 and not decisions.holds
        return measure_regret(self.strategy, market, self.feasible, gross, self.book, warmed_up=warmed_up)

    @property
    def _is_complete(self) -> bool:
        return bool((self.market.conditions == COMPLETE).all())

    def book_with(self, **terms: Any) -> Book:
        """The book at another cost or lag. A strategy that looks at its holdings is run again."""
        trading = dataclasses.replace(self.trading, **terms)
        if all(getattr(self.trading, name) == value for name, value in terms.items()):
            return self.book
        if self.decisions.saw_holdings:
            return run(self.given_market, self.given_strategy, trading, self.name).book
        return self.decisions.replay(trading)

    @property
    def benchmark(self) -> Benchmark:
        return self._contest.benchmark

    @cached_property
    def versus(self) -> dict[str, Any] | None:
        """Its figures against the benchmark; None for the benchmark itself."""
        return self._contest.versus(self)

    @property
    def verdict(self) -> str | None:
        """`versus` in words; None for a row that nobody asked for."""
        contest = self._contest
        return verdict(self, self.versus, contest.tried) if self.name in contest.asked else None

    @cached_property
    def _contest(self) -> Contest:
        from portfolio.analysis.benchmark import make_benchmark

        return self.contest or Contest.of(make_benchmark(None, self.given_market, self.trading), [self])

    def summary(self) -> dict[str, Any]:
        """The figures that `--json` prints for this result."""
        return summary(self)

    @property
    def notes(self) -> list[str]:
        """What a reader of this result should know."""
        return notes(self)

    def beside_benchmarks(self) -> Comparison:
        """This result with `bah`, `crp`, `best-stock` and `bcrp`, on the same terms."""
        from portfolio.experiments.comparison import beside_benchmarks

        return beside_benchmarks(
            [self], self.given_market, self.trading, self.regret_points, None, self.benchmark
        )

    def plot(self, chart: str = "wealth", *, benchmark: str | None = None) -> Figure:
        """Draw wealth, relative, rolling, drawdown, contributions, cost, value, regret or weights."""
        return self.beside_benchmarks().plot(chart, benchmark=benchmark)

    def save(self, folder: Folder = None) -> Path:
        """Write a run folder, by default a new one under results/."""
        return self.beside_benchmarks().save(folder)

    @cached_property
    def final_regret(self) -> Regret:
        """Regret and bounds that end at the last date."""
        final = self.regret_at(np.array([self.market.periods]))
        if final.bounds and type(self.strategy) not in CLASSES:  # nobody has proved them, so check every date
            return self._regret_curve
        return final

    @cached_property
    def _regret_curve(self) -> Regret:
        return self.regret_at(solved_dates(self.market.periods, self.regret_points))
