"""Following winners, and mixtures of strategies."""
