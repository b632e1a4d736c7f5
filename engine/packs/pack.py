"""A recorded world, held in memory."""

from dataclasses import dataclass

from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal


@dataclass(frozen=True)
class Pack:
    """Markets are in order of id, the rest of time and then content, whatever the files' order."""

    markets: tuple[Market, ...]
    quotes: tuple[Quote, ...]
    resolutions: tuple[Resolution, ...] = ()
    posts: tuple[Post, ...] = ()
    signals: tuple[Signal, ...] = ()
