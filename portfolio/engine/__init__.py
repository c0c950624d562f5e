"""The two stages of a backtest: the day loop makes targets, and the ledger trades them."""
