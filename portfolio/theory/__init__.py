"""The comparators of regret, and the bounds on it. docs/reference/theory.md derives each."""
