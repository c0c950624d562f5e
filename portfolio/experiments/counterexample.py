"""A search of small, hostile markets for one on which regret passes a strategy's bound."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from portfolio.analysis.regret import Regret, regret_at
from portfolio.arrays import Floats
from portfolio.engine.conformance import Trial
from portfolio.engine.run import run
from portfolio.errors import StrategyError

_PERIODS = 40
_MOVES = (1.05, 1.5, 2.0, 20.0)
_MUTATIONS = 40
_SWITCHES = 2


def require_sound_bounds(trial: Trial) -> None:
    """Try the classic hard markets, then mutate the one that came nearest."""
    random = np.random.default_rng(0)
    periods = min(_PERIODS, len(trial.signals) - 1)
    sizes = [len(trial.assets)] if trial.named else [2, len(trial.assets)]
    if not _regret(trial, np.ones((periods, sizes[0]))).checked:
        return
    markets = [market for size in sizes for market in _hard_markets(periods, size, random)]
    nearest, ratios = max(
        ((_nearness(trial, market), market) for market in markets), key=lambda pair: pair[0]
    )
    for _ in range(_MUTATIONS):
        changed = ratios.copy()
        start = random.integers(periods)
        changed[start : start + random.integers(1, periods + 1)] = np.exp(random.normal(size=ratios.shape[1]))
        if (nearness := _nearness(trial, changed)) > nearest:
            nearest, ratios = nearness, changed


def _hard_markets(periods: int, n_assets: int, random: np.random.Generator) -> Iterator[Floats]:
    time = np.arange(periods)
    winners = [0 * time, 0 * time - 1, time, time > periods // 3, np.log2(time + 1).astype(int)]
    for winner in (*winners, random.integers(n_assets, size=periods)):
        for move in _MOVES:
            yield np.where(np.arange(n_assets) == (winner % n_assets)[:, None], move, 1.0)


def _regret(trial: Trial, ratios: Floats) -> Regret:
    finished = run(trial.market(ratios), trial.strategy, trial.trading)
    return regret_at(finished, np.arange(1, len(ratios) + 1), _SWITCHES)


def _nearness(trial: Trial, ratios: Floats) -> float:
    """The largest share of a bound that regret reaches. If it passes one, that is the error."""
    regret = _regret(trial, ratios)
    shares = [0.0]
    for bound in regret.checked:
        if bound.failure and bound.failure.broken:
            rows = ratios[: bound.failure.period]
            table = pd.DataFrame(rows, range(1, len(rows) + 1), trial.assets[: ratios.shape[1]])
            raise StrategyError(
                f"Strategy {trial.strategy} breaks its {bound.kind.replace('_', '-')} bound in period "
                f"{len(rows)}: {bound.failure.reason}. The price ratios were:\n{table.to_string()}"
            )
        if bound.on in regret.table:
            usable = bound.values > 0
            shares.extend(regret.table[bound.on].to_numpy()[usable] / bound.values[usable])
    return float(np.nanmax(shares))
