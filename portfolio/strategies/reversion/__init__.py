"""Mean reversion: a forecast and a step towards it. None has a guarantee."""
