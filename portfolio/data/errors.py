"""Faults in data that other code tells apart."""

from portfolio.errors import DataError


class DoubtfulMoveError(DataError):
    """A move looks like a fault in the data. `allow_jumps` gets past it."""


class ReadingOptionError(DataError):
    """A file is ambiguous, and the message names an option for reading that gets past it."""


class RepeatedDateError(DataError):
    """Two rows give one asset different values on one date."""
