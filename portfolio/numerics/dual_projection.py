"""The Euclidean or relative-entropy projection on a polytope, by Newton's method on the dual.

With a multiplier for each row, z = y - rows' multipliers, and the nearest point of the box is z, or exp(z),
clipped. So only the multipliers are unknown, and they are few. z is kept up to date by increments: the
entries that matter end near 0 with all their digits, however large y was.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.polytope import Constraints, SmallSystem, new_small_system, solve_small
from portfolio.numerics.vectors import add_scaled, copy, decay, dot, fill, largest_magnitude, plus

TOLERANCE = 1e-13  # on each row's sum
_FARTHEST = 1e12  # from further out, the answer is the same corner to 12 digits, and much harder to find
_PATIENCE = 12
_DAMPING = 1e-14  # makes the system solvable where rows are redundant, or have no weight left to move


class Dual(NamedTuple):
    multipliers: Floats  # above 0 where a row is held down, and below 0 where it is held up
    excess: Floats  # of each row, over the bound that applies to it
    z: Floats
    shift: Floats  # what a unit step takes off z
    response: Floats  # the derivative of each weight by its z
    trial: Floats
    previous: Floats
    free: Ints  # the weights that respond, which are few after a long step
    packed: Floats  # each binding row, on those
    system: SmallSystem


def new_dual(limits: Constraints) -> Dual:
    rows, n_assets = limits.rows.shape
    z, shift, response, trial, previous = np.zeros((5, n_assets))
    scratch = np.zeros(n_assets, dtype=np.int64), np.zeros((rows, n_assets)), new_small_system(rows)
    return Dual(np.zeros(rows), np.zeros(rows), z, shift, response, trial, previous, *scratch)


@large_kernel
def project(limits: Constraints, dual: Dual, entropic: np.bool_, weights: Floats) -> bool:
    """Go on from `dual.z` and its multipliers, and write the projection. False if the polytope is empty."""
    system = dual.system
    distance = largest_magnitude(dual.z)
    if distance > _FARTHEST:
        for i in range(len(weights)):
            dual.z[i] *= _FARTHEST / distance
    for attempt in range(200 + 20 * len(limits.rows)):
        copy(dual.previous, weights)
        _place(limits, dual, entropic, 0.0, weights)
        size = _binding_rows(limits, dual, weights)
        if size == 0:
            return True
        damping = _DAMPING
        if attempt > _PATIENCE and attempt % 3 == 0:
            # A weight that jumps from bound to bound, or sits on one, hides its response and causes a zigzag.
            damping = 1e-8
            for i in range(len(weights)):
                if weights[i] != dual.previous[i] and dual.response[i] == 0.0:
                    dual.response[i] = 1.0
        size = _newton_direction(limits, dual, size, damping)
        slope = 0.0
        scale = 0.0
        longest = math.inf
        for j in range(size):
            row = system.chosen[j]
            change = system.solution[j]
            slope = slope + change * dual.excess[row]
            scale = scale + abs(change)
            if change * dual.multipliers[row] < 0.0 and limits.least[row] < limits.most[row]:
                longest = min(longest, -dual.multipliers[row] / change)
        length = _step_length(limits, dual, entropic, weights, slope, 0.25 * TOLERANCE * scale, longest)
        if length == math.inf:
            return False
        add_scaled(dual.z, -length, dual.shift)
        for j in range(size):
            before = dual.multipliers[system.chosen[j]]
            after = before + length * system.solution[j]
            dual.multipliers[system.chosen[j]] = after if abs(after) > 1e-14 * abs(before) else 0.0
    return False


@kernel
def _place(limits: Constraints, dual: Dual, entropic: np.bool_, length: float, weights: Floats) -> None:
    """Write the weights after a step of this length, and their response."""
    z = dual.z
    shift = dual.shift
    response = dual.response
    lower = limits.lower
    upper = limits.upper
    for i in range(len(weights)):
        weights[i] = z[i] - length * shift[i]
    if entropic:
        for i in range(len(weights)):
            weights[i] = 4.0 * decay(min(weights[i] - math.log(4.0), 0.0))  # room above any cap
    for i in range(len(weights)):
        inside = (weights[i] > lower[i]) & (weights[i] < upper[i])
        response[i] = (weights[i] if entropic else 1.0) if inside else 0.0
    for i in range(len(weights)):
        weights[i] = min(max(weights[i], lower[i]), upper[i])


@kernel
def _binding_rows(limits: Constraints, dual: Dual, weights: Floats) -> int:
    """List the rows that have a multiplier or need one, and return their number; 0 if all is well."""
    size = 0
    worst = 0.0
    for row in range(len(limits.rows)):
        held = dot(limits.rows[row], weights)
        multiplier = dual.multipliers[row]
        if multiplier > 0.0 or (multiplier == 0.0 and held > limits.most[row] + TOLERANCE):
            dual.excess[row] = held - limits.most[row]
        elif multiplier < 0.0 or held < limits.least[row] - TOLERANCE:
            dual.excess[row] = held - limits.least[row]
        elif limits.least[row] == limits.most[row]:
            dual.excess[row] = held - limits.most[row]
        else:
            continue
        dual.system.chosen[size] = row
        size = size + 1
        worst = max(worst, abs(dual.excess[row]))
    return size if worst > TOLERANCE else 0


@kernel
def _newton_direction(limits: Constraints, dual: Dual, size: int, damping: float) -> int:
    """Solve for the multipliers' change, without the rows that would start with the wrong sign."""
    chosen, matrix, solution = dual.system
    count = 0
    for i in range(len(dual.response)):
        dual.free[count] = i
        count += dual.response[i] != 0.0
    while True:
        for j in range(size):
            members = limits.rows[chosen[j]]
            packed = dual.packed[j]
            for place in range(count):
                packed[place] = members[dual.free[place]]
                dual.trial[place] = packed[place] * dual.response[dual.free[place]]
            for k in range(j + 1):
                matrix[j, k] = dot(dual.trial[:count], dual.packed[k])
            matrix[j, j] += damping * (1.0 + matrix[j, j])
            solution[j] = dual.excess[chosen[j]]
        solve_small(dual.system, size)
        kept = 0
        for j in range(size):
            row = chosen[j]
            has_a_sign = dual.multipliers[row] == 0.0 and limits.least[row] < limits.most[row]
            if not (has_a_sign and solution[j] * dual.excess[row] < 0.0):
                chosen[kept] = row
                kept = kept + 1
        if kept == size:
            break
        size = kept
    fill(dual.shift, 0.0)
    for j in range(size):
        add_scaled(dual.shift, solution[j], limits.rows[chosen[j]])
    return size


@kernel
def _step_length(
    limits: Constraints,
    dual: Dual,
    entropic: np.bool_,
    weights: Floats,
    slope: float,
    noise: float,
    longest: float,
) -> float:
    """Where the dual's slope, which starts positive and only falls, reaches 0; infinite if it never does."""
    shift = dual.shift
    trial = dual.trial
    widest = largest_magnitude(dual.shift)
    low, high = 0.0, math.inf
    length = min(1.0 / max(widest, 1.0), longest)
    for _ in range(600):
        _place(limits, dual, entropic, length, trial)
        left = 0.0
        curvature = 0.0
        for i in range(len(shift)):
            left = plus(left, shift[i] * (trial[i] - weights[i]))
            curvature = plus(curvature, shift[i] * shift[i] * dual.response[i])
        left += slope
        if abs(left) <= noise or (abs(left) <= 1e-3 * slope and abs(left) <= 1e-3 * curvature * length):
            return length
        if left > 0.0 and length == longest:
            return length
        low, high = (length, high) if left > 0.0 else (low, length)
        newton = length + left / curvature if curvature > 0.0 else math.inf
        if high == math.inf:
            if length * max(widest, 1.0) > 1e200:
                return math.inf
            length = min(newton, 16.0 * length, longest)
        elif high - low <= 1e-15 * high:
            break
        else:
            length = newton if low < newton < high else 0.5 * (low + high)
    return length
