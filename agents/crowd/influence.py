"""What reading did to a panel of agents in one round: whose posts moved whom, and how far each
outside post got. The panel has a fixed size, so the record does not grow with the crowd."""

import zlib
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from swarmdesk.agents.crowd.crowd import Crowd
from swarmdesk.agents.crowd.layout import FELT, SLOTS
from swarmdesk.agents.crowd.reading import read_feed, recall_tips
from swarmdesk.agents.crowd.rounds import Stage
from swarmdesk.agents.crowd.settings import TYPE_NAMES
from swarmdesk.core.compiled import Array, lean_kernel
from swarmdesk.core.times import Time
from swarmdesk.feeds.layout import NEWS, NOBODY
from swarmdesk.feeds.posts import AGENT_PREFIX, PRICE_AUTHOR

PANEL = 500  # the first agents; types are dealt at random, so they are a fair sample
AUTHORS, POSTS = 12, 24  # the strongest of a round are kept by name
SOURCES = (*TYPE_NAMES, "news", "prices", "outside")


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


class Influence(NamedTuple):
    sways: list[Sway]
    reaches: list[Reach]


_INFLUENCE = TypeAdapter(Influence)


def unpack_influence(stored: bytes) -> Influence:
    return _INFLUENCE.validate_json(zlib.decompress(stored)) if stored else Influence([], [])


def observe_panel(crowd: Crowd, agents: Array, feeds: Array, stage: Stage) -> bytes:
    """Copies of the panel read their feeds. Call it before the agents themselves do."""
    agents, feeds = agents[agents < PANEL], feeds[agents < PANEL]
    moves, before = np.zeros(feeds.shape), np.zeros(SLOTS, np.float32)
    _read(agents, feeds, stage.minds.take(agents), stage, np.empty(1, FELT), before, moves)
    shown = feeds != NOBODY
    read = stage.cards.take(feeds[shown])  # `take` copies records whole; indexing goes by field
    named = crowd.platforms.outsiders | crowd.platforms.aliases
    names = {account: name for name, account in named.items()}
    moved, audiences = moves[shown], stage.minds["type"][agents].repeat(shown.sum(axis=1))
    sources = _sources(crowd, read)
    scripted = stage.posts["reason"][read["post"]] == NOBODY  # even if an agent's name is on it
    outside = scripted & (sources != SOURCES.index("prices"))
    influence = Influence(
        _sways(read["author"], sources, audiences, np.abs(moved), names),
        _reaches(crowd, read["post"][outside], moved[outside], names),
    )
    return zlib.compress(_INFLUENCE.dump_json(influence), level=1)


@lean_kernel
def _read(
    agents: Array,
    feeds: Array,
    minds: Array,
    stage: Stage,
    felt: Array,
    before: Array,
    moves: Array,
) -> None:
    for row in range(len(agents)):
        agent, mind = agents[row], minds[row]
        kind = stage.types[mind.type]
        if kind.hears_early:
            recall_tips(mind, stage.topics, agent)
        for place in range(feeds.shape[1]):
            for slot in range(SLOTS):
                before[slot] = mind.position[slot]
            post = feeds[row, place : place + 1]
            read_feed(agent, post, mind, stage.cards, kind, stage.rules[0], stage.key, felt)
            for slot in range(SLOTS):
                moves[row, place] += (mind.position[slot] - before[slot]) / 2


def _sources(crowd: Crowd, posts: Array) -> Array:
    authors, size = posts["author"], len(crowd.minds)
    prices = crowd.platforms.outsiders.get(PRICE_AUTHOR, NOBODY)
    return np.select(
        [authors < size, authors == prices, posts["platform"] == NEWS],
        [crowd.minds["type"][authors % size], SOURCES.index("prices"), SOURCES.index("news")],
        SOURCES.index("outside"),
    )


def _sways(
    authors: Array, sources: Array, audiences: Array, moved: Array, names: dict[int, str]
) -> list[Sway]:
    accounts, which = np.unique(authors, return_inverse=True)
    strongest = np.sort(np.argsort(-np.bincount(which, moved), kind="stable")[:AUTHORS])
    bylines = ["", *(_name(each, names) for each in accounts[strongest].tolist())]
    byline = np.zeros(len(accounts), np.int64)
    byline[strongest] = range(1, len(bylines))
    codes = (byline[which] * len(SOURCES) + sources) * len(TYPE_NAMES) + audiences
    totals = np.bincount(codes, moved)
    sways = []
    for code, total in zip(
        np.flatnonzero(totals).tolist(), totals[totals > 0].tolist(), strict=True
    ):
        code, audience = divmod(code, len(TYPE_NAMES))
        author, source = divmod(code, len(SOURCES))
        sways.append(Sway(bylines[author], SOURCES[source], TYPE_NAMES[audience], round(total, 4)))
    return sways


def _reaches(crowd: Crowd, read: Array, moved: Array, names: dict[int, str]) -> list[Reach]:
    platforms = crowd.platforms
    posts, which, readers = np.unique(read, return_inverse=True, return_counts=True)
    totals = np.bincount(which, moved)
    reaches = []
    for place in np.argsort(-np.abs(totals), kind="stable")[:POSTS]:
        post = platforms.posts[posts[place]]
        reaches.append(
            Reach(
                platforms.markets[post["topic"]].market_id, _name(int(post["author"]), names),
                int(post["time"]), int(post["argument"]), round(float(post["stance"]), 3),
                int(readers[place]), round(float(totals[place]), 4), int(post["up"]),
                int(post["down"]), int(post["reposts"]),
            )
        )  # fmt: skip
    return reaches


def _name(account: int, names: dict[int, str]) -> str:
    return names.get(account, f"{AGENT_PREFIX}{account}")
