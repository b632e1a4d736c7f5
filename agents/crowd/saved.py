"""The crowd as plain data, which a later version can read. Arrays are matched by field name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from swarmdesk.market.markets import Market
from swarmdesk.market.quotes import Column

if TYPE_CHECKING:  # a run without a crowd need not load the compiler
    from swarmdesk.agents.crowd.crowd import Crowd


@dataclass(frozen=True)
class SavedCrowd:
    """All that lies outside its arrays."""

    market_ids: list[str]  # by topic
    calls: dict[int, dict[int, int]]
    cast: dict[str, str]
    enlisted: dict[int, tuple[list[int], list[int]]]
    aliases: dict[str, int]
    outsiders: dict[str, int]
    retired: int


def save_crowd(crowd: "Crowd") -> tuple[SavedCrowd, dict[str, Column]]:
    platforms = crowd.platforms
    saved = SavedCrowd(
        market_ids=[market.market_id for market in platforms.markets],
        calls=crowd.calls,
        cast=crowd.cast,
        enlisted={key: (who.tolist(), was.tolist()) for key, (who, was) in crowd.enlisted.items()},
        aliases=platforms.aliases,
        outsiders=platforms.outsiders,
        retired=platforms.retired,
    )
    arrays = {
        "minds": crowd.minds,
        "topics": crowd.topics,
        "accounts": platforms.accounts,
        "tweeted": platforms.tweeted,
        "posts": platforms.posts,
    }
    return saved, arrays


def load_crowd(
    crowd: "Crowd", saved: SavedCrowd, arrays: Mapping[str, Column], markets: Mapping[str, Market]
) -> None:
    """Into a newly gathered crowd, which supplies any field that the saved one did not have."""
    platforms = crowd.platforms
    for market_id in saved.market_ids:
        platforms.open_topic(markets[market_id])
    crowd.topics = np.zeros(len(arrays["topics"]), crowd.topics.dtype)
    platforms.room = np.zeros(len(arrays["posts"]), platforms.room.dtype)
    platforms.end, platforms.retired = len(platforms.room), saved.retired
    platforms.closed = set(range(len(saved.market_ids))) - saved.calls.keys()
    platforms.aliases, platforms.outsiders = saved.aliases, saved.outsiders
    platforms.tweeted = arrays["tweeted"]
    crowd.calls, crowd.cast = saved.calls, saved.cast
    crowd.enlisted = {
        key: (np.array(who, np.intp), np.array(was, np.int8))
        for key, (who, was) in saved.enlisted.items()
    }
    for name, target in save_crowd(crowd)[1].items():
        for field in set(target.dtype.names or ()) & set(arrays[name].dtype.names or ()):
            target[field] = arrays[name][field]


def centre_beliefs(crowd: "Crowd", market_id: str, mean: float) -> None:
    """Shift all who follow the market, so that their mean probability is this one."""
    positions = crowd.minds["position"]
    following = crowd.minds["topic"] == crowd.platforms.topics[market_id]
    if len(held := positions[following]):
        positions[following] = np.clip(held + (2 * mean - 1 - held.mean()), -1, 1)


def holdings(crowd: "Crowd", market_id: str) -> tuple[int, int]:
    """Its whole shares of YES, and of NO."""
    shares = crowd.minds["shares"][crowd.minds["topic"] == crowd.platforms.topics[market_id]]
    return int(shares[shares > 0].sum()), -int(shares[shares < 0].sum())
