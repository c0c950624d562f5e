"""The public Python interface. `portfolio` exports all of it."""

from portfolio.api.commands import (
    backtest,
    check_strategy,
    compare,
    compare_config,
    simulate,
    simulate_config,
    study,
    tune,
    tune_config,
)
from portfolio.api.ordering import orders
from portfolio.api.results import Comparison, Result, Simulation, Study, Tuning
from portfolio.engine.stepper import Stepper
from portfolio.experiments.orders import Orders
from portfolio.loading import load
from portfolio.market.market import Market
from portfolio.strategies.base import Strategy
from portfolio.strategies.custom import compiled, rolling
from portfolio.theory.bound import Bound
