"""The set K of portfolios that may be held, as a value that a rule keeps in its state."""

from typing import TypeAlias

from portfolio.feasible.simplex import Simplex

FeasibleSet: TypeAlias = Simplex
