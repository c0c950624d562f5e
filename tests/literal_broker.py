"""From a plan to orders, as docs/reference/ledger.md has it: small orders, fees and whole shares."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from tests.literal_mandate import CASH

DUST = 1e-12  # of wealth: less money than this is rounding, and is not waiting for anything


def shared_out(amount, proportions):
    total = sum(proportions.values())
    return {asset: amount * part / total for asset, part in proportions.items()}


@dataclass
class Broker:
    """One close's trade. `held` is the value of all that can be traded, and `forced` must be sold."""

    terms: Any
    held: dict
    prices: dict
    forced: set
    withdrawing: bool
    wealth: float
    caps: list  # of the mandate: some assets, and the most that their tradable part may be worth
    steepness: dict  # volatility over the root of the usual volume
    largest: dict  # order
    events: Counter

    def sizes(self, aims):
        sizes = {asset: abs(aims.get(asset, 0) - held) for asset, held in self.held.items() if asset != CASH}
        return {asset: size for asset, size in sizes.items() if size > DUST * self.wealth}

    def purchases(self, aims):
        return {a: aim - self.held[a] for a, aim in aims.items() if aim - self.held[a] > DUST * self.wealth}

    def sales(self, aims):
        return {asset: max(self.held[asset] - aim, 0) for asset, aim in aims.items()}

    def fees(self, aims):
        rates = self.terms.costs or {}
        return {
            asset: rates.get(asset, self.terms.cost) * size
            + self.terms.commission
            + (self.terms.impact or 0) * self.steepness.get(asset, 0) * size**1.5
            for asset, size in self.sizes(aims).items()
        }

    def fee(self, aims):
        return sum(self.fees(aims).values())

    def too_small(self, aims):
        if self.withdrawing or not (self.terms.commission or self.terms.min_trade):
            return set()
        least = max(self.terms.min_trade, DUST * self.wealth)
        return {asset for asset, aim in aims.items() if asset != CASH and abs(aim - self.held[asset]) < least}

    def orders(self, aims, earmarked, payers, money):
        """What each asset is worth after the trade, the fee, and the earmarks."""
        budget = sum(aims.values()) + sum(earmarked.values())
        is_cut = bool(self.too_large(aims))
        if not is_cut:
            after, waiting = self.sized(aims, earmarked, payers, budget)
            is_cut = bool(self.too_large(after))
        if is_cut:
            self.events["an order is cut"] += 1
            cut = aims | {
                asset: min(max(aims[asset], self.held[asset] - most), self.held[asset] + most)
                for asset, most in self.largest.items()
            }
            after, waiting = self.sized(cut, earmarked, self.purchases(cut), budget)
        budget = sum(self.held.values()) + money - sum(waiting.values())  # with what was left over
        if self.terms.whole_shares:
            after = self.in_whole_shares(aims, after, budget)
        fee = self.fee(after)
        if not (self.withdrawing and self.largest):
            fee = min(fee, max(budget - sum(after.values()), 0))
        left_over = budget - sum(after.values()) - fee
        if CASH in after and (left_over > DUST * self.wealth or self.largest):
            after[CASH] += left_over
        if CASH in after and is_cut:
            after[CASH] = min(after[CASH], max(aims[CASH], self.held[CASH]))
        if CASH in after and self.terms.capital and after[CASH] < DUST * self.wealth:
            after[CASH] = 0.0
        return after, fee, waiting

    def too_large(self, aims):
        sizes = self.sizes(aims)
        return {
            asset for asset, most in self.largest.items() if sizes.get(asset, 0) > most + DUST * self.wealth
        }

    def sized(self, aims, earmarked, payers, budget):
        dropped = self.too_small(aims)
        while True:
            after, waiting = self.after_fees(aims, earmarked, payers, dropped, budget)
            if self.too_small(after) <= dropped:
                return after, waiting
            self.events["an order is too small after fees"] += 1
            dropped |= self.too_small(after)

    def after_fees(self, aims, earmarked, payers, dropped, budget):
        kept = {asset: self.held[asset] if asset in dropped else aim for asset, aim in aims.items()}
        payers = {asset: part for asset, part in payers.items() if asset not in dropped and part > 0}
        planned, after = sum(kept.values()) + sum(earmarked.values()), kept
        lack = max(planned + self.fee(kept) - budget, 0)
        if not payers:
            if any(earmarked.values()):
                earmarked = shared_out(max(sum(earmarked.values()) - lack, 0), earmarked)
            return kept, earmarked
        for _ in range(30):  # each round shrinks the fee's error by the cost rate
            parts = shared_out(min(lack, sum(payers.values())), payers)
            after = {asset: aim - parts.get(asset, 0) for asset, aim in kept.items()}
            lack = max(planned + self.fee(after) - budget, 0)
        return after, earmarked

    def in_whole_shares(self, planned, exact, budget):
        unchanged = {asset: self.held[asset] for asset in planned if asset != CASH}
        must_sell = self.withdrawing or any(self.held[asset] for asset in self.forced)
        over = [(self.held[a] - planned[a]) / self.prices[a] + 1e-6 for a in unchanged]
        sales = [math.floor(shares) * self.prices[a] for a, shares in zip(unchanged, over, strict=True)]
        if (
            must_sell
            or any(sale > 0 and sale >= self.terms.min_trade for sale in sales)
            or self.further_purchase(planned, unchanged, budget)
        ):
            after = self.rounded(exact, budget)
            while more := self.further_purchase(planned, after, budget):
                self.events["money that is left buys further shares"] += 1
                after = more
        else:
            self.events["the holdings are within a share of their targets"] += 1
            after = unchanged
        return after | {CASH: 0.0} if CASH in planned else after

    def further_purchase(self, planned, after, budget):
        """What is held after one, or None if there can be none."""
        whole = sum(planned.values())
        targets = {
            asset: aim * (1 - self.fee(after) / whole) if whole else 0 for asset, aim in planned.items()
        }

        def plus(asset, shares):
            return after | {asset: after[asset] + shares * self.prices[asset]}

        def is_too_small(asset, shares):
            size = abs(plus(asset, shares)[asset] - self.held[asset])
            return not self.withdrawing and 1e-6 * self.prices[asset] < size < self.terms.min_trade

        def can_buy(asset, shares):
            bought = plus(asset, shares)
            spent = sum(bought.values()) + self.fee(bought) + targets.get(CASH, 0)
            capped = [(members, most) for members, most in self.caps if asset in members]
            if bought[asset] - self.held[asset] > self.largest.get(asset, math.inf):
                return False
            return spent <= budget + DUST * self.wealth and all(
                sum(bought.get(member, 0) for member in members) <= most + DUST * self.wealth
                for members, most in capped
            )

        for asset in sorted(
            after, key=lambda asset: round((after[asset] - targets[asset]) / self.wealth, 11)
        ):
            lacking = math.ceil((targets[asset] - after[asset]) / self.prices[asset] - 1e-6)
            fewest = next(shares for shares in itertools.count(1) if not is_too_small(asset, shares))
            if fewest <= lacking and can_buy(asset, fewest):
                most = max(shares for shares in range(fewest, lacking + 1) if can_buy(asset, shares))
                return plus(asset, fewest if is_too_small(asset, most) else most)
        return None

    def rounded(self, aims, budget):
        prices = self.prices
        exact = {
            asset: (aim - self.held[asset]) / prices[asset] for asset, aim in aims.items() if asset != CASH
        }
        owned = {asset: round(self.held[asset] / prices[asset]) for asset in exact}
        most = {asset: self.largest.get(asset, 1e18) // prices[asset] for asset in exact}
        owned = {asset: min(count, most[asset]) for asset, count in owned.items()}  # that may be sold
        counts = {
            asset: min(max(math.floor(exact[asset] + 0.5), -owned[asset]), most[asset]) for asset in exact
        }
        while True:
            after = {asset: self.held[asset] + count * prices[asset] for asset, count in counts.items()}
            if small := [asset for asset in self.too_small(after) if counts[asset]]:
                self.events["a rounded order is too small"] += 1
                counts |= dict.fromkeys(small, 0)
                continue
            givers = [a for a in counts if counts[a] > 0 or (self.withdrawing and counts[a] > -owned[a])]
            if not givers or sum(after.values()) + self.fee(after) <= budget + DUST * self.wealth:
                return after
            self.events["a share is given up"] += 1
            counts[max(givers, key=lambda asset: (counts[asset] - 0.5 - exact[asset]) * prices[asset])] -= 1
