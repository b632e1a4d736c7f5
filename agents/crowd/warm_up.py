"""Compiles or loads every kernel ahead of a run, so that its first tick is like the others."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from swarmdesk.agents.crowd.activity import take_round
from swarmdesk.agents.crowd.census import count
from swarmdesk.agents.crowd.crowd import gather_crowd
from swarmdesk.agents.crowd.settings import CrowdSettings
from swarmdesk.core.compiled import has_kernels
from swarmdesk.core.times import DAY
from swarmdesk.feeds.settings import FeedSettings
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE
from swarmdesk.market.pool_venue import PoolVenue


@contextmanager
def compiling_kernels() -> Iterator[None]:
    """The first time, another process compiles while the body loads the embedding model."""
    if has_kernels(Path(__file__).parent):
        yield
    else:
        with subprocess.Popen([sys.executable, "-P", "-m", __name__], stderr=subprocess.DEVNULL):
            yield
    compile_kernels()


@cache
def compile_kernels() -> None:
    ledger, market = Ledger(), Market("warm-up", "")
    crowd = gather_crowd(0, CrowdSettings(agents=2), FeedSettings(), ledger, trades=True)
    venue = PoolVenue(ledger, ONE, fee_rate=0)
    venue.list_market(market, Quote(market.market_id, 0, ONE // 2))
    crowd.take_up(market, 0.5)
    take_round(crowd, venue, DAY)
    count(crowd, venue.markets)
    crowd.settle(Resolution(market.market_id, 0, ONE), announced=True)


if __name__ == "__main__":
    compile_kernels()
