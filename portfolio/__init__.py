"""Backtest online portfolio selection."""
