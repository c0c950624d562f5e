"""A completed table of ratios, and what its blanks mean. No input or output."""
