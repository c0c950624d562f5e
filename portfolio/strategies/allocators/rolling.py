"""A user's function of past returns, or estimator, as an allocator."""

import copy
import inspect
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.numerics.compiler import compiled
from portfolio.strategies.allocators.refitting import Refitted, Sample, has_whole_window, take_in_listed

type State = tuple[Sample, deque[Any]]  # with the close at which each period of the window ended

_take_in = compiled(take_in_listed)


class Rolling(Refitted):
    """`fit` takes the window's returns, of the assets that were listed throughout it, and gives weights."""

    key = "rolling"
    fit: Callable[[pd.DataFrame], Any]

    def init(self, n_assets: int) -> State:
        return self.new_sample(n_assets), deque(maxlen=self.window)

    def update(self, state: State, ratios: Floats, weights: Floats, now: Any) -> Any:
        sample, closes = state
        is_due = _take_in(sample, ratios, now.listed)
        closes.append(int(sample.seen[0]) if now.date is None else now.date)
        if not is_due:
            return None
        shown = [asset for asset in range(len(weights)) if has_whole_window(sample, asset)]
        if not shown:
            return self.initial_weights(len(weights))
        oldest_first = np.roll(sample.periods[:, shown], -sample.seen[0], axis=0)
        names = [now.assets[asset] for asset in shown]
        return _by_name(self.fit(pd.DataFrame(oldest_first - 1, list(closes), names)), names, now.assets)


def _by_name(weights: Any, shown: list[str], assets: tuple[str, ...]) -> Any:
    """A position counts among the assets that were shown, which may not be all."""
    if isinstance(weights, pd.Series | Mapping):
        if any(not isinstance(label, str) and str(label) not in assets for label in dict(weights)):
            raise ValueError("its weights are not labelled by asset. Use returns.columns, or give an array.")
        return weights
    if np.shape(weights) != (len(shown),):
        gave = "None" if weights is None else f"shape {np.shape(weights)}"
        raise ValueError(f"it gave {gave}, not a weight for each of the {len(shown)} assets in `returns`")
    return dict(zip(shown, weights, strict=True))


class RollingFactory:
    """Makes a `Rolling` as a class would. Its parameters are `window`, `refit` and the rule's own."""

    def __init__(self, title: str, own: inspect.Signature, make_fit: Callable[..., Any]) -> None:
        self._title = title
        self._own = own
        self._make_fit = make_fit
        for name in Rolling.declared():
            if name in own.parameters:
                raise SettingError(
                    f"{title} has a parameter '{name}' of its own, but that name is taken. Rename it."
                )

    @classmethod
    def of_function(cls, title: str, function: Callable[..., Any]) -> RollingFactory:
        try:
            keywords = inspect.signature(partial(function, None))
        except ValueError:
            raise SettingError(f"{title} must take the past returns as its first parameter.") from None
        return cls(title, keywords, partial(_with_keywords, function))

    @classmethod
    def of_estimator(cls, title: str, make: Callable[..., Any]) -> RollingFactory:
        """`make` takes the estimator's parameters, and gives a new one."""
        return cls(title, inspect.signature(make), partial(_fresh_fits, make))

    @property
    def __signature__(self) -> inspect.Signature:
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default)
            for name, field in Rolling.declared().items()
        ]
        parameters = [*self._own.parameters.values(), *shared]
        return inspect.Signature(sorted(parameters, key=lambda parameter: parameter.kind))

    def __call__(self, **params: Any) -> Rolling:
        shared = {name: params.pop(name) for name in Rolling.declared() if name in params}
        return Rolling(fit=self._make_fit(**params), **shared)


def _with_keywords(function: Callable[..., Any], /, **keywords: Any) -> Callable[[pd.DataFrame], Any]:
    """On a copy, so that what a callable object keeps on itself cannot reach another run."""
    inspect.signature(function).bind(None, **keywords)  # fail now, and not when the window is full
    return partial(copy.deepcopy(function), **keywords)


def _fresh_fits(make: Callable[..., Any], /, **params: Any) -> Callable[[pd.DataFrame], Any]:
    unfitted = make(**params)

    def fit(returns: pd.DataFrame) -> Any:
        estimator = copy.deepcopy(unfitted)
        estimator.fit(returns)
        return estimator.weights_

    return fit
