"""What the `portfolio` command may do to its own process, and a library may not do to its caller's."""

from collections.abc import Callable

is_command = False
before_compiling: list[Callable[[], None]] = []  # each is called once, when machine code must first be made
