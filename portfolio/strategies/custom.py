"""A user's own class, dressed as a Strategy."""

import copy
import dataclasses
import inspect
import runpy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from portfolio.arrays import Floats
from portfolio.errors import SettingError, listing, suggestion
from portfolio.strategies.base import Context, Strategy
from portfolio.theory.bound import Bound, Trajectory


def compiled(update: Callable[..., Any]) -> Any:
    """Decorate `def update(state, ratios, weights)`, which takes no `self`, to have numba compile it."""
    update.is_kernel = True  # type: ignore[attr-defined]
    return staticmethod(update)


class Custom(Strategy):
    """How to make a user's object: a Strategy of their own, or anything with an `update` method."""

    factory: Callable[..., Any]
    title: str
    arguments: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    file: Path | None = None
    source: bytes = b""  # the file as it was run

    @classmethod
    def of(cls, rule: Any) -> Custom:
        """From a class, or from an instance that each run then copies."""
        if not callable(getattr(rule, "update", None)) or isinstance(rule, Mapping | set):
            raise SettingError(
                f"{rule!r} is not a strategy: give a name, or an object with an update method."
            )
        if isinstance(rule, type):
            return cls(factory=rule, title=rule.__name__)
        return cls(factory=_Copies(rule), title=type(rule).__name__)

    @classmethod
    def from_file(cls, file: Path, class_name: str) -> Custom:
        """Run a Python file, and take one class from it."""
        if not file.is_file():
            raise SettingError(f"The strategy file {file} does not exist.")
        try:
            names = runpy.run_path(str(file), run_name=f"portfolio_rule_{file.stem}")
        except (Exception, SystemExit) as error:
            raise SettingError(t"{file} failed to load: {type(error).__name__}: {error}") from error
        classes = [
            name
            for name, value in names.items()
            if isinstance(value, type) and (hasattr(value, "update") or Strategy in value.__mro__[1:])
        ]
        if class_name not in classes:
            hint = suggestion(class_name, classes)
            raise SettingError(t"{file} has no class '{class_name}' with an update method. {hint}")
        return cls(
            factory=names[class_name],
            title=f"{file.name}:{class_name}",
            file=file.resolve(),
            source=file.read_bytes(),
        )

    @property
    def key(self) -> str:  # type: ignore[override]
        return self.title

    @property
    def params(self) -> dict[str, Any]:
        return dict(self.arguments)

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
        for convert in (int, float):
            try:
                return convert(value)
            except ValueError:
                continue
        return {"true": True, "false": False, "none": None}.get(value.lower(), value)
    return value
