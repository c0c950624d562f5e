"""A strategy in motion: its state and weights, advanced a block of periods at a time."""

from typing import Any

import numba
import numpy as np

from portfolio import limits, parallel
from portfolio.arrays import Floats, frozen
from portfolio.engine.loop import first_off_simplex, loop_for
from portfolio.errors import PortfolioError, SettingError, SolverError, StrategyError
from portfolio.numerics.compiler import compiled
from portfolio.numerics.vectors import add_scaled, copy, dot, fill
from portfolio.strategies.base import Ensemble, Strategy
from portfolio.strategies.custom import Custom

_ENSEMBLE_CELLS = 1 << 21


class Stumble(Exception):
    """A strategy failed in a row of a block. Whoever knows the dates turns this into an error."""

    def __init__(
        self, strategy: Strategy, row: int, problem: str, cause: BaseException | None = None
    ) -> None:
        self.strategy, self.row, self.problem, self.cause = strategy, row, problem, cause

    def error(self, when: str) -> PortfolioError:
        kind = SolverError if isinstance(self.cause, SolverError) else StrategyError
        return kind(f"Strategy {self.strategy} failed {when}: {self.problem}")


class Single:
    """One `update`, in the day loop."""

    def __init__(self, strategy: Strategy, n_assets: int, interpret: bool) -> None:
        self.strategy = strategy
        self.rereads_history = strategy.rereads_history
        try:
            rule = strategy.create() if isinstance(strategy, Custom) else strategy
            self.state = rule.init(n_assets) if hasattr(rule, "init") else ()
            first = getattr(rule, "initial_weights", strategy.initial_weights)(n_assets)
            self.weights = np.array(first, dtype=np.float64).reshape(n_assets)
        except (PortfolioError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            raise StrategyError(f"Strategy {strategy} failed to start: {_describe(error)}") from error
        if first_off_simplex(self.weights[None]) == 0:
            raise StrategyError(f"Strategy {strategy} failed to start: {_off_simplex(self.weights)}")
        self._loop = loop_for(rule.update, strategy.rereads_history, interpret=interpret)
        self._cursor = np.zeros(1, dtype=np.int64)

    def advance(self, table: Floats, start: int, targets: Floats) -> None:
        """Show the periods from `start` on, and write the weights that follow each one."""
        try:
            self._loop(self.state, table, start, self.weights, targets, self._cursor)
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            self._require_portfolios(targets[: self._cursor[0]])  # bad weights may be what led to this
            raise Stumble(self.strategy, int(self._cursor[0]), _describe(error), error) from error
        self._require_portfolios(targets)

    def _require_portfolios(self, targets: Floats) -> None:
        if (row := first_off_simplex(targets)) >= 0:
            raise Stumble(self.strategy, row, _off_simplex(targets[row]))

    def findings(self) -> dict[str, float]:
        return self.strategy.findings(self.state)


class Mixture:
    """Members advanced side by side, on every core, and an allocator that is shown their growth."""

    def __init__(self, ensemble: Ensemble, n_assets: int, interpret: bool, jobs: int | None) -> None:
        self._members = [
            start(member, n_assets, interpret=interpret, jobs=jobs) for member in ensemble.members
        ]
        self._allocator = start(ensemble.allocator, len(self._members), interpret=interpret, jobs=jobs)
        self._jobs = jobs
        self._held = np.array([member.weights for member in self._members])
        self.rereads_history: bool = any(member.rereads_history for member in self._members)
        self.weights: Floats = self._allocator.weights @ self._held

    def advance(self, table: Floats, start: int, targets: Floats) -> None:
        step = max(_ENSEMBLE_CELLS // self._held.size, 1)
        for first in range(0, len(targets), step):
            try:
                self._advance_block(table, start + first, targets[first : first + step])
            except Stumble as stumble:
                stumble.row += first
                raise
        self.weights = targets[-1].copy()

    def _advance_block(self, table: Floats, start: int, targets: Floats) -> None:
        count, periods = len(self._members), len(targets)
        proposals = np.empty((count, *targets.shape))
        growth, shares = np.empty((2, periods, count))
        jobs = self._jobs if periods > 1 else 1
        parallel.answers(lambda k: self._members[k].advance(table, start, proposals[k]), range(count), jobs)
        _member_growth(self._held, proposals, table[start : start + periods], growth)
        self._allocator.advance(frozen(growth), 0, shares)
        _blend(proposals, shares, targets)

    def findings(self) -> dict[str, float]:
        return {}


def start(
    strategy: Strategy, n_assets: int, *, interpret: bool = False, jobs: int | None = None
) -> Single | Mixture:
    """Set a strategy going. `interpret` runs even kernels as plain Python."""
    if strategy.hindsight:
        raise SettingError(
            f"{strategy} uses hindsight: it needs the future, so it cannot be run or traded online."
        )
    if strategy.quadratic:
        remedy = (
            f"{strategy.key} keeps an assets x assets matrix. Use fewer assets, or a strategy such as eg."
        )
        limits.require_within(n_assets, limits.QUADRATIC_ASSETS, "assets", remedy)
    ensemble = strategy.ensemble()
    return Mixture(ensemble, n_assets, interpret, jobs) if ensemble else Single(strategy, n_assets, interpret)


@compiled
def _member_growth(held: Floats, proposals: Floats, ratios: Floats, growth: Floats) -> None:
    for member in range(len(held)):
        for row in range(len(ratios)):
            growth[row, member] = dot(proposals[member, row - 1] if row else held[member], ratios[row])
        copy(held[member], proposals[member, len(ratios) - 1])


@compiled
def _blend(proposals: Floats, shares: Floats, targets: Floats) -> None:
    for row in range(len(targets)):
        fill(targets[row], 0.0)
        for member in range(len(proposals)):
            add_scaled(targets[row], shares[row, member], proposals[member, row])


def _describe(error: Any) -> str:
    if isinstance(error, SolverError):
        return f"{error}. The data or the parameters are too extreme for it."
    if isinstance(error, numba.NumbaError):
        # numba repeats its preamble for each level of calls; the cause follows the last one.
        cause = str(error).rpartition("Failed in nopython mode pipeline")[2].partition("\n")[2] or str(error)
        return f"numba cannot compile its update. {' '.join(cause.partition('There are')[0].split())[:400]}"
    return f"{type(error).__name__}: {error}"


def _off_simplex(weights: Floats) -> str:
    if not np.isfinite(weights).all():
        return "its weights hold NaN or infinity."
    found = f"they sum to {weights.sum():.7g}, and the least is {weights.min():.4g}"
    return f"its weights must be 0 or more and sum to 1; {found}."
