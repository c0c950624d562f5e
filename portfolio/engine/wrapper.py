"""A rule that holds another rule, which does not see the cash asset, with some share of the money."""

import numpy as np

from portfolio.arrays import Floats, frozen
from portfolio.engine.mixture import Members
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Learner, Runner
from portfolio.ledger import Ledger
from portfolio.strategies.base import Strategy


class Wrapper(Learner):
    """The inner rule decides a block of closes first. The wrapper is then shown each as `now.proposed`."""

    def __init__(self, name: str, strategy: Strategy, inner: Runner, *, interpret: bool) -> None:
        super().__init__(name, strategy, interpret=interpret)
        self._inner = Members([inner], jobs=1)
        self._feeds: tuple[Feed, Feed] | None = None  # the latest, and the same without cash

    @property
    def rereads_history(self) -> bool:
        return self._inner.rereads_history

    @property
    def depends_on_terms(self) -> bool:
        return self.reads_ledger or self._inner.depends_on_terms

    def choose_first_target(self, spare: Strategy, feed: Feed) -> None:
        super().choose_first_target(spare, feed._replace(proposed=frozen(self._inner.first_targets)))

    def _run(self, feed: Feed, start: int, stop: int, targets: Floats, ledger: Ledger | None) -> None:
        for first, proposals in self._inner.blocks(self._without_cash(feed), start, stop - start):
            end = first + proposals.shape[1]
            shown = feed._replace(proposed=frozen(proposals[0]), proposed_from=first)
            super()._run(shown, first, end, targets[: len(targets) - (stop - end)], ledger)

    def _without_cash(self, feed: Feed) -> Feed:
        if self._feeds is None or self._feeds[0] is not feed:
            assert feed.status is not None
            status = np.ascontiguousarray(feed.status[:, :-1])
            self._feeds = feed, feed._replace(ratios=frozen(feed.ratios[:, :-1]), status=status)
        return self._feeds[1]
