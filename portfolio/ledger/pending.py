"""What a ledger will hold once the targets that are decided, and wait out a lag, have been traded."""

from portfolio.arrays import Floats
from portfolio.ledger.position import cap_turnover, outside_band, spread_unlisted
from portfolio.ledger.schedule import FIRST_PURCHASE, FORCED, NO_TRADE, target_row
from portfolio.ledger.state import State
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import copy


@kernel
def expected_holdings(state: State, targets: Floats, close: int, holdings: Floats, scratch: Floats) -> None:
    """Write the weights that the target of this close will be traded from, if no price moves until then."""
    terms = state.terms
    copy(holdings, state.position.holdings)
    for later in range(close, min(close + terms.lag, len(state.schedule))):
        due = state.schedule[later]
        if due == NO_TRADE or (terms.no_sell and due != FIRST_PURCHASE):
            continue
        copy(scratch, targets[target_row(later, terms.lag, len(targets))])
        spread_unlisted(scratch, state.status[close], terms.risky)
        if due >= FORCED or outside_band(scratch, holdings, terms.band):
            if due != FIRST_PURCHASE:
                cap_turnover(scratch, holdings, terms.max_turnover)
            copy(holdings, scratch)
