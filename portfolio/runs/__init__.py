"""Configs and run folders. `plan` reads a config, `writing` saves a folder, and `reading` opens one."""
