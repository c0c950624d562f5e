"""Strategies in, targets out.

`run.py` is the door. `starting.py` makes a `Simulator`, which takes a runner (`runners.py`) and a ledger
through the closes in the one loop (`loop.py`), and keeps the `Decisions` that came of it.
"""
