"""A parameter grid, judged walk-forward."""
