"""Targets in, a book out. The ledger knows no strategy.

`ledger.py` is the door. Behind it, `settling.py` takes one close from deposit to drift. `trading.py` is the
trade in the middle: `planning.py` says what it aims at, `orders.py` sizes it, and `costs.py` prices it.
"""

from portfolio.ledger.book import Book, Statement, log_wealth
from portfolio.ledger.ledger import Ledger, RealClose, RealHoldings
from portfolio.ledger.state import Rules
