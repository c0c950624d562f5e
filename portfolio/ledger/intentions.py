"""Targets as the ledger would take them up: on the listed assets, and within the mandate."""

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.feasible.mandate import Mandate
from portfolio.ledger.compliance import Compliance, comply, new_compliance
from portfolio.ledger.position import spread_unlisted
from portfolio.market.listings import UNLISTED
from portfolio.numerics.compiler import compiled


def as_wanted(targets: Floats, status: Codes, risky: int, mandate: Mandate | None) -> Floats:
    """Both tables have a row for each of some closes."""
    wanted = targets.copy()
    if (status == UNLISTED).any():
        _spread(wanted, status, risky)
    if mandate is not None:
        _comply(new_compliance(mandate), wanted, status)
    return wanted


@compiled
def _spread(weights: Floats, status: Codes, risky: int) -> None:
    for close in range(len(weights)):
        spread_unlisted(weights[close], status[close], risky)


@compiled
def _comply(compliance: Compliance, weights: Floats, status: Codes) -> None:
    for close in range(len(weights)):
        comply(compliance, status[close], np.bool_(False), weights[close])
