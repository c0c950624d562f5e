"""The ways in which a download from Yahoo fails, for programs that catch them."""

from portfolio.errors import DataError, listing


class UnknownTickerError(DataError):
    """Yahoo has no prices under this symbol."""

    @classmethod
    def naming(cls, *symbols: str) -> UnknownTickerError:
        return cls(
            f"Yahoo has no prices for {listing(symbols, len(symbols))}: unknown or delisted. "
            "Check the spelling on finance.yahoo.com; share classes take a dash (BRK-B) and most "
            "exchanges a suffix (SAP.DE)."
        )


class RateLimitError(DataError):
    """Yahoo kept refusing requests because there were too many."""


class OutageError(DataError):
    """Yahoo cannot be reached, or its answer cannot be used."""
