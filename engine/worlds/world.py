"""What the tick asks of any world."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from swarmdesk.core.times import Time
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.quotes import NO_QUOTES, Quotes
from swarmdesk.memory.lessons import WorldKind


@dataclass
class Arrivals:
    """All that became known since the tick before."""

    listings: list[tuple[Market, Quote]] = field(default_factory=list)  # with the first quote
    quotes: Quotes = field(default_factory=lambda: NO_QUOTES)
    later: Quotes = field(
        default_factory=lambda: NO_QUOTES
    )  # those of them that are not a listing's
    closings: list[str] = field(default_factory=list)  # trading stops; the payout is still to come
    resolutions: list[Resolution] = field(default_factory=list)
    posts: list[Post] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    tips: dict[str, float] = field(default_factory=dict)  # private news: for the crowd alone


class World(Protocol):
    @property
    def kind(self) -> WorldKind: ...

    @property
    def world_id(self) -> str: ...

    @property
    def clock(self) -> Sequence[Time]:
        """The time of every tick."""

    @property
    def step(self) -> int:
        """The seconds from one tick to the next, as planned."""

    def texts(self) -> list[str]:
        """What will need an embedding, so that it can be made ahead in bulk."""

    def arrivals(self, now: Time) -> Arrivals: ...
