"""A strategy in motion: its state and weights, advanced a block of closes at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import numba
import numpy as np

from portfolio import limits
from portfolio.arrays import Floats
from portfolio.engine import loop, observation
from portfolio.engine.observation import Feed, LabelledPresent, Present
from portfolio.engine.weights import NotAPortfolio, adopt, describe_fault
from portfolio.errors import PortfolioError, SolverError, StrategyError
from portfolio.feasible.mandate import Mandate
from portfolio.ledger.ledger import Ledger
from portfolio.strategies.base import Context, Strategy


class StrategyFailure(Exception):
    """A strategy failed at a close. Whoever knows the dates turns this into an error."""

    def __init__(self, name: str, close: int, problem: str, cause: BaseException | None) -> None:
        self.name, self.close, self.problem, self.cause = name, close, problem, cause

    def error(self, when: str) -> PortfolioError:
        kind = SolverError if isinstance(self.cause, SolverError) else StrategyError
        return kind(f"Strategy {self.name} failed {when}: {self.problem}")


class Runner(Protocol):
    first_target: Floats
    rereads_history: bool

    @property
    def saw_holdings(self) -> bool:
        """If not, its targets would be the same on any terms."""

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        """Write the targets of the closes from `start` on, a row each. On a failure, those before it."""

    def findings(self) -> dict[str, float]:
        """Figures to report from the final state."""


class Learner:
    """One `update`, in the loop. `interpret` runs even a kernel as plain Python."""

    def __init__(self, name: str, strategy: Strategy, state: Any, weights: Floats, interpret: bool) -> None:
        self.name, self.strategy, self.state, self.weights = name, strategy, state, weights
        self.first_target = np.empty_like(weights)
        self.rereads_history = strategy.rereads_history
        self.update = strategy.update
        self.takes_now = observation.takes_now(strategy.update)
        self.saw_holdings = False
        self.holdings = np.zeros_like(weights)  # what `now` shows when there is no ledger
        self.is_kernel = getattr(strategy.update, "is_kernel", False)
        self._interpret = interpret
        self._loops: dict[bool, loop.Loop] = {}

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        self._run(feed, start, start + len(targets), targets, None)

    def advance_trading(self, feed: Feed, start: int, targets: Floats, ledger: Ledger) -> None:
        """Decide and trade in turn. `targets` has a row for each close so far, and for those to decide."""
        self._run(feed, start, len(targets), targets, ledger)

    def findings(self) -> dict[str, float]:
        return self.strategy.findings(self.state)

    def _run(self, feed: Feed, start: int, stop: int, targets: Floats, ledger: Ledger | None) -> None:
        present = self._present(feed, self.holdings if ledger is None else ledger.position.holdings)
        assets = None if self.is_kernel and not self._interpret else self.strategy.context.assets
        cursor, run = np.array([start]), self._loop(trades=ledger is not None)
        try:
            run(self.state, self.weights, assets, feed.ratios, present, ledger, targets, cursor, stop)
        except MemoryError:
            raise
        except NotAPortfolio:
            raise StrategyFailure(self.name, int(cursor[0]), describe_fault(self.weights), None) from None
        except (Exception, SystemExit) as error:
            raise StrategyFailure(self.name, int(cursor[0]), _describe(error), error) from error
        finally:
            if present is not None:
                self.saw_holdings |= isinstance(present, Present) or present.holdings_seen[0]

    def _present(self, feed: Feed, holdings: Floats) -> Present | LabelledPresent | None:
        if not self.takes_now:
            return None
        if self.is_kernel:
            return Present.of(feed, holdings)
        return LabelledPresent(feed, holdings, self.strategy.context.assets)

    def _loop(self, *, trades: bool) -> loop.Loop:
        if trades not in self._loops:
            update, parts = self.update, {"rereads_history": self.rereads_history, "trades": trades}
            if self.is_kernel and not self._interpret:
                self._loops[trades] = loop.compiled_loop(update, shows_now=self.takes_now, **parts)
            else:
                refresh = observation.refresh if self.is_kernel else LabelledPresent.refresh
                self._loops[trades] = loop.plain_loop(update, refresh if self.takes_now else None, **parts)
        return self._loops[trades]


class Scripted:
    """Targets that were set in advance: a row for each close, or one for all."""

    rereads_history = saw_holdings = False

    def __init__(self, targets: Floats) -> None:
        self._targets, self.first_target = targets, targets[0]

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


def start_learner(name: str, strategy: Strategy, *, interpret: bool = False) -> Learner:
    assets = strategy.context.assets
    weights = np.zeros(len(assets))
    with _starting(name):
        learner = Learner(name, strategy, strategy.init(len(assets)), weights, interpret)
        adopt(weights, strategy.initial_weights(len(assets)), assets)
    try:
        loop.record(learner.first_target[None], 0, weights)
    except NotAPortfolio:
        raise StrategyError(f"Strategy {name} failed to start: {describe_fault(weights)}") from None
    return learner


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
    if isinstance(error, numba.NumbaError):
        # numba repeats its preamble for each level of calls; the cause follows the last one.
        cause = str(error).rpartition("Failed in nopython mode pipeline")[2].partition("\n")[2] or str(error)
        return f"numba cannot compile its update. {' '.join(cause.partition('There are')[0].split())[:400]}"
    return f"{type(error).__name__}: {error}"
