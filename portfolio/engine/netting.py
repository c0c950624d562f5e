"""A mixture whose members are followed by paper accounts, so that it keeps its word after costs."""

from collections.abc import Sequence

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.mixture import Members
from portfolio.engine.observation import Feed
from portfolio.ledger.paper import PaperTerms, new_papers, trade_papers
from portfolio.strategies.base import Paper

_ALL_QUOTED = np.zeros((1, 0), dtype=np.int8)


class NettedMixture:
    """`log_wealth` has a row for each of the first `closes`, and a column for each account."""

    depends_on_terms = True

    def __init__(
        self, members: Members, accounts: Sequence[Paper], terms: PaperTerms, feed: Feed, closes: int
    ) -> None:
        n_assets = members.first_targets.shape[1]
        self._members = members
        self._terms = terms
        self._papers = new_papers(
            [account.member for account in accounts],
            [account.speed for account in accounts],
            [account.prior for account in accounts],
            n_assets,
        )
        self.log_wealth = np.empty((closes, len(accounts)))
        self.rereads_history = members.rereads_history
        self.first_target = np.empty(n_assets)
        self._trade(feed, 0, members.first_targets[:, None].copy(), self.first_target[None])

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        for first, proposals in self._members.blocks(feed, start, len(targets)):
            rows = slice(first - start, first - start + proposals.shape[1])
            self._trade(feed, first, proposals, targets[rows])

    def findings(self) -> dict[str, float]:
        return {}

    def _trade(self, feed: Feed, start: int, proposals: Floats, targets: Floats) -> None:
        record = self.log_wealth[start : start + len(targets)]
        if len(record) < len(targets):
            record = np.empty((len(targets), self.log_wealth.shape[1]))
        status = _ALL_QUOTED if feed.status is None else feed.status
        trade_papers(self._papers, self._terms, feed.ratios, status, start, proposals, targets, record)
