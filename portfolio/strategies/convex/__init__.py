"""Online convex optimisation on the log loss: the strategies with regret bounds."""
