"""A few agents write and trade through a language model. They read, and change their minds, by
the same rule as all the others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from swarmdesk.agents.crowd import trading
from swarmdesk.agents.crowd.activity import Round
from swarmdesk.agents.crowd.census import AgentView
from swarmdesk.agents.crowd.crowd import Crowd
from swarmdesk.agents.crowd.layout import INTENT
from swarmdesk.agents.crowd.settings import TYPE_NAMES, VoiceSettings
from swarmdesk.agents.models.errors import NoAnswer
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.replies import Shape, Share, Words, narrowed
from swarmdesk.core.odds import cents, percent
from swarmdesk.core.times import iso
from swarmdesk.feeds.layout import NOBODY
from swarmdesk.feeds.posts import PRICE_AUTHOR, Mention, Platform, Post
from swarmdesk.market.auction import LEVELS
from swarmdesk.market.money import ONE, units
from swarmdesk.market.venue import Venue
from swarmdesk.market.venue import trading as open_markets

FEEDS: tuple[Platform, ...] = ("twitter", "reddit", "polymarket", "news")
SHOWN, KEPT = 4, 3  # posts a feed in a prompt; posts kept per market and feed
EXCERPT = 280
INSTRUCTIONS = """\
You are one person in a crowd that follows prediction markets. Stay true to your beliefs as they \
are given. Choose one market, write a short post about it, and decide whether to trade it.
Reply with one JSON object, with these keys:
- "market": the id of one of your markets
- "platform": "twitter" or "reddit"
- "text": your post, in one or two sentences
- "probability": the chance of YES that you state, a number from 0 to 1, such as 0.35
- "trade": "buy_yes", "buy_no" or "none"
- "share_of_cash": how much of your cash to trade, a number from 0 to 1, such as 0.05"""


class Act(Shape):
    market: Annotated[str, Field(json_schema_extra={"x-ids": "markets"})]
    platform: Literal["twitter", "reddit"]
    text: Words
    probability: Share
    trade: Literal["buy_yes", "buy_no", "none"]
    share_of_cash: Share


@dataclass
class Voices:
    settings: VoiceSettings
    # The crowd's feeds hold numbers only, so the words are kept here, by market and feed.
    posts: dict[str, dict[Platform, list[Post]]] = field(default_factory=dict)

    @property
    def agents(self) -> list[int]:
        return sorted(set(self.settings.agents))

    def read(self, posts: Iterable[tuple[str, Post]]) -> None:
        """Each post comes with the market that it is about."""
        for market_id, post in posts if self.settings.agents else ():
            feed = self.posts.setdefault(market_id, {}).setdefault(post.platform, [])
            feed[:] = sorted([*feed, post], key=_prominence)[:KEPT]

    def speak(
        self, crowd: Crowd, venue: Venue, gateway: Gateway, done: Round
    ) -> tuple[list[Mention], Round]:
        """Their posts, and the crowd's round with their trades added."""
        platforms = crowd.platforms
        if not self.agents or platforms.tick % self.settings.every:
            return [], done
        self.posts = {each: feeds for each, feeds in self.posts.items() if each in venue.markets}
        speakers = [agent for agent in self.agents if agent not in platforms.silenced]
        acts = gateway.map(lambda agent: self._ask(agent, crowd, venue, gateway), speakers)
        gateway.unanswered += sum(isinstance(act, NoAnswer) for act in acts)
        taken = [pair for pair in zip(speakers, acts, strict=True) if isinstance(pair[1], Act)]
        mentions, orders = [], []
        for agent, act in taken:
            assert isinstance(act, Act)
            mentions += [_mention(agent, act, crowd)] * platforms.carries(act.platform)
            orders += _intents(agent, act, crowd) if crowd.trades else []
        crowd.hear(mentions, {})
        fills, volumes = trading.trade(
            crowd.minds, np.array(orders, INTENT), platforms.markets, venue
        )
        volumes = {each: done.volumes.get(each, 0) + volume for each, volume in volumes.items()}
        return mentions, replace(
            done, fills=[*done.fills, *fills], volumes={**done.volumes, **volumes}
        )

    def _ask(
        self, agent: int, crowd: Crowd, venue: Venue, gateway: Gateway
    ) -> Act | NoAnswer | None:
        traded = open_markets(venue)
        views = [view for view in views_of(crowd, [agent]) if view.market_id in traded]
        if not views:
            return None
        ids = [view.market_id for view in views]

        def fault(act: Act) -> str:
            return "" if act.market in ids else f"market must be one of {', '.join(ids)}"

        data = self._prompt(views, crowd, venue)
        model, schema = gateway.settings.cast()["voices"], narrowed(Act, {"markets": ids})
        try:
            return gateway.ask(model, INSTRUCTIONS, data, Act, fault, schema)
        except NoAnswer as failure:
            return failure

    def _prompt(self, views: Sequence[AgentView], crowd: Crowd, venue: Venue) -> dict[str, Any]:
        agent, platforms = views[0].agent, crowd.platforms
        prices = {each.market_id: cents(units(venue.quote(each.market_id).price)) for each in views}
        feeds = {}
        for feed in filter(platforms.carries, FEEDS):
            posts = (p for view in views for p in self.posts.get(view.market_id, {}).get(feed, ()))
            newest = sorted(dict.fromkeys(posts), key=_prominence)[:SHOWN]
            feeds[feed] = [{"author": post.author, "text": post.text[:EXCERPT]} for post in newest]
        if "polymarket" in feeds and platforms.settings.price_feedback:
            feeds["polymarket"] += [
                {"author": PRICE_AUTHOR, "text": f"{market_id}: YES is at {price}."}
                for market_id, price in prices.items()
            ]
        return {
            "you": f"{platforms.name_of(agent)}, of the type {views[0].type}",
            "now": iso(platforms.now),
            "cash": round(units(int(crowd.minds[agent]["cash"])), 2),
            "markets": [
                {
                    "id": view.market_id,
                    "question": venue.markets[view.market_id].question,
                    "price": prices[view.market_id],
                    "your_belief": in_words(view),
                }
                for view in views
            ],
            "feeds": feeds,
        }


def views_of(crowd: Crowd, agents: Iterable[int]) -> Iterator[AgentView]:
    platforms = crowd.platforms
    for agent in agents:
        mind = crowd.minds[agent]
        for slot in np.flatnonzero(mind["topic"] != NOBODY):
            yield AgentView(
                platforms.now,
                agent,
                TYPE_NAMES[mind["type"]],
                platforms.markets[mind["topic"][slot]].market_id,
                round((1 + float(mind["position"][slot])) / 2, 4),
                round(float(mind["confidence"][slot]), 3),
                int(mind["shares"][slot]),
            )


def in_words(view: AgentView) -> str:
    odds = ("very unlikely", "unlikely", "a toss-up", "likely", "very likely")
    firmness = ("open to persuasion", "fairly sure", "firm")
    words = (
        f"I think YES is {odds[min(int(view.belief * 5), 4)]}, at {percent(view.belief)}, and I "
        f"am {firmness[min(int(view.confidence * 3), 2)]}."
    )
    holding = f" I hold {abs(view.shares):,} {'YES' if view.shares > 0 else 'NO'}."
    return words + holding * bool(view.shares)


def _prominence(post: Post) -> tuple[int, int]:
    return -post.known_at, -post.likes


def _mention(agent: int, act: Act, crowd: Crowd) -> Mention:
    """The odds are written into the post, since readers may act only on what is public."""
    platforms, odds = crowd.platforms, round(act.probability, 3)
    home = platforms.settings.communities[platforms.accounts[agent]["community"]]
    post = Post(
        platforms.now,
        act.platform,
        platforms.name_of(agent),
        f"{act.text[:EXCERPT]} I put the chance at {percent(odds)}.",
        community=home if act.platform == "reddit" else "",
        market_id=act.market,
        origin="synthetic",
    )
    return Mention(post, act.market, 1.0, 2 * odds - 1, odds)


def _intents(agent: int, act: Act, crowd: Crowd) -> list[tuple[int, ...]]:
    """It pays no more than the odds that it states, and no more than the cash that it has."""
    mind, topic = crowd.minds[agent], crowd.platforms.topics[act.market]
    side = {"buy_yes": 1, "buy_no": -1, "none": 0}[act.trade]
    level = min(max(round(act.probability * LEVELS), 1), LEVELS - 1)
    cost = (level if side > 0 else LEVELS - level) / LEVELS + crowd.topics[topic]["fee"] + 2 / ONE
    shares = min(int(act.share_of_cash * units(int(mind["cash"])) / cost), trading.MAX_ORDER)
    slot = mind["topic"].tolist().index(topic)
    return [(agent, topic, side * shares, level, slot)] if side * shares else []
