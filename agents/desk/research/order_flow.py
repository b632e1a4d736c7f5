"""What the desk keeps of one market's public trades. They stay columns, but for a few."""

import heapq
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.core.times import DAY, Time
from swarmdesk.market.quotes import Column
from swarmdesk.market.trades import NO_TRADES, Trade, Trades, chained

WINDOW = DAY
ROSTER = 100  # after so many wallets, one more gets a record only by staking more than the least


@dataclass
class OrderFlow:
    """A trade is evidence once a quote as new has come. Against an older price, the flow would
    seem to foretell a move that has happened already."""

    large: float  # the dollars that a large trade stakes
    recent: Trades = field(default_factory=lambda: NO_TRADES)  # those of the day up to the quote
    unquoted: list[Trades] = field(default_factory=list)
    wallets: set[str] = field(default_factory=set)  # those with a record in this market
    stakes: list[float] = field(default_factory=list)  # a heap of their largest first trades

    def add(self, trades: Trades, followed: Collection[str]) -> list[Trade]:
        """Returns the trades on which wallets will be judged, one for each.

        The choice rests on the past alone, so it cannot favour those who turn out right. Their
        number grows only with the logarithm of the market's wallets.
        """
        self.unquoted.append(trades)
        able = (trades.stakes > self._bar) | _of(followed, trades)
        wallets, rows = trades.wallet[able][::-1].tolist(), np.flatnonzero(able)[::-1].tolist()
        firsts = dict(zip(wallets, rows, strict=True))
        new = sorted(firsts[each] for each in firsts.keys() - self.wallets if each)
        chosen = []
        for trade in trades[np.array(new)] if new else ():
            if trade.stake > self._bar or trade.wallet in followed:
                chosen.append(trade)
                self.wallets.add(trade.wallet)
                push = heapq.heappush if len(self.stakes) < ROSTER else heapq.heappushpop
                push(self.stakes, trade.stake)
        return chosen

    def catch_up(self, quoted_at: Time, followed: Collection[str]) -> list[Trade]:
        """Returns each followed wallet's last trade, of those that were waiting for this quote."""
        latest = {}
        if self.unquoted and self.unquoted[0].time[0] <= quoted_at:
            trades = chained(self.unquoted)
            cut = trades.known_by(quoted_at)
            quoted, self.unquoted = trades[:cut], [trades[cut:]] * (cut < len(trades))
            self.recent = chained([self.recent, quoted])
            if followed:
                latest = {trade.wallet: trade for trade in quoted[_of(followed, quoted)]}
        if stale := self.recent.known_by(quoted_at - WINDOW):
            self.recent = self.recent[stale:]
        return list(latest.values())

    def copy(self) -> "OrderFlow":
        unquoted = [chained([each]) for each in self.unquoted]
        return OrderFlow(
            self.large, chained([self.recent]), unquoted, {*self.wallets}, [*self.stakes]
        )

    @property
    def _bar(self) -> float:
        return self.stakes[0] if len(self.stakes) == ROSTER else 0.0


def _of(wallets: Collection[str], trades: Trades) -> Column:
    return np.fromiter(map(wallets.__contains__, trades.wallet.tolist()), bool, len(trades))
