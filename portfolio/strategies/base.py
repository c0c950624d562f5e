"""The strategy protocol."""

import copy
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

import numpy as np
import pandas as pd

from portfolio.arrays import Flags, Floats, Ints
from portfolio.errors import SettingError, suggestion
from portfolio.feasible import FeasibleSet, Simplex
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Trading
from portfolio.strategies.parameters import Rule, spell, spell_all
from portfolio.theory.bound import Bound, Trajectory
from portfolio.theory.promise import Outcome, Promise


class Context(NamedTuple):
    """What a strategy may know before the first close."""

    assets: tuple[str, ...]
    feasible: FeasibleSet
    rates: Floats  # what trading each asset costs
    lag: int = 0
    has_cash: bool = False  # if so, it is the last asset
    periods_per_year: Floats | None = None  # as the dates up to each close have it, or one figure for all

    @classmethod
    def of(cls, assets: int | Sequence[str]) -> Context:
        """On the whole simplex, with no friction. `assets` is their number or their names."""
        names = tuple(map(str, range(assets) if isinstance(assets, int) else assets))
        return cls(names, Simplex.of(len(names)), np.zeros(len(names)))

    @classmethod
    def on(cls, market: Market, rates: Floats, lag: int) -> Context:
        """`rates` are those of the assets other than cash."""
        with_cash = np.append(rates, 0.0) if market.has_cash else rates
        feasible = Simplex.of(len(market.assets))
        pace = market.remembered("periods per year so far", lambda: _periods_per_year_so_far(market))
        return cls(market.assets, feasible, with_cash, lag, market.has_cash, pace)


def _periods_per_year_so_far(market: Market) -> Floats | None:
    years = market.elapsed_years
    return None if years is None else np.arange(len(years)) / np.maximum(years, 1e-300)


class Now(NamedTuple):
    """The close at which a compiled `update` is choosing."""

    holdings: Floats  # the real weights before trading, with the trades that a lag is holding back
    tradable: Flags
    listed: Flags
    signals: Floats
    wealth: float  # net and time-weighted, from 1 at the first purchase
    peak: float  # the most that `wealth` has been
    proposed: Floats  # for a wrapper, the target of the rule that it holds


class Preset(NamedTuple):
    """Targets that are set in advance, so that no `update` has to run."""

    targets: Floats  # a row for each close, or one row for all
    rebalance: str | Ints | None = None  # its own calendar, or the closes at which a new target is set
    notes: tuple[str, ...] = ()


class Ensemble(NamedTuple):
    """Members that run side by side, and a strategy that treats them as its assets."""

    members: Sequence[Strategy]
    allocator: Strategy


class Paper(NamedTuple):
    """A paper account that follows one member's targets, going this part of the way at each trade."""

    name: str
    member: int
    prior: float  # its share of the money at the first purchase
    speed: float = 1.0


class Netted(NamedTuple):
    """Members that paper accounts follow, after costs. The real account holds the sum of those."""

    members: Sequence[Strategy]
    accounts: Sequence[Paper]


class Wrapped(NamedTuple):
    """One member, which does not see cash. The strategy's own `update` is shown its targets."""

    members: Sequence[Strategy]


class Split(NamedTuple):
    """One member, of which each value of a signal has its own copy."""

    members: Sequence[Strategy]
    signal: str | None


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclasses.dataclass(frozen=True, repr=False)
class Strategy:
    """A frozen, validated set of parameters, with `init` and `update`.

    `update(state, ratios, weights)` sees one period's ratios, and overwrites the weights held over
    that period with the next ones. With a fourth parameter it is also shown `now`. It is compiled if it
    is a kernel. A subclass's docstring gives its title, then its rule.
    """

    key: ClassVar[str]
    paper: ClassVar[str] = ""
    guarantee: ClassVar[str] = "none"
    work: ClassVar[str] = "O(n)"  # in one period
    hindsight: ClassVar[bool] = False
    # "native" if it keeps to `self.feasible`; else its targets are "projected", or the mandate is "ignored"
    under_mandate: ClassVar[str] = "projected"
    quadratic: ClassVar[bool] = False  # keeps an assets x assets matrix
    rereads_history: ClassVar[bool] = False  # `update` gets every period so far, the latest last
    iterates: ClassVar[bool] = False  # a period may take many passes over the assets
    reads_ledger: ClassVar[bool] = True  # False if its `now` is never asked for holdings, wealth or peak
    update: ClassVar[Callable[..., Any]]
    context: ClassVar[Context]  # set by `bind`, on a copy

    def __init_subclass__(cls) -> None:
        if "key" not in cls.__dict__:
            cls.key = cls.__name__
        dataclasses.dataclass(frozen=True, kw_only=True, repr=False)(cls)

    def __post_init__(self) -> None:
        for name, field in self.declared().items():
            value = getattr(self, field.name)
            rule = self.rule_of(name)
            if value is None and field.default is None:
                continue
            try:
                object.__setattr__(self, field.name, rule.convert(value))
            except SettingError:
                raise
            except ValueError, TypeError, OverflowError:
                raise SettingError(
                    f"{self.key}: {name} must be {rule.wanted}, not '{spell(value)}'."
                ) from None
        self.validate()

    def validate(self) -> None:
        """Refuse combinations of parameters that make no sense."""

    def refuse_together(self, first: str, second: str) -> None:
        if getattr(self, first) is not None and getattr(self, second) is not None:
            raise SettingError(f"{self.key}: give {first} or {second}, not both.")

    @classmethod
    @functools.cache
    def declared(cls) -> dict[str, dataclasses.Field[Any]]:
        """The parameters, by the names that users type."""
        return {
            field.name.rstrip("_"): field for field in dataclasses.fields(cls) if "rule" in field.metadata
        }

    @classmethod
    def rule_of(cls, name: str) -> Rule:
        return cls.declared()[name].metadata["rule"]

    @property
    def params(self) -> dict[str, Any]:
        """The parameters that differ from their defaults."""
        values = {name: (getattr(self, field.name), field.default) for name, field in self.declared().items()}
        return {name: value for name, (value, default) in values.items() if value != default}

    def with_params(self, params: Mapping[str, Any]) -> Self:
        """A copy with some parameters changed; their values may be text."""
        declared = self.declared()
        for name in params:
            if name not in declared:
                option = Trading.declared().get(name)
                hint = (
                    t"Set it for the run, with {Flag(option.flags[-1])}."
                    if option
                    else suggestion(name, declared)
                )
                raise SettingError(t"{self.key} has no parameter '{name}'. {hint}")
        return dataclasses.replace(self, **{declared[name].name: value for name, value in params.items()})

    def settings(self, n_assets: int) -> dict[str, Any]:
        """Every parameter as it is used, with those that are derived from others."""
        return {name: getattr(self, field.name) for name, field in self.declared().items()}

    @property
    def first_date(self) -> pd.Timestamp | None:
        """The date before which it has no target, if there is one."""
        return None

    def __str__(self) -> str:
        return f"{self.key}:{spell_all(self.params)}" if self.params else self.key

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    def terms(self, trading: Trading) -> Trading:
        """The run's terms, with any that its own parameters set."""
        return trading

    def bind(self, context: Context) -> Strategy:
        """A copy for one run. The methods below are called on that copy."""
        bound = copy.copy(self)
        object.__setattr__(bound, "context", context)
        return bound

    @property
    def feasible(self) -> FeasibleSet:
        return self.context.feasible

    def initial_weights(self, n_assets: int) -> Floats:
        return self.feasible.centre.copy()

    @property
    def has_initial_weights(self) -> bool:
        """If not, a rule that takes `now` is asked for its first purchase too."""
        return type(self).initial_weights is not Strategy.initial_weights

    def init(self, n_assets: int) -> Any:
        """The state that `update` works on: numbers and arrays, in a tuple."""
        return ()

    def preset(self, market: Market, first: int) -> Preset | None:
        """The targets of a strategy that does not learn, for money invested at close `first`."""
        return None

    def ensemble(self) -> Ensemble | Netted | Wrapped | Split | None:
        """The parts of a strategy that is made of others."""
        return None

    def bounds(self, run: Trajectory) -> list[Bound]:
        """What the theory promises for this run, with its assumptions checked."""
        return []

    def promises(self, outcome: Outcome) -> list[Promise]:
        """What it promises of the net wealth, at every close."""
        return []

    @property
    def is_light(self) -> bool:
        """Whether it is quick enough as plain Python, on a small market."""
        return not (self.iterates or self.rereads_history or self.ensemble())

    @property
    def needs_peak(self) -> bool:
        """Whether it, or a member, goes by the most that the account has been worth."""
        return False

    @property
    def needs_cash(self) -> bool:
        """Whether it, or a member, keeps some of its money in the cash asset."""
        return False

    def findings(self, state: Any) -> dict[str, float]:
        """Figures to report from the final state."""
        return {}

    @property
    def penalty(self) -> float:
        """m, if the strategy's loss includes m |x|^2 / 2."""
        return 0.0
