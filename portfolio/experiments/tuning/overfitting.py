"""How much of the best candidate's record is owed to having tried many."""

import itertools
import math
from statistics import NormalDist

import numpy as np

from portfolio.arrays import Floats

MOST_BLOCKS = 16


def block_edges(start: int, stop: int) -> list[int]:
    """An even number of equal blocks of periods."""
    count = min(MOST_BLOCKS, (stop - start) // 2 * 2)
    return [start + (stop - start) * block // max(count, 1) for block in range(count + 1)]


def overfitting_probability(block_scores: Floats) -> float | None:
    """Bailey, Borwein, Lopez de Prado and Zhu (2017), from candidates x blocks of log growth.

    Over every way to halve the blocks: how often the best candidate on one half is no better than the
    median on the other.
    """
    count, blocks = block_scores.shape
    scores = np.maximum(block_scores, -1e6)  # ruin
    if count < 2 or blocks < 2 or not np.ptp(scores, axis=0).max() > 1e-12:
        return None
    halves = np.array(list(itertools.combinations(range(blocks), blocks // 2)))
    chosen = np.zeros((len(halves), blocks))
    np.put_along_axis(chosen, halves, 1.0, axis=1)
    totals = scores.sum(axis=1)
    failures = 0
    for part in np.array_split(chosen, len(chosen) * count // 2**17 + 1):
        inside = part @ scores.T
        outside = totals - inside
        picked = np.take_along_axis(outside, inside.argmax(axis=1)[:, None], axis=1)
        beaten = np.count_nonzero(outside < picked, axis=1)
        beaten_by = np.count_nonzero(outside > picked, axis=1)
        failures += int((beaten <= beaten_by).sum())
    return failures / len(halves)


def chance_level(count: int) -> float:
    """The overfitting probability of so many unrelated candidates with no skill.

    The pick is then as likely to take one rank as another, and the median rank itself counts as a failure.
    """
    return math.ceil(count / 2) / count


def deflated_sharpe(growth: Floats, sharpe: float | None, tried: Floats) -> float | None:
    """Bailey and Lopez de Prado (2014): the probability that the true Sharpe ratio is above what the
    best of so many unskilled tries would show. The ratios are for one period."""
    tried = tried[np.isfinite(tried)]
    if sharpe is None or len(tried) < 2:
        return None
    normal = NormalDist()
    count = len(tried)
    euler = np.euler_gamma
    expected_best = (1 - euler) * normal.inv_cdf(1 - 1 / count) + euler * normal.inv_cdf(
        1 - 1 / (count * math.e)
    )
    standard = (growth - growth.mean()) / growth.std()
    variance = 1 - (standard**3).mean() * sharpe + ((standard**4).mean() - 1) / 4 * sharpe**2
    if not variance > 0:
        return None
    # Luck spreads the tries by at most one standard error; any more is a real difference between them.
    luck = min(tried.std(ddof=1), 1 / math.sqrt(len(growth) - 1))
    return normal.cdf((sharpe - luck * expected_best) * math.sqrt((len(growth) - 1) / variance))
