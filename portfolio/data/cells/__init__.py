"""Any file of rows and columns as a grid of cells, and cells as numbers, dates and names.

A file goes through `sources` (its format), `delimited` (its cells), `headers` and `remarks` (which rows are
data). Vendors' headings are in `headings`.
"""
