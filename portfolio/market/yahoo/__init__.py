"""Adjusted daily closes from Yahoo Finance."""

from portfolio.market.yahoo.download import OutageError, RateLimitError, UnknownTickerError
from portfolio.market.yahoo.fetch import fetch_quotes

__all__ = ["OutageError", "RateLimitError", "UnknownTickerError", "fetch_quotes"]
