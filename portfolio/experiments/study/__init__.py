"""Data sets x strategies x costs: the table that a paper prints."""
