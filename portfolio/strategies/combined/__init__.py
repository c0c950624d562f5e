"""Strategies that are made of others, and keep their word after costs."""
