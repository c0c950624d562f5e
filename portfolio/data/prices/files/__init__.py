"""Price files as people save them.

A grid of cells goes through `layouts` (which columns are whose), `values` (one column for each asset),
`kinds` (what the numbers are), `actions` (splits and dividends) and `joining`.
"""

from portfolio.data.prices.files.reading import read_quotes
