"""Adjusted daily closes from Yahoo Finance."""

from portfolio.data.yahoo.download import OutageError, RateLimitError, UnknownTickerError
from portfolio.data.yahoo.fetch import fetch_quotes

__all__ = ["OutageError", "RateLimitError", "UnknownTickerError", "fetch_quotes"]
