"""Work that takes many runs: comparisons, studies, tuning, simulations and orders."""
