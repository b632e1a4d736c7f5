"""A pack's trades for a run. Only the desk asks for them, so they are read when first asked for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swarmdesk.core.times import Time
from swarmdesk.engine.packs.reader import trades_in
from swarmdesk.market.trades import Trades


@dataclass
class LazyTrades:
    folder: Path
    ids: Collection[str]
    polled: Mapping[Time, int] | None = None  # for a live run: how many each poll recorded
    _read: Trades | None = None

    def __call__(self) -> Trades:
        if self._read is None:
            trades = trades_in(self.folder, self.ids)
            self._read = trades if self.polled is None else _only(trades, self.polled)
        return self._read


def _only(trades: Trades, polled: Mapping[Time, int]) -> Trades:
    """Any that were added later come after those of the poll, even in the same second."""
    kept = np.zeros(len(trades), bool)
    for time, count in polled.items():
        kept[trades.known_by(time - 1) : trades.known_by(time)][:count] = True
    return trades[kept]
