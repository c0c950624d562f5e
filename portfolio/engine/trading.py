"""The terms on which targets are traded."""

import dataclasses
import re
from decimal import Decimal
from typing import Any

import numpy as np

from portfolio.arrays import Codes
from portfolio.errors import SettingError, suggestion
from portfolio.market.market import Market

NO_TRADE, SCHEDULED, FORCED = 0, 1, 2
CALENDARS = {"daily": "D", "weekly": "W", "monthly": "M", "quarterly": "Q", "yearly": "Y"}
_UNITS = {"%": 100, "bp": 10_000, "bps": 10_000}


@dataclasses.dataclass(frozen=True)
class Trading:
    """Rates are fractions here; `override` takes them as users write them."""

    cost: float = 0.0
    rebalance: str | int = "every"
    lag: int = 0
    band: float = 0.0
    delisted: str = "sell"
    cash: float | None = None
    risk_free: float = 0.0

    def override(self, **options: Any) -> "Trading":
        """A copy with the options that are not None."""
        for name in options:
            if name not in _PARSERS:
                raise SettingError(f"There is no trading option '{name}'. {suggestion(name, _PARSERS)}")
        given = {name: _PARSERS[name](value) for name, value in options.items() if value is not None}
        return dataclasses.replace(self, **given)

    def options(self) -> dict[str, Any]:
        """The options from which `override` makes these terms again, exactly."""
        values = {name: value for name, value in dataclasses.asdict(self).items() if value is not None}
        return {
            name: _spell_rate(value, name) if isinstance(value, float) else value
            for name, value in values.items()
        }

    def market_for(self, market: Market) -> Market:
        return market.variant(write_off=self.delisted == "zero", cash=self.cash)

    def schedule(self, market: Market) -> Codes:
        """For each close but the last, whether it is an occasion to trade."""
        occasions = np.zeros(market.periods, dtype=np.int8)
        if isinstance(self.rebalance, int):
            occasions[:: self.rebalance] = SCHEDULED
        elif self.rebalance == "every":
            occasions[:] = SCHEDULED
        elif market.dated:
            occasions[1:] = np.diff(market.index[:-1].to_period(CALENDARS[self.rebalance]).asi8) != 0
        else:
            raise SettingError(
                f"--rebalance {self.rebalance} needs dates, and this data has none. "
                "Give a number of periods, as in --rebalance 21."
            )
        return occasions


def _rate(value: Any, option: str, example: str, least: float, bare_below: float) -> float:
    """A fraction from `10bp` or `0.1%`, or from a bare number too small to be a percentage."""
    pattern = r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?)\s*(%|bps?)?"
    if not (match := re.fullmatch(pattern, str(value).strip().lower())):
        raise SettingError(f"--{option} '{value}' is not a rate. Write it as {example}.")
    amount, unit = Decimal(match[1]), match[2]
    if unit is None and amount != 0 and abs(amount) >= bare_below:
        raise SettingError(f"--{option} {value} is ambiguous without a unit. Write it as {example}.")
    rate = float(amount / _UNITS.get(unit, 1))
    if not least <= rate < 1:
        raise SettingError(f"--{option} must be at least {least:.0%} and below 100%, not {value}.")
    return rate


def _spell_rate(rate: float, name: str) -> str:
    unit = "bp" if name == "cost" else "%"
    return f"{(Decimal(repr(rate)) * _UNITS[unit]).normalize():f}{unit}"


def _count(value: Any, option: str, least: int, wanted: str) -> int:
    text = str(value).strip()
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) < least:
        raise SettingError(f"--{option} must be {wanted}, not '{value}'.")
    return int(text)


def _rebalance(value: Any) -> str | int:
    word = str(value).strip().lower()
    if word == "every" or word in CALENDARS:
        return word
    return _count(value, "rebalance", 1, f"every, {', '.join(CALENDARS)} or a number of periods")


def _delisted(value: Any) -> str:
    if (word := str(value).strip().lower()) not in ("sell", "zero"):
        raise SettingError(f"--delisted must be sell or zero, not '{value}'.")
    return word


_PARSERS: dict[str, Any] = {
    "cost": lambda value: _rate(value, "cost", "10bp or 0.1%", 0, 0),
    "rebalance": _rebalance,
    "lag": lambda value: _count(value, "lag", 0, "a whole number of periods, 0 or more"),
    "band": lambda value: _rate(value, "band", "2%", 0, 0.2),
    "delisted": _delisted,
    "cash": lambda value: _rate(value, "cash", "3%", -0.5, 0.2),
    "risk_free": lambda value: _rate(value, "risk-free", "3%", -0.5, 0.2),
}
TRADING_OPTIONS = tuple(_PARSERS)
