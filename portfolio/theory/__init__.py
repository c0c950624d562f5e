"""The comparators of regret, and the bounds on it. docs/theory.md derives each."""
