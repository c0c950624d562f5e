"""The public Python interface. `portfolio` exports all of it."""

from portfolio.analysis.orders import Orders
from portfolio.api.functions import backtest, compare, compare_config, orders, simulate, tune
from portfolio.api.results import Comparison, Result, Simulation, Tuning
from portfolio.engine.conformance import check_strategy
from portfolio.engine.stepper import Stepper
from portfolio.loading import load
from portfolio.market.market import Market
from portfolio.strategies.base import Strategy
from portfolio.strategies.custom import compiled
