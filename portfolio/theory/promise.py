"""A promise about net wealth, and the run that it is checked on."""

from typing import Literal, NamedTuple

from portfolio.arrays import Floats
from portfolio.market.market import Market


class Outcome(NamedTuple):
    """A finished run, from its first purchase."""

    market: Market
    log_wealth: Floats  # net, at each close
    targets: Floats  # for each period
    paper_log_wealth: Floats | None  # closes x accounts, each from its prior share
    trades_every_close: bool


class Promise(NamedTuple):
    """At every close, the net wealth is at least `share` of the `reference`."""

    kind: Literal["members", "buy_and_hold", "best_rule", "drawdown"]
    share: float
    of: str  # the reference, in words
    reference: Floats  # its logarithm, at each close
    failure: str | None = None  # an assumption of its own that this run does not meet
