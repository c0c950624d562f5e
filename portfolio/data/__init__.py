"""What users give us, read: prices as Quotes, the other tables of a run, and holdings."""
