"""Every table that is not prices."""

from portfolio.data.tables.by_asset import read_costs, read_groups, read_universe
from portfolio.data.tables.dated import read_deposits, read_rates, read_signals, read_weights
