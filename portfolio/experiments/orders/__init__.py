"""The trades that take real holdings to a strategy's next weights: one close of the backtest's ledger.

`plan.py` takes a run from start to end. It opens an entry from the holdings (`stated.py`) and the journal
(`carrying.py`), reruns the strategy (`replay.py`), asks what is due (`calendar.py`), and trades (`trade.py`).
`journal.py` is the file's format, and `guards.py` has what stops a run.
"""

from portfolio.experiments.orders.journal import open_journal
from portfolio.experiments.orders.plan import plan_orders
from portfolio.experiments.orders.result import Orders
