"""What reading did to a panel of agents in one round: whose posts moved whom, and how far each
outside post got. The panel has a fixed size, so the record does not grow with the crowd."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from isal import isal_zlib as zlib
from pydantic import TypeAdapter
from pydantic_core import to_json

from swarmdesk.agents.crowd.crowd import Crowd
from swarmdesk.agents.crowd.layout import AHEAD, PAGE
from swarmdesk.agents.crowd.reading import read_feed, recall_tips
from swarmdesk.agents.crowd.rounds import Stage
from swarmdesk.agents.crowd.settings import TYPE_NAMES
from swarmdesk.core.compiled import Array, lean_kernel
from swarmdesk.core.times import Time
from swarmdesk.core.vectors import fetch
from swarmdesk.feeds.layout import NEWS, NOBODY
from swarmdesk.feeds.posts import AGENT_PREFIX, PRICE_AUTHOR

PANEL = 500  # the first agents; types are dealt at random, so they are a fair sample
AUTHORS, POSTS = 12, 24  # the strongest of a round are kept by name
LEAST_NUDGE = 0.01
SOURCES = (*TYPE_NAMES, "news", "prices", "outside")
FROM_NEWS, FROM_PRICES, FROM_OUTSIDE = range(len(TYPE_NAMES), len(SOURCES))

# One member of the panel, and one post.
READING = np.dtype(
    [
        ("moved", np.float64),
        ("agent", np.int32),
        ("post", np.int32),
        ("author", np.int32),
        ("audience", np.int8),
        ("is_news", np.bool_),
        ("scripted", np.bool_),  # it came from outside, even if an agent's name is on it
    ],
    align=True,
)


class Sway(NamedTuple):
    author: str  # empty for all the authors of this source who are not named
    source: str
    audience: str  # a type of agent
    moved: float  # the changes in its members' probabilities, summed without their signs


class Reach(NamedTuple):
    """One outside post in one round."""

    market_id: str
    author: str
    known_at: Time
    argument: int  # tells apart an author's posts of one moment
    stance: float
    readers: int  # in the panel
    moved: float  # their probabilities of YES, summed with signs
    likes: int  # this and the rest count the whole crowd, up to this round
    dislikes: int
    reposts: int


class Pull(NamedTuple):
    """All the price posts on one market in one round."""

    market_id: str
    readers: int  # in the panel
    moved: float  # their probabilities of YES, summed with signs


class Nudge(NamedTuple):
    """The post that moved a sampled agent most on one market in one round."""

    agent: int
    serial: int
    moved: float  # its probability of YES


class Influence(NamedTuple):
    sways: list[Sway]
    reaches: list[Reach]
    pulls: tuple[Pull, ...] | None = None  # release 0.1 kept none


_INFLUENCE = TypeAdapter(Influence)


def unpack_influence(stored: bytes) -> Influence:
    return _INFLUENCE.validate_json(zlib.decompress(stored)) if stored else Influence([], [])


def observe_panel(
    crowd: Crowd, agents: Array, feeds: Array, stage: Stage
) -> tuple[bytes, list[Nudge]]:
    """What each post does to copies of the panel. Call it before the agents themselves read."""
    agents = agents[: agents.searchsorted(PANEL)]
    readings = np.empty(len(agents) * feeds.shape[1], READING)
    copies = stage.minds.take(agents)
    count = _read(agents, feeds, copies, stage, np.empty(1, PAGE), readings)
    return _pack(crowd, readings[:count]), _nudges(crowd, readings[:count])


def _nudges(crowd: Crowd, readings: Array) -> list[Nudge]:
    sampled = readings[: bisect_left(readings["agent"], crowd.settings.sample)]
    felt = sampled[np.abs(sampled["moved"]) >= LEAST_NUDGE][["agent", "post", "moved"]].tolist()
    topics, strongest = crowd.platforms.posts["topic"], {}
    for agent, post, moved in sorted(felt, key=lambda reading: abs(reading[2])):
        serial = crowd.platforms.retired + post
        strongest[agent, topics.item(post)] = Nudge(agent, serial, round(moved, 4))
    return list(strongest.values())


def _pack(crowd: Crowd, readings: Array) -> bytes:
    named = crowd.platforms.outsiders | crowd.platforms.aliases
    names = {account: name for name, account in named.items()}
    prices = crowd.platforms.outsiders.get(PRICE_AUTHOR, NOBODY)
    outside = readings.compress(readings["scripted"] & (readings["author"] != prices))
    influence = (
        _sways(readings, crowd.minds, prices, names),
        _reaches(crowd, outside, names),
        _pulls(crowd, readings.compress(readings["author"] == prices)),
    )
    return zlib.compress(to_json(influence), level=1)


@lean_kernel
def _read(
    agents: Array,
    feeds: Array,
    minds: Array,
    stage: Stage,
    pages: Array,
    readings: Array,
) -> int:
    count, page = 0, pages[0]
    for row in range(len(agents)):
        agent, mind = agents[row], minds[row]
        kind = stage.types[mind.type]
        if kind.hears_early:
            recall_tips(mind, stage.topics, agent)
        read, heeded = read_feed(feeds[row], mind, stage.cards, kind, stage.rules[0], page)
        line = 0
        for place in range(read):
            card, reading, moved = stage.cards[feeds[row, place]], readings[count], 0.0
            if line < heeded and page.card[line] == feeds[row, place]:
                moved = (page.after[line] - page.before[line]) / 2
                line += 1
            reading.moved, reading.post, reading.author = moved, card.post, card.author
            reading.agent, reading.audience = agent, mind.type
            reading.is_news = card.platform == NEWS
            reading.scripted = stage.posts[card.post].reason == NOBODY
            count += 1
    return count


def _sways(
    readings: Array, minds: Array, prices: int, names: dict[int, str]
) -> list[tuple[str, str, str, float]]:
    by_account = np.bincount(readings["author"], np.abs(readings["moved"]))
    strongest = np.sort(_largest(by_account, by_account > 0, AUTHORS))
    bylines = ["", *(_name(each, names) for each in strongest.tolist())]
    byline_of = np.zeros(len(by_account), np.int8)
    byline_of[strongest] = range(1, len(bylines))
    totals = np.zeros((len(bylines), len(SOURCES), len(TYPE_NAMES)))
    _add_up(readings, byline_of, minds, prices, totals)
    found = totals.nonzero()
    return [
        (bylines[byline], SOURCES[source], TYPE_NAMES[audience], round(total, 4))
        for byline, source, audience, total in zip(
            *(each.tolist() for each in (*found, totals[found])), strict=True
        )
    ]


@lean_kernel
def _add_up(readings: Array, byline_of: Array, minds: Array, prices: int, totals: Array) -> None:
    types = minds["type"]
    for place, reading in enumerate(readings):
        fetch(types, readings[min(place + 2 * AHEAD, len(readings) - 1)].author, 1)
        source = FROM_NEWS if reading.is_news else FROM_OUTSIDE
        if reading.author < len(minds):
            source = minds[reading.author].type
        elif reading.author == prices:
            source = FROM_PRICES
        totals[byline_of[reading.author], source, reading.audience] += abs(reading.moved)


def _reaches(crowd: Crowd, readings: Array, names: dict[int, str]) -> list[Reach]:
    platforms = crowd.platforms
    readers = np.bincount(readings["post"])
    totals = np.bincount(readings["post"], readings["moved"])
    top = _largest(np.abs(totals), readers > 0, POSTS)
    posts = platforms.posts.take(top)
    fields = ("topic", "author", "time", "argument", "stance", "up", "down", "reposts")
    columns = (readers[top], totals[top], *(posts[name] for name in fields))
    return [
        Reach(
            platforms.markets[topic].market_id,
            _name(author, names),
            time,
            argument,
            round(stance, 3),
            count,
            round(total, 4),
            *reactions,
        )
        for count, total, topic, author, time, argument, stance, *reactions in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


def _pulls(crowd: Crowd, readings: Array) -> list[tuple[str, int, float]]:
    topics, markets = crowd.platforms.posts["topic"][readings["post"]], crowd.platforms.markets
    readers, totals = np.bincount(topics), np.bincount(topics, readings["moved"])
    return [
        (markets[topic].market_id, readers.item(topic), round(totals.item(topic), 4))
        for topic in _largest(np.abs(totals), readers > 0, POSTS).tolist()
    ]


def _largest(sizes: Array, eligible: Array, count: int) -> Array:
    """Their places, largest first, and ties in order."""
    (places,) = eligible.nonzero()
    if len(places) > count:  # which is quicker than sorting them all
        places = places[sizes[places] >= np.partition(sizes[places], -count)[-count]]
    largest: Array = places[(-sizes[places]).argsort(kind="stable")[:count]]
    return largest


def _name(account: int, names: dict[int, str]) -> str:
    return names.get(account, f"{AGENT_PREFIX}{account}")
