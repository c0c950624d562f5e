"""Plain figures of one run: metrics, regret, and how it stands against the benchmark."""
