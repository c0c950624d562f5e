"""Keeping a trade within the mandate, with the assets that can be traded at its close."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.feasible.mandate import Mandate
from portfolio.feasible.polytope import try_projection
from portfolio.market.listings import GAP, QUOTED, UNLISTED
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.dual_projection import Dual, new_dual
from portfolio.numerics.polytope import Constraints
from portfolio.numerics.vectors import copy, dot, total

_EAGERNESS = 10.0  # added to each weight, so that a projection invests all that the limits let it


class Compliance(NamedTuple):
    mandate: Constraints
    today: Constraints  # scratch: the same, for what can be traded at this close
    dual: Dual
    wish: Floats  # scratch


def new_compliance(mandate: Mandate | None) -> Compliance | None:
    if mandate is None:
        return None
    limits = mandate.constraints
    today = Constraints(*(part.copy() for part in limits))
    return Compliance(limits, today, new_dual(limits), np.zeros(len(limits.lower)))


@large_kernel
def comply(compliance: Compliance, status: Codes, frozen: np.bool_, weights: Floats) -> None:
    """Move the weights to the nearest that meet the limits, leaving those with no quote if they are `frozen`.

    Where none do, the sum may fall; and where that is not enough, the floors go.
    """
    mandate = compliance.mandate
    today = compliance.today
    for i in range(len(weights)):
        today.lower[i] = mandate.lower[i]
        today.upper[i] = mandate.upper[i]
        if status[i] == UNLISTED or (frozen and status[i] == GAP):
            today.lower[i] = today.upper[i] = weights[i]
    for row in range(1, len(today.rows)):
        today.most[row] = max(mandate.most[row], _fixed_part(today, status, frozen, row))
        today.least[row] = min(mandate.least[row], dot(today.rows[row], today.upper))
    today.least[0] = today.most[0] = total(weights)
    copy(compliance.wish, weights)
    for attempt in range(3):
        if try_projection(today, compliance.dual, weights):
            return
        today.least[0] = -math.inf
        for i in range(len(weights)):
            weights[i] = compliance.wish[i] + _EAGERNESS
        if attempt == 1:
            for i in range(len(weights)):
                if status[i] == QUOTED or (status[i] == GAP and not frozen):
                    today.lower[i] = 0.0
            for row in range(len(today.rows)):
                today.least[row] = -math.inf
    copy(weights, compliance.wish)


@kernel
def room_under_caps(compliance: Compliance | None, weights: Floats, frozen: Floats, asset: int) -> float:
    """How much more of an asset its cap and its groups' allow, beside these weights and the frozen ones."""
    if compliance is None:
        return math.inf
    mandate = compliance.mandate
    room = mandate.upper[asset] - weights[asset]
    for row in range(1, len(mandate.rows)):
        if mandate.rows[row, asset] > 0.0:
            held = dot(mandate.rows[row], weights) + dot(mandate.rows[row], frozen)
            room = min(room, mandate.most[row] - held)
    return room


@kernel
def _fixed_part(today: Constraints, status: Codes, frozen: np.bool_, row: int) -> float:
    held = 0.0
    if frozen:
        for i in range(len(status)):
            held += today.rows[row, i] * today.lower[i] if status[i] == GAP else 0.0
    return held
