"""Price tables: where they come from and what their blanks mean."""
