"""Points and masses that stand in for a Dirichlet prior on the simplex."""

from functools import lru_cache

import numpy as np

from portfolio.arrays import Floats

REPLICATES = 8


@lru_cache(maxsize=4)
def gauss_rule(n_assets: int, concentration: float, nodes: int) -> tuple[Floats, Floats]:
    """A product of Gauss-Jacobi rules by stick breaking: exact for polynomials of degree < 2 * nodes."""
    from scipy.special import roots_sh_jacobi

    taken = np.zeros((1, 0))
    rest = np.ones(1)
    masses = np.ones(1)
    for others in range(n_assets - 1, 0, -1):
        with np.errstate(all="ignore"):  # scipy evaluates 0/0 in a branch that it then discards
            shares, weights = roots_sh_jacobi(nodes, concentration * (others + 1) - 1, concentration)
        taken = np.column_stack([np.repeat(taken, nodes, axis=0), np.outer(rest, shares).ravel()])
        rest = np.outer(rest, 1 - shares).ravel()
        masses = np.outer(masses, weights).ravel()
    return np.column_stack([taken, rest]), masses / masses.sum()


@lru_cache(maxsize=1)
def sobol_rule(n_assets: int, concentration: float, count: int, seed: int) -> tuple[Floats, Floats]:
    """Independently scrambled Sobol sets, one after another, so that their spread gives an error."""
    from scipy.special import erfinv
    from scipy.stats import qmc

    generator = np.random.default_rng(seed)
    sets = []
    for _ in range(REPLICATES):
        uniform = qmc.Sobol(n_assets, rng=generator).random(count // REPLICATES) + 2.0**-31
        points = -np.log(uniform) if concentration == 1 else erfinv(uniform) ** 2
        for _ in range(12):  # make the set's mean uniform, as the prior's is: that was most of the error
            points /= points.mean(axis=0)
            points /= points.sum(axis=1, keepdims=True)
        sets.append(points)
    return np.vstack(sets), np.full(count, 1 / count)
