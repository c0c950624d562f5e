"""Array mathematics, written to be compiled by numba. No pandas here."""
