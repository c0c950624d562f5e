"""Could luck explain a lead? A studentised circular block bootstrap, with Romano and Wolf's stepdown."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints

RESAMPLES = 2000
CONFIDENCE = 0.95
UNLIKELY = 0.025  # the one-sided p-value that matches the interval
SEED = 0
FEWEST_PERIODS = 30
_LEAST_SPREAD = 0.1  # of the series' own: a resample of like blocks would look infinitely lucky
_BATCHES = 20  # so that the resamples of a long run fit in memory


class Evidence(NamedTuple):
    """About the mean of one series. The p-values are one-sided, that it is not above 0."""

    low: float
    high: float
    p_value: float
    p_adjusted: float | None


def block_length(periods: int) -> int:
    return max(round(periods ** (1 / 3)), 1)


def weigh(
    leads: Mapping[str, Floats], family: Collection[str], starts: Mapping[str, int] | None = None
) -> dict[str, Evidence]:
    """Test each series. Those of the `family` also get a p-value that allows for the others.

    `starts` has the period in which each begins; without it they end together. A series that is too short or
    not finite is left out.
    """
    leads = {
        name: lead for name, lead in leads.items() if len(lead) >= FEWEST_PERIODS and np.isfinite(lead).all()
    }
    if not leads:
        return {}
    starts = {name: starts[name] if starts else -len(lead) for name, lead in leads.items()}
    first = min(starts.values())
    periods = max(starts[name] + len(lead) for name, lead in leads.items()) - first
    means = np.array([lead.mean() for lead in leads.values()])
    block_means = np.array(
        [_centred_block_means(leads[name], starts[name] - first, periods) for name in leads]
    )
    blocks = round(periods / block_length(periods))
    errors, spreads = _resample(block_means, blocks)
    spread = block_means.std(axis=1)
    observed = _ratio(means, spread)
    by_luck = _ratio(errors, np.maximum(spreads, _LEAST_SPREAD * spread[:, None]))
    members = np.flatnonzero([name in family for name in leads])
    adjusted = _stepdown(observed, by_luck, members)
    tails = np.quantile(errors, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1)
    return {
        name: Evidence(
            float(means[row] + tails[0, row]),
            float(means[row] + tails[1, row]),
            _share_reaching(by_luck[row], observed[row]),
            adjusted.get(row),
        )
        for row, name in enumerate(leads)
    }


def _centred_block_means(lead: Floats, start: int, periods: int) -> Floats:
    """For the block that starts at each period. A shorter series is padded, so that dates stay together."""
    length = block_length(periods)
    centred = np.zeros(periods)
    centred[start : start + len(lead)] = (lead - lead.mean()) * periods / len(lead)
    running = np.concatenate([[0.0], centred, centred[: length - 1]]).cumsum()
    return (running[length:] - running[:-length]) / length


def _resample(block_means: Floats, blocks: int) -> tuple[Floats, Floats]:
    """Series x resamples: the mean and the deviation of the blocks drawn. All share the same draws."""
    generator = np.random.default_rng(SEED)
    size = RESAMPLES // _BATCHES
    means, squares = np.empty((2, len(block_means), RESAMPLES))
    for start in range(0, RESAMPLES, size):
        starts = generator.integers(block_means.shape[1], size=(size, blocks))
        for row, series in enumerate(block_means):
            drawn = series.take(starts)
            means[row, start : start + size] = drawn.mean(axis=1)
            squares[row, start : start + size] = np.einsum("ij,ij->i", drawn, drawn) / blocks
    return means, np.sqrt(np.maximum(squares - means**2, 0.0))


def _ratio(means: Floats, spreads: Floats) -> Floats:
    """Rounding errors count as no difference, however steady they are."""
    return np.where(np.abs(means) > 1e-14, means / np.maximum(spreads, 1e-14), 0.0)


def _share_reaching(by_luck: Floats, observed: float) -> float:
    return (1 + int((by_luck >= observed).sum())) / (1 + len(by_luck))


def _stepdown(observed: Floats, by_luck: Floats, members: Ints) -> dict[int, float]:
    """Each lead is held against the luckiest of itself and the weaker ones."""
    strongest_first = members[np.argsort(-observed[members], kind="stable")]
    luckiest = np.maximum.accumulate(by_luck[strongest_first[::-1]], axis=0)[::-1]
    shares = [_share_reaching(*pair) for pair in zip(luckiest, observed[strongest_first], strict=True)]
    return dict(zip(strongest_first.tolist(), np.maximum.accumulate(shares).tolist(), strict=True))
