"""A recorded world, held in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmdesk.core.times import Time
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal


@dataclass(frozen=True, slots=True)
class Closing:
    market_id: str
    known_at: Time


@dataclass(frozen=True)
class Pack:
    """Markets are in order of id, the rest of time and then content, whatever the files' order."""

    markets: tuple[Market, ...]
    quotes: Sequence[Quote]  # from files, as `Quotes`; those of one market and second as filed
    resolutions: tuple[Resolution, ...] = ()
    posts: tuple[Post, ...] = ()
    signals: tuple[Signal, ...] = ()
    unresolved: tuple[Closing, ...] = ()  # markets that have closed and have no outcome yet

    def closings(self) -> dict[str, Time]:
        """When trading stopped, for each market of which the pack says so."""
        return {each.market_id: each.known_at for each in self.unresolved} | {
            end.market_id: end.closed_at for end in self.resolutions if end.closed_at is not None
        }
