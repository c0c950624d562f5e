"""Weights that are fitted again, now and then, on a trailing window."""
