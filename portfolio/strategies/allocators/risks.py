"""The risk of each asset over the window, for the allocators that look at nothing else."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import centre, fill, scale, total
from portfolio.strategies.allocators.refitting import Refitted, Sample, has_whole_window


class Risks(NamedTuple):
    """`measure` fills in the first rows of the last three, one for each asset that has a risk."""

    sample: Sample
    risky: int  # how many assets are not cash
    assets: Ints
    deviations: Floats  # from its mean return, in each period
    sizes: Floats  # the norm of those, which is in proportion to the sample deviation


class RiskBased(Refitted):
    def new_risks(self, n_assets: int) -> Risks:
        return Risks(
            self.new_sample(n_assets),
            risky=n_assets - self.context.has_cash,
            assets=np.zeros(n_assets, dtype=np.int64),
            deviations=np.zeros((n_assets, self.window)),
            sizes=np.zeros(n_assets),
        )


@kernel
def measure(risks: Risks) -> int:
    """Returns how many assets have a risk. Cash and a price that stood still would draw all the money."""
    periods = risks.sample.periods
    count = 0
    for asset in range(risks.risky):
        if has_whole_window(risks.sample, asset):
            deviations = risks.deviations[count]
            for period in range(len(periods)):
                deviations[period] = periods[period, asset]
            risks.sizes[count] = math.sqrt(centre(deviations))
            if risks.sizes[count] > 0.0:
                risks.assets[count] = asset
                count += 1
    return count


@kernel
def share_out(risks: Risks, budgets: Floats, weights: Floats) -> None:
    """Weights in proportion to each measured asset's budget over its deviation; uniform if there is none."""
    fill(weights, 0.0 if len(budgets) else 1.0)
    for j in range(len(budgets)):
        weights[risks.assets[j]] = budgets[j] / risks.sizes[j]
    scale(weights, 1.0 / total(weights))
