"""A user's own class or function, dressed as a Strategy."""

import copy
import dataclasses
import inspect
import runpy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from portfolio.arrays import Floats
from portfolio.errors import SettingError, listing, suggestion
from portfolio.strategies.allocators.rolling import RollingFactory
from portfolio.strategies.base import Context, Strategy
from portfolio.strategies.parameters import to_float
from portfolio.theory.bound import Bound, Trajectory


def compiled(update: Callable[..., Any]) -> Any:
    """Decorate `def update(state, ratios, weights)`, which takes no `self`, to have numba compile it."""
    update.is_kernel = True  # type: ignore[attr-defined]
    return staticmethod(update)


def rolling(rule: Any, window: int | None = None, refit: int | None = None, **params: Any) -> Strategy:
    """A strategy from a function of past returns, or from an object with `fit(returns)` and `weights_`.

    Every `refit` periods (20) it is given the last `window` (60) simple returns of the assets that were
    listed throughout, as a DataFrame, and gives weights. `params` are the rule's own.
    """
    if not _fits_returns(rule):
        raise SettingError(f"rolling takes a function of returns, or an object with `fit`, not {rule!r}.")
    given = {name: value for name, value in {"window": window, "refit": refit}.items() if value is not None}
    return Custom(factory=_rolling_factory(rule), title=_title(rule)).with_params(given | params)


class Custom(Strategy):
    """How to make a user's object: a Strategy, anything with an `update` method, or a `rolling` fit."""

    factory: Callable[..., Any]
    title: str
    arguments: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    file: Path | None = None
    source: bytes = b""  # the file as it was run

    @classmethod
    def of(cls, rule: Any) -> Custom:
        """From a class, or from a function or an instance that each run then copies."""
        if _updates(rule):
            return cls(factory=_maker(rule), title=_title(rule))
        if _fits_returns(rule):
            return cls(factory=_rolling_factory(rule), title=_title(rule))
        raise SettingError(
            f"{rule!r} is not a strategy: give a name, a function of past returns, or an object with an "
            "update or a fit method."
        )

    @classmethod
    def from_file(cls, file: Path, name: str) -> Custom:
        """Run a Python file, and take one class, function or estimator from it."""
        if not file.is_file():
            raise SettingError(f"The strategy file {file} does not exist.")
        try:
            names = runpy.run_path(str(file), run_name=f"portfolio_rule_{file.stem}")
        except (Exception, SystemExit) as error:
            raise SettingError(t"{file} failed to load: {type(error).__name__}: {error}") from error
        rules = [
            each
            for each, value in names.items()
            if (isinstance(value, type) and _updates(value)) or _fits_returns(value)
        ]
        if name not in rules:
            raise SettingError(
                f"{file} has no class '{name}' with an update or a fit method, and no such function. "
                + suggestion(name, rules)
            )
        return dataclasses.replace(
            cls.of(names[name]), title=f"{file.name}:{name}", file=file.resolve(), source=file.read_bytes()
        )

    @property
    def key(self) -> str:  # type: ignore[override]
        return self.title

    @property
    def params(self) -> dict[str, Any]:
        return dict(self.arguments)

    @property
    def is_light(self) -> bool:
        """A plain rule takes as long either way. One that asks to be compiled may well need it."""
        rule = self.factory
        is_subclass = isinstance(rule, type) and issubclass(rule, Strategy)
        return not (is_subclass or getattr(getattr(rule, "update", None), "is_kernel", False))

    def with_params(self, params: Mapping[str, Any]) -> Self:
        accepted = inspect.signature(self.factory).parameters
        open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
        for name in params:
            if name not in accepted and not open_ended:
                raise SettingError(f"{self.key} has no parameter '{name}'. {suggestion(name, accepted)}")
        given = {name: typed(value) for name, value in params.items()}
        return dataclasses.replace(self, arguments={**self.arguments, **given})

    def bind(self, context: Context) -> Strategy:
        """A new object for each run, so that nothing it keeps on itself can reach another run."""
        rule = self.factory(**self.arguments)
        return (rule if isinstance(rule, Strategy) else _Plain(rule=rule)).bind(context)


def _updates(rule: Any) -> bool:
    if isinstance(rule, type) and Strategy in rule.__mro__[1:]:
        return True
    return callable(getattr(rule, "update", None)) and not isinstance(rule, Mapping | set)


def _is_estimator(rule: Any) -> bool:
    """As in scikit-learn and skfolio: an object that has `fit`, or its class."""
    return callable(getattr(rule, "fit", None)) and not inspect.ismodule(rule)


def _fits_returns(rule: Any) -> bool:
    return _is_estimator(rule) or (callable(rule) and not isinstance(rule, type))


def _title(rule: Any) -> str:
    return getattr(rule, "__name__", type(rule).__name__)


def _maker(rule: Any) -> Callable[..., Any]:
    return rule if isinstance(rule, type) else _Copies(rule)


def _rolling_factory(rule: Any) -> RollingFactory:
    if _is_estimator(rule):
        return RollingFactory.of_estimator(_title(rule), _maker(rule))
    return RollingFactory.of_function(_title(rule), rule)


class _Copies:
    """Makes copies of a user's instance, as its class makes objects: with other parameters, if given."""

    def __init__(self, rule: Any) -> None:
        self._rule = rule

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(type(self._rule))

    def __call__(self, **changes: Any) -> Any:
        rule = copy.deepcopy(self._rule)
        if not changes:
            return rule
        named = [
            name
            for name, parameter in self.__signature__.parameters.items()
            if name not in changes and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        if lost := [name for name in named if not hasattr(rule, name)]:
            title = type(rule).__name__
            raise SettingError(
                f"This {title} does not keep {listing(lost)} under that name, so it cannot be made again "
                f"with another {listing(changes)}. Pass the class {title} itself."
            )
        return type(rule)(**{name: getattr(rule, name) for name in named}, **changes)


class _Plain(Strategy):
    """An object with `update` and, if it needs them, `init`, `initial_weights` and `bounds`."""

    rule: Any

    @property
    def update(self) -> object:  # type: ignore[override]
        return self.rule.update

    @property
    def rereads_history(self) -> bool:  # type: ignore[override]
        return bool(getattr(self.rule, "rereads_history", False))

    @property
    def has_initial_weights(self) -> bool:
        return hasattr(self.rule, "initial_weights")

    def init(self, n_assets: int) -> Any:
        return getattr(self.rule, "init", super().init)(n_assets)

    def initial_weights(self, n_assets: int) -> Floats:
        return getattr(self.rule, "initial_weights", super().initial_weights)(n_assets)

    def bounds(self, run: Trajectory) -> list[Bound]:
        own = getattr(self.rule, "bounds", None)
        return own(run) if callable(own) else []


def typed(value: Any) -> Any:
    """Text as the number, truth value or None that it spells, if it spells one."""
    if isinstance(value, str):
        for convert in (int, to_float):
            try:
                return convert(value)
            except ValueError:
                continue
        return {"true": True, "false": False, "none": None}.get(value.lower(), value)
    return value
