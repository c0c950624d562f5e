"""Adjusted daily closes from Yahoo Finance."""

from portfolio.data.prices.yahoo.fetch import fetch_quotes
