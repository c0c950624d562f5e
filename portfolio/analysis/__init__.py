"""What a run means: hindsight, regret and bounds, metrics, orders, tuning and simulation."""
