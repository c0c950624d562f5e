"""The kinds of value that options take."""

import datetime
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from portfolio.messages import Flag
from portfolio.settings.option import Value
from portfolio.settings.tables import Unread

_RATE = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?)\s*(%|bps?)?")
_UNITS = {None: 1, "%": 100, "bp": 10_000, "bps": 10_000}

DEPOSIT_CALENDARS = {"week": "weekly", "month": "monthly", "quarter": "quarterly", "year": "yearly"}


class Deposit(NamedTuple):
    amount: float
    every: str | None  # None for a single amount, which only `orders` takes

    def __str__(self) -> str:
        amount = repr(self.amount).removesuffix(".0")
        return f"{amount}/{self.every}" if self.every else amount


# Where a relative path starts: a config's folder while that config is read.
base_folder: ContextVar[Path] = ContextVar("base_folder", default=Path())


def located(path: str | os.PathLike[str]) -> Path:
    """The file that a user means by this path."""
    written = os.fspath(path)
    if not written.strip() or "\0" in written:
        raise ValueError(f"{written!r} is not the name of a file.")
    folder = base_folder.get()
    if folder != Path():
        written = written.replace("\\", "/")  # a config may have been written on Windows
    return folder / Path(written).expanduser()


class Reference(NamedTuple):
    """Something whose meaning depends on the data, with the folder from which it was named."""

    given: Any
    folder: Path

    @contextmanager
    def at_home(self) -> Iterator[None]:
        token = base_folder.set(self.folder)
        try:
            yield
        finally:
            base_folder.reset(token)

    @property
    def path(self) -> Path:
        with self.at_home():
            return located(self.given)


def _reference(value: Any) -> Reference:
    if isinstance(value, str | os.PathLike):
        located(value)  # refuses what is blank
        value = os.fspath(value).strip()
    elif isinstance(value, int | float | list):
        raise ValueError(f"must name one file, asset or strategy, not {value!r}.")
    return value if isinstance(value, Reference) else Reference(value, base_folder.get())


REFERENCE = Value("FILE|NAME", _reference, lambda reference: reference.given)


def _flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"must be true or false, not {value!r}.")
    return bool(value)


FLAG = Value(None, _flag)


def text(metavar: str) -> Value:
    def parse(value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError(f"must be text, not {value!r}.")
        return value

    return Value(metavar, parse)


def names(metavar: str) -> Value:
    """Text with commas, which is kept whole as it may be one name; or a list."""

    def parse(value: Any) -> str | list[str]:
        if isinstance(value, str):
            return value
        if not isinstance(value, Iterable) or not all(isinstance(name, str) for name in value):
            raise ValueError(f"must be a name or a list of names, not {value!r}.")
        return list(value)

    return Value(metavar, parse)


def word(*words: str) -> Value:
    def parse(value: Any) -> str:
        if (given := str(value).strip().lower()) not in words:
            raise ValueError(f"must be {', '.join(words[:-1])} or {words[-1]}, not '{value}'.")
        return given

    return Value("|".join(words), parse, words=words)


def count(least: int, wanted: str | None = None) -> Value:
    def parse(value: Any) -> int:
        written = str(value).strip()
        if not re.fullmatch(r"[0-9]{1,18}", written) or int(written) < least:
            raise ValueError(f"must be {wanted or f'a whole number, {least} or more'}, not '{value}'.")
        return int(written)

    return Value("N", parse)


def number(wanted: str, least: float, most: float = math.inf, metavar: str = "X") -> Value:
    def parse(value: Any) -> float:
        try:
            real = float(str(value))
        except ValueError:
            real = math.nan
        if not (least <= real <= most and math.isfinite(real)):
            raise ValueError(f"must be a number {wanted}, not '{value}'.")
        return real

    return Value(metavar, parse)


def spell_moment(moment: Any) -> str:
    """A date, with its time if it has one, as ISO text."""
    if isinstance(moment, datetime.datetime):
        return moment.replace(tzinfo=None).isoformat(sep=" ").removesuffix(" 00:00:00")
    return str(moment).strip()


DATE = Value("DATE", spell_moment)


def rate(
    example: str, unit: str, *, least: float = 0.0, bare_below: float = 0.0, whole: bool = False
) -> Value:
    """A fraction from `10bp` or `0.1%`, or from a bare number too small to be a percentage.

    It is below 100%, unless it may be `whole`.
    """

    def parse(value: Any) -> float:
        if not (match := _RATE.fullmatch(str(value).strip().lower())):
            raise ValueError(f"'{value}' is not a rate. Write it as {example}.")
        amount = Decimal(match[1])
        if match[2] is None and amount != 0 and abs(amount) >= bare_below:
            raise ValueError(f"{value} is ambiguous without a unit. Write it as {example}.")
        fraction = float(amount / _UNITS[match[2]])
        if not (least <= fraction < 1 or (whole and fraction == 1)):
            raise ValueError(
                f"must be at least {least:.0%} and {'at most' if whole else 'below'} 100%, not {value}."
            )
        return fraction

    def spell(fraction: float) -> str:
        return f"{(Decimal(repr(fraction)) * _UNITS[unit]).normalize():f}{unit}"

    return Value("RATE", parse, spell)


COST = rate("10bp or 0.1%", "bp")


def weight_limits() -> Value:
    """`10%` for each asset, or `NAME=30%`; or a list of those. Parsed as (name or None, fraction) pairs."""
    share = rate("10% or NAME=30%", "%", bare_below=1, whole=True)

    def parse(value: Any) -> tuple[tuple[str | None, float], ...]:
        if isinstance(value, Mapping):
            value = [f"{name}={bound}" for name, bound in value.items()]
        limits: dict[str | None, float] = {}
        for written in value if isinstance(value, list | tuple) else [value]:
            name, _, bound = (part.strip() for part in str(written).rpartition("="))
            if (name or None) in limits:
                raise ValueError(f"is given twice for {name or 'each asset'}. Keep one.")
            limits[name or None] = share.parse(bound)
        return tuple(limits.items())

    def spell(limits: Iterable[tuple[str | None, float]]) -> list[str]:
        return [f"{name}={share.spell(bound)}" if name else share.spell(bound) for name, bound in limits]

    return Value("[NAME=]RATE", parse, spell, repeats=True)


def side_table(role: str) -> Value:
    """A file or a Python object that holds a table."""

    def parse(value: Any) -> Any:
        if isinstance(value, str | os.PathLike):
            value = located(value)
        elif not (_is_table(value) or isinstance(value, Mapping)):
            raise ValueError(f"must be the name of a file, or a pandas table, not {value!r}.")
        return Unread(role, value)

    return Value("FILE", parse, str)


def cost_table() -> Value:
    table = side_table("costs")

    def parse(value: Any) -> Any:
        if isinstance(value, str) and _RATE.fullmatch(value.strip().lower()):
            raise ValueError(t"takes a table of asset,cost. For one rate, use {Flag('--cost', value)}.")
        return table.parse(value)

    return table._replace(parse=parse)


def yearly_rate() -> Value:
    """One rate for all time, or a table of dated ones."""
    constant = rate("3%, or name a file of dated rates", "%", least=-0.5, bare_below=0.2)
    dated = side_table("rates")

    def parse(value: Any) -> Any:
        is_path = isinstance(value, os.PathLike) or (
            isinstance(value, str) and not _RATE.fullmatch(value.strip().lower()) and _names_a_file(value)
        )
        return dated.parse(value) if is_path or _is_table(value) else constant.parse(value)

    def spell(value: Any) -> str:
        return constant.spell(value) if isinstance(value, float) else dated.spell(value)

    return Value("RATE|FILE", parse, spell)


def deposits() -> Value:
    """`500/month`, a plain amount, or a table of dated amounts."""
    amount = number("such as 500", -math.inf)
    dated = side_table("deposits")

    def parse(value: Any) -> Any:
        if isinstance(value, os.PathLike) or _is_table(value):
            return dated.parse(value)
        money, slash, every = (part.strip() for part in str(value).partition("/"))
        if not re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", money) and _names_a_file(str(value)):
            return dated.parse(value)
        if slash and every.lower() not in DEPOSIT_CALENDARS:
            raise ValueError(f"'{value}' must be for each {', '.join(DEPOSIT_CALENDARS)}, as in 500/month.")
        return Deposit(amount.parse(money), every.lower() or None)

    return Value("AMOUNT/WHEN|FILE", parse, str)


def _names_a_file(written: str) -> bool:
    return bool(re.search(r"\.[A-Za-z]+$", written)) or os.path.exists(located(written))  # noqa: PTH110


def _is_table(value: Any) -> bool:
    return hasattr(value, "to_numpy") or hasattr(value, "table")
