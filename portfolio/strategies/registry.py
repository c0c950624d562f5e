"""The built-in strategies by name. The package fills this in, so that a mixture can name its members."""

from portfolio.strategies.base import Strategy

REGISTRY: dict[str, type[Strategy]] = {}
