"""Benchmarks: fixed weights, and the best ones in hindsight."""
