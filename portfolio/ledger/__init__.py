"""Targets in, a book out. The ledger knows no strategy."""
