"""A strategy in motion: its state and weights, advanced a block of closes at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats
from portfolio.engine import loop, observation
from portfolio.engine.observation import CompiledView, Feed, PlainView, Standing
from portfolio.engine.weights import NotAPortfolio, adopt, describe_fault
from portfolio.errors import PortfolioError, SettingError, SolverError, StrategyError
from portfolio.feasible.mandate import Mandate
from portfolio.ledger import Ledger
from portfolio.strategies.base import Context, Strategy


class StrategyFailure(Exception):
    """A strategy failed at a close. Whoever knows the dates turns this into an error."""

    def __init__(self, name: str, close: int, problem: str, cause: BaseException | None) -> None:
        self.name = name
        self.close = close
        self.problem = problem
        self.cause = cause

    def error(self, when: str) -> PortfolioError:
        kind = SolverError if isinstance(self.cause, SolverError) else StrategyError
        return kind(f"Strategy {self.name} failed {when}: {self.problem}")


class Runner(Protocol):
    first_target: Floats

    @property
    def rereads_history(self) -> bool:
        """If so, a feed must hold every period so far."""

    @property
    def depends_on_terms(self) -> bool:
        """If not, its targets would be the same at any cost, lag or calendar."""

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        """Write the targets of the closes from `start` on, a row each. On a failure, those before it."""

    def findings(self) -> dict[str, float]:
        """Figures to report from the final state."""


class Learner:
    """One bound strategy's `update`, in the loop. `interpret` runs even a kernel as plain Python."""

    def __init__(self, name: str, strategy: Strategy, *, interpret: bool = False) -> None:
        n_assets = len(strategy.context.assets)
        self.name = name
        self.strategy = strategy
        self.weights = np.zeros(n_assets)
        with _starting(name):
            self.update = strategy.update
            self.state = strategy.init(n_assets)
            adopt(self.weights, strategy.initial_weights(n_assets), strategy.context.assets)
        self.first_target = np.empty(n_assets)
        try:
            loop.record(self.first_target[None], 0, self.weights)
        except NotAPortfolio:
            raise StrategyError(f"Strategy {name} failed to start: {describe_fault(self.weights)}") from None
        self.takes_now = observation.takes_now(self.update)
        self.is_kernel: bool = getattr(self.update, "is_kernel", False)
        self.reads_ledger = self.takes_now and strategy.reads_ledger
        self._has_looked = self.reads_ledger and self.is_kernel  # at the ledger; a plain rule is watched
        self.standing = Standing.empty(n_assets)  # what `now` shows
        self._is_compiled = self.is_kernel and not interpret
        self._loops: dict[bool, loop.Loop] = {}

    @property
    def rereads_history(self) -> bool:
        return self.strategy.rereads_history

    @property
    def depends_on_terms(self) -> bool:
        return self._has_looked

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        self._run(feed, start, start + len(targets), targets, None)

    def advance_trading(self, feed: Feed, start: int, targets: Floats, ledger: Ledger) -> None:
        """Decide and trade in turn. `targets` has a row for each close so far, and for those to decide."""
        self._run(feed, start, len(targets), targets, ledger)

    def findings(self) -> dict[str, float]:
        return self.strategy.findings(self.state)

    def choose_first_target(self, spare: Strategy, feed: Feed) -> None:
        """Ask a throw-away copy of the strategy, at the first close. If it has no answer, nothing changes."""
        asked = Learner(self.name, spare, interpret=True)
        answer = np.empty((1, len(self.weights)))
        with suppress(StrategyFailure), np.errstate(all="ignore"):
            asked.advance(feed.opening(), 1, answer)
            self.first_target[:] = self.weights[:] = answer[0]

    def _run(self, feed: Feed, start: int, stop: int, targets: Floats, ledger: Ledger | None) -> None:
        run = self._loop(trades=ledger is not None)
        assets = None if self._is_compiled else self.strategy.context.assets
        books = None if ledger is None else ledger.state
        cursor = np.array([start])
        try:
            run(self.state, self.weights, assets, feed.ratios, self._view(feed), books, targets, cursor, stop)
        except MemoryError:
            raise
        except NotAPortfolio:
            raise StrategyFailure(self.name, int(cursor[0]), describe_fault(self.weights), None) from None
        except (Exception, SystemExit) as error:
            raise StrategyFailure(self.name, int(cursor[0]), _describe(error), error) from error

    def _view(self, feed: Feed) -> CompiledView | PlainView | None:
        if not self.takes_now:
            return None
        if self.is_kernel:
            return CompiledView.of(feed, self.standing)
        return PlainView(feed, self.standing, self.strategy.context.assets, self._note_look)

    def _note_look(self) -> None:
        self._has_looked = True

    def _loop(self, *, trades: bool) -> loop.Loop:
        if trades not in self._loops:
            job = loop.Job(self.update, self.strategy.rereads_history, self.takes_now, trades)
            now_at = observation.compiled_now if self.is_kernel else PlainView.now
            self._loops[trades] = (
                loop.compiled_loop(job) if self._is_compiled else loop.plain_loop(job, now_at)
            )
        return self._loops[trades]


class Scripted:
    """Targets that were set in advance: a row for each close, or one for all."""

    rereads_history = False
    depends_on_terms = False

    def __init__(self, targets: Floats) -> None:
        self._targets = targets
        self.first_target = targets[0]

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        targets[:] = self._targets[start : start + len(targets)] if len(self._targets) > 1 else self._targets

    def findings(self) -> dict[str, float]:
        return {}


def bind(given: Strategy, context: Context, mandate: Mandate | None = None) -> Strategy:
    """The strategy's copy for one run. For a user's class, this makes the object."""
    with _starting(str(given)):
        strategy = given.bind(context)
    if mandate is not None and strategy.under_mandate == "native":
        strategy = strategy.bind(context._replace(feasible=mandate.feasible_set()))
    if strategy.quadratic:
        remedy = f"{given.key} keeps an assets x assets matrix. Use fewer assets, or a strategy such as eg."
        limits.require_within(len(context.assets), limits.QUADRATIC_ASSETS, "assets", remedy)
    return strategy


def require_online(given: Strategy, strategy: Strategy, job: str) -> None:
    if strategy.hindsight:
        raise SettingError(f"{given} uses hindsight, so it cannot {job}. Choose an online strategy.")


@contextmanager
def _starting(name: str) -> Iterator[None]:
    try:
        yield
    except PortfolioError, MemoryError:
        raise
    except (Exception, SystemExit) as error:
        raise StrategyError(f"Strategy {name} failed to start: {_describe(error)}") from error


def _describe(error: Any) -> str:
    if isinstance(error, SolverError):
        return f"{error}. The data or the parameters are too extreme for it."
    if type(error).__module__.startswith("numba."):
        # numba repeats its preamble for each level of calls; the cause follows the last one.
        cause = str(error).rpartition("Failed in nopython mode pipeline")[2].partition("\n")[2] or str(error)
        return f"numba cannot compile its update. {' '.join(cause.partition('There are')[0].split())[:400]}"
    return f"{type(error).__name__}: {error}"
