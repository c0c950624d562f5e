"""The loop: at each close a strategy observes and decides, the ledger trades, and prices drift."""
