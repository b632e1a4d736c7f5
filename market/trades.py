"""A venue's public trades, as columns. A `Trade` is made only for a row that someone asks for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from swarmdesk.core.times import Time
from swarmdesk.market.money import ONE, Micros
from swarmdesk.market.quotes import Column

COLUMNS = ("market", "time", "price", "shares", "buy", "wallet")
KINDS = (np.int32, np.int64, np.int32, np.int64, bool, object)


class Trade(NamedTuple):
    """As the taker made it, in YES: a purchase of NO at p is a sale of YES at 1 − p."""

    market_id: str
    known_at: Time
    price: Micros
    shares: Micros
    buy: bool
    wallet: str = ""

    @property
    def stake(self) -> float:
        """The dollars that it loses if it is wrong."""
        return self.shares / ONE * (self.price if self.buy else ONE - self.price) / ONE


@dataclass(eq=False, slots=True)
class Trades:
    ids: Sequence[str]
    market: Column  # places in `ids`
    time: Column
    price: Column
    shares: Column
    buy: Column
    wallet: Column  # of str objects, one for all of a wallet's rows

    @staticmethod
    def of(trades: Iterable[Trade]) -> "Trades":
        ids: dict[str, int] = {}
        rows = [(ids.setdefault(each.market_id, len(ids)), *each[1:]) for each in trades]
        columns = zip(*rows, strict=True) if rows else [()] * len(COLUMNS)
        return Trades(list(ids), *map(np.array, columns, KINDS))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Column) -> "Trades":
        return Trades(self.ids, *(getattr(self, name)[rows] for name in COLUMNS))

    def __iter__(self) -> Iterator[Trade]:
        places, *rest = (getattr(self, name).tolist() for name in COLUMNS)
        return map(Trade, map(self.ids.__getitem__, places), *rest)

    @property
    def stakes(self) -> Column:
        """`Trade.stake`, for all."""
        stakes: Column = self.shares / ONE * np.where(self.buy, self.price, ONE - self.price) / ONE
        return stakes

    def known_by(self, time: Time) -> int:
        """How many of them, if they are in order of time, were known by then."""
        return int(self.time.searchsorted(time, "right"))

    def largest(self, count: int, least: float) -> "Trades":
        """By stake, of those that stake at least so many dollars."""
        stakes = self.stakes
        rows = np.flatnonzero(stakes >= least)
        return self[rows[np.argsort(-stakes[rows], kind="stable")[:count]]]

    def by_market(self) -> "dict[str, Trades]":
        """Each keeps its order, and knows of no other market."""
        order = np.argsort(self.market, kind="stable")
        starts = np.flatnonzero(np.diff(self.market[order], prepend=-1)).tolist()
        parts = {}
        for start, end in pairwise([*starts, len(order)]):
            part = self[order[start:end]]
            part.ids, part.market = [self.ids[part.market.item(0)]], np.zeros_like(part.market)
            parts[part.ids[0]] = part
        return parts


def wallet_name(written: str) -> str:
    """An address is the same in either case."""
    return written.lower() if written[:2] in ("0x", "0X") else written


def chained(parts: Sequence[Trades]) -> Trades:
    """Of parts that number their markets alike."""
    columns = (np.concatenate([getattr(part, name) for part in parts]) for name in COLUMNS)
    return Trades(parts[-1].ids, *columns)


NO_TRADES = Trades.of(())
