"""TOML configs: their schema, what they ask for, and the one that a saved run writes."""
