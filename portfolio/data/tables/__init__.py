"""Every table that is not prices. `reading` opens them all; `dated` and `listed` find their columns."""

from portfolio.data.tables.costs import read_costs
from portfolio.data.tables.deposits import read_deposits
from portfolio.data.tables.groups import read_groups
from portfolio.data.tables.series import read_rates, read_signals
from portfolio.data.tables.universe import read_universe
from portfolio.data.tables.volumes import read_volumes
from portfolio.data.tables.weights import read_weights
