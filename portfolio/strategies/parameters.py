"""Declaring a strategy's parameters. Validation, help and the docs table all derive from this."""

import dataclasses
import numbers
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

SMALLEST, LARGEST = 1e-15, 1e15


class Rule(NamedTuple):
    meaning: str
    wanted: str
    convert: Callable[[Any], Any]  # raises ValueError or TypeError on a bad value


def parameter(default: Any, meaning: str, wanted: str, convert: Callable[[Any], Any]) -> Any:
    return dataclasses.field(default=default, metadata={"rule": Rule(meaning, wanted, convert)})


def number(default: float | None, meaning: str, *, least: float = SMALLEST, most: float = LARGEST) -> Any:
    """A real parameter, positive unless `least` says otherwise."""

    def convert(value: Any) -> float:
        real = to_float(value)
        if not least <= real <= most:
            raise ValueError
        return real

    return parameter(default, meaning, f"a number from {least:.10g} to {most:.10g}", convert)


def whole(default: int | None, meaning: str, *, least: int = 1, most: int = 10**9) -> Any:
    """An integer parameter."""

    def convert(value: Any) -> int:
        real = to_float(value)
        if "%" in str(value) or not (least <= real <= most and real.is_integer()):
            raise ValueError
        return int(real)

    return parameter(default, meaning, f"a whole number from {least:,} to {most:,}", convert)


def choice(meaning: str, default: str, *others: str) -> Any:
    """One of a few words; the first is the default."""
    options = (default, *others)
    return parameter(
        default,
        meaning,
        "one of " + ", ".join(options),
        lambda value: options[options.index(str(value).lower())],
    )


def to_float(value: Any) -> float:
    """A number, or its text. `60%` is 0.6."""
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        raise TypeError
    if isinstance(value, str) and value.rstrip().endswith("%"):
        percent = float(value.rstrip().removesuffix("%"))
        return float(Decimal(repr(percent)) / 100)  # in decimal, so that 1.1% is exactly what 0.011 is
    return float(value)


def spell(value: Any) -> str:
    """A value as it is typed after `name=`."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def spell_all(params: Mapping[str, Any]) -> str:
    """Parameters as they are typed after a strategy's name."""
    return ",".join(f"{name}={spell(value)}" for name, value in params.items())
