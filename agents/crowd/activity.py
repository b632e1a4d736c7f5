"""One round of the whole crowd: blocks of agents in parallel, then what they did, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from swarmdesk.agents.crowd import influence, population, rounds, trading
from swarmdesk.agents.crowd.crowd import Crowd
from swarmdesk.agents.crowd.influence import Nudge
from swarmdesk.agents.crowd.layout import ACTIONS
from swarmdesk.agents.crowd.reacting import count_votes
from swarmdesk.core.compiled import Array, aside, in_blocks, joined
from swarmdesk.core.odds import logit
from swarmdesk.core.streams import key
from swarmdesk.feeds import trace
from swarmdesk.feeds.layout import NOBODY, SEARCH, TRENDS
from swarmdesk.feeds.ranking import rank_posts
from swarmdesk.feeds.selection import pick_feeds
from swarmdesk.market.money import ONE, Micros, units
from swarmdesk.market.orders import Fill
from swarmdesk.market.venue import Venue

STREAMS = ("crowd.wake", "feeds.pick", "crowd.act", "crowd.trade")


@dataclass(frozen=True, slots=True)
class Round:
    agents: int
    actions: dict[str, int]
    trending: list[str]  # markets
    readings: Array  # who read what, if a trace is kept
    fills: Sequence[Fill]
    volumes: Mapping[str, Micros]
    reposts: Array
    influence: bytes  # whose posts moved a panel of agents
    nudges: list[Nudge]


def take_round(crowd: Crowd, venue: Venue, step: int, voiced: Sequence[int] = ()) -> Round:
    """Everyone reads the feeds as they stood when the round began, then acts. The `voiced` agents
    read and vote, but their writing and trading is left to a language model."""
    _see_prices(crowd, venue)
    platforms, minds = crowd.platforms, crowd.minds
    feeds, tick = platforms.settings, platforms.tick
    wake_key, pick_key, act_key, trade_key = (key(crowd.seed, use, tick) for use in STREAMS)
    listings = rank_posts(platforms)
    chances = population.chances(crowd.settings, crowd.types, platforms.now, step)
    tables = (crowd.topics, crowd.types, crowd.rules)
    stage = rounds.Stage(
        minds,
        platforms.accounts,
        platforms.posts,
        listings.cards,
        *tables,
        platforms.retired,
        act_key,
        trade_key if crowd.trades else NOBODY,
    )
    names = (
        trace.name_posts(platforms.posts) if feeds.keep_trace or feeds.trace else trace.NO_READINGS
    )
    replayed = (
        trace.replay_feeds(platforms.trace, tick, listings.cards, names) if feeds.trace else {}
    )

    swayed: list[tuple[bytes, list[Nudge]]] = []

    def block(start: int, stop: int) -> tuple[Array, ...]:
        agents, errands = population.wake(
            start, stop, minds, chances, listings.trending, *tables, wake_key
        )
        if feeds.trace:
            picked = trace.as_rows(replayed, agents, feeds.size)
        else:
            picked = pick_feeds(
                agents,
                errands,
                minds["topic"],
                minds["position"],
                platforms.accounts,
                listings,
                feeds,
                pick_key,
            )
        if start == 0:
            swayed.append(influence.observe_panel(crowd, agents, picked, stage))
        output = rounds.take_round(agents, picked, stage)
        readings = trace.NO_READINGS
        if feeds.keep_trace:
            readings = trace.record_feeds(tick, agents, picked, listings.cards, names)
        return *output, errands, readings

    blocks = zip(*in_blocks(block, len(minds)), strict=True)
    votes, reposts, drafts, intents, counts, errands, readings = map(joined, blocks)
    if voiced:
        drafts = drafts[~np.isin(drafts["author"], voiced)]
        intents = intents[~np.isin(intents["agent"], voiced)]
    platforms.repost(reposts["agent"], reposts["post"])
    drafts["time"] = platforms.now
    # Ties in rank go to the latest post. In order of id, the same few agents would always win.
    first = np.searchsorted(drafts["author"], act_key % len(minds))
    platforms.add(joined([drafts[first:], drafts[:first]]))
    counted = aside(partial(count_votes, votes, platforms.posts, minds, crowd.rules))
    fills, volumes = trading.trade(minds, intents, platforms.markets, venue)
    counted()
    actions = {name: int(counts[name].sum()) for name in ACTIONS}
    actions["searches"] = int(np.count_nonzero(errands == SEARCH))
    actions["trend_views"] = int(np.count_nonzero(errands == TRENDS))
    trending = [platforms.markets[topic].market_id for topic in listings.trending]
    return Round(len(errands), actions, trending, readings, fills, volumes, reposts, *swayed[0])


def _see_prices(crowd: Crowd, venue: Venue) -> None:
    topics = list(crowd.calls)
    markets = [crowd.platforms.markets[topic].market_id for topic in topics]
    prices = [units(venue.quote(market_id).price) for market_id in markets]
    if crowd.platforms.settings.price_feedback:
        before = crowd.topics["price"][topics].tolist()
        moves = [logit(new) - logit(old) for new, old in zip(prices, before, strict=True)]
        earlier = crowd.settings.trend_memory * crowd.topics["move"][topics]
        crowd.topics["move"][topics] = earlier + moves
    else:  # a fork may have switched the feed off in mid-move
        crowd.topics["move"] = 0
    crowd.topics["price"][topics] = prices
    if crowd.trades:
        fees = [units(venue.fees(market_id).per_share(ONE // 2)) for market_id in markets]
        crowd.topics["fee"][topics] = fees
