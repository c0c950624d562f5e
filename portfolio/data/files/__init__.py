"""Price files as people save them.

A file goes through `sources` (bytes to a grid of cells), `layouts` (which columns are whose), `values` (one
column for each asset), `kinds` (what the numbers are) and `joining`. Vendors' headings are in `headings`.
"""

from portfolio.data.files.prices import read_quotes
