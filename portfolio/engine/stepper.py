"""Stepping a strategy by hand."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from portfolio import parallel
from portfolio.arrays import Floats, frozen
from portfolio.engine import runners
from portfolio.errors import DataError, SettingError
from portfolio.strategies.specs import as_strategy


class Stepper:
    """A strategy fed one period at a time, through the same loop as a backtest.

    `assets` is their number or their names. `interpret` runs the update as plain Python, for a debugger.
    """

    def __init__(self, strategy: Any, assets: int | Sequence[str], *, interpret: bool = False) -> None:
        self.assets = [str(asset) for asset in (range(assets) if isinstance(assets, int) else assets)]
        if not self.assets:
            raise SettingError("A strategy needs at least one asset.")
        self.strategy = as_strategy(strategy).bind(self.assets, 0.0)
        self.periods = 0
        self._runner = runners.start(self.strategy, len(self.assets), interpret=interpret)
        self._history = np.empty((1, len(self.assets)))

    def __repr__(self) -> str:
        return f"<Stepper {self.strategy}: {len(self.assets)} assets, {self.periods} periods seen>"

    @property
    def weights(self) -> Floats:
        """The weights to hold over the coming period."""
        return self._runner.weights.copy()

    def step(self, ratios: Any) -> Floats:
        """Reveal one period's price ratios, and return the next weights."""
        if hasattr(ratios, "keys") and set(ratios.keys()) == set(self.assets):
            ratios = [ratios[asset] for asset in self.assets]
        ratios = np.asarray(ratios, dtype=np.float64)
        if ratios.shape != (len(self.assets),) or not (ratios.min() >= 0 and ratios.max() < np.inf):
            raise DataError(f"A step needs {len(self.assets)} finite price ratios, each 0 or more.")
        parallel.checkpoint()
        row = self.periods if self._runner.rereads_history else 0
        if row == len(self._history):
            self._history = np.vstack([self._history, self._history])
        self._history[row] = ratios
        target = np.empty((1, len(self.assets)))
        try:
            self._runner.advance(frozen(self._history), row, target)
        except runners.Stumble as stumble:
            raise stumble.error(f"on period {self.periods + 1}") from stumble.cause
        self.periods += 1
        return target[0]
