"""The crowd's state, and the steps that the tick takes with it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.agents.crowd import minds as thinking
from swarmdesk.agents.crowd import population, slots, trading
from swarmdesk.agents.crowd.layout import SLOTS, TOPIC
from swarmdesk.agents.crowd.settings import CrowdSettings
from swarmdesk.agents.crowd.trading import CROWD
from swarmdesk.core.compiled import Array, as_records, in_blocks
from swarmdesk.core.odds import logit
from swarmdesk.core.streams import key
from swarmdesk.core.times import Time
from swarmdesk.feeds.accounts import open_accounts
from swarmdesk.feeds.layout import ARGUMENTS
from swarmdesk.feeds.platforms import Platforms
from swarmdesk.feeds.posts import Mention
from swarmdesk.feeds.ranking import rank_posts
from swarmdesk.feeds.selection import pick_feeds
from swarmdesk.feeds.settings import FeedSettings
from swarmdesk.market.ledger import Ledger, LedgerError
from swarmdesk.market.markets import Market, Resolution
from swarmdesk.market.money import ONE, Micros, units
from swarmdesk.market.orders import Fill
from swarmdesk.market.venue import Venue


@dataclass(frozen=True, slots=True)
class Belief:
    """The probabilities of YES among the agents who follow a market."""

    market_id: str
    time: Time
    mean: float
    spread: float  # their standard deviation


@dataclass(frozen=True, slots=True)
class Round:
    agents: int
    posts_read: int
    fills: Sequence[Fill]
    volumes: Mapping[str, Micros]


@dataclass
class Crowd:
    seed: int
    settings: CrowdSettings
    trades: bool  # recorded prices are not the crowd's to move
    minds: Array
    platforms: Platforms
    types: Array
    rules: Array
    eagerness: Array
    topics: Array = field(default_factory=lambda: np.zeros(0, TOPIC))
    # By open topic, the side that each outside account last took.
    calls: dict[int, dict[int, int]] = field(default_factory=dict)

    def take_up(self, market: Market, price: float) -> None:
        topic = self.platforms.open_topic(market)
        self.calls[topic] = {}
        luck = key(self.seed, "crowd.take_up", market.market_id)
        self.topics = np.append(
            self.topics, np.array((price, 0, 0, 0, -1, luck % ARGUMENTS), TOPIC)
        )
        chance = min(self.settings.interest, SLOTS / len(self.calls))
        diversity = float(self.settings.diversity)
        slots.take_up(self.minds, self.types, topic, logit(price), chance, diversity, luck)

    def hear(self, mentions: Sequence[Mention], tips: Mapping[str, float]) -> None:
        """Outside posts go to the feeds, and tips to those who hear news early."""
        platforms = self.platforms
        platforms.circulate(mentions)
        for mention in mentions:
            if mention.stance:
                calls = self.calls[platforms.topics[mention.market_id]]
                calls[platforms.outsider(mention.post.author)] = 1 if mention.stance > 0 else -1
        for market_id, probability in tips.items():
            topic = self.topics[platforms.topics[market_id]]
            topic["tip"], topic["tip_tick"] = logit(probability), platforms.tick

    def settle(self, resolution: Resolution, announced: bool) -> None:
        """Pay out. Those who read of the outcome also learn who was right."""
        topic = self.platforms.topics[resolution.market_id]
        calls = self.calls.pop(topic)
        if announced:
            said = np.zeros(len(self.minds) + len(self.platforms.outsiders), np.int8)
            slots.last_words(self.minds, topic, said)
            said[list(calls)] = list(calls.values())
            said *= (2 * resolution.payout > ONE) - (2 * resolution.payout < ONE)
            thinking.judge_authors(self.minds, topic, said, self.rules)
        slots.release(self.minds, topic, resolution.payout)

    def take_round(self, venue: Venue) -> Round:
        """Everyone reads the feeds as they stood when the round began, then acts."""
        self._see_prices(venue)
        platforms, feeds, tick = self.platforms, self.platforms.settings, self.platforms.tick
        awake = population.awake(self.seed, tick, self.eagerness, self.settings.activity)
        listings = rank_posts(platforms.posts, len(self.topics), len(feeds.communities))
        latest = (platforms.tweeted - platforms.retired).clip(-1).astype(np.int32)
        keys = [key(self.seed, use, tick) for use in ("feeds.pick", "crowd.act", "crowd.trade")]

        def block(start: int, stop: int) -> tuple[Array, ...]:
            agents = start + np.flatnonzero(awake[start:stop])
            picked = pick_feeds(
                agents, self.minds["topic"], platforms.accounts, latest, *listings, feeds.size,
                float(feeds.homophily), keys[0],
            )  # fmt: skip
            actions = thinking.take_round(
                agents, picked, self.minds, platforms.accounts, platforms.posts, platforms.retired,
                self.topics, self.types, self.rules, tick, keys[1],
            )  # fmt: skip
            traders = agents if self.trades else agents[:0]
            intents = trading.form_intents(
                traders, self.minds, self.topics, self.types, self.rules, keys[2]
            )
            return (*actions, intents, np.array([np.count_nonzero(picked >= 0)]))

        blocks = in_blocks(block, len(self.minds))
        votes, reposts, drafts, intents, read = (
            np.concatenate(part, dtype=part[0].dtype) for part in zip(*blocks, strict=True)
        )
        thinking.count_votes(votes, platforms.posts, self.minds, self.rules)
        platforms.repost(reposts["agent"], reposts["post"])
        drafts["time"] = platforms.now
        platforms.add(drafts)
        fills, volumes = trading.trade(self.minds, intents, platforms.markets, venue)
        return Round(int(awake.sum()), int(read.sum()), fills, volumes)

    def survey(self, ledger: Ledger) -> list[Belief]:
        """Sum up beliefs, and check in the same pass that the wallets match the ledger."""
        tallies, cash, least = slots.survey(self.minds, len(self.topics))
        if cash != ledger.cash[CROWD] or least < 0:
            raise LedgerError(f"Wallets hold {cash} (least {least}), not {ledger.cash[CROWD]}")
        beliefs = []
        for topic in self.calls:
            market_id = self.platforms.markets[topic].market_id
            agents, total, squares, yes, no = tallies[topic].item()
            holding = ledger.holding(CROWD, market_id)
            if (yes * ONE, no * ONE) != (holding.yes, holding.no):
                raise LedgerError(f"Wallets hold {yes} YES and {no} NO, not {holding}")
            if agents:
                mean = total / agents
                spread = math.sqrt(max(0, squares / agents - mean * mean))
                beliefs.append(
                    Belief(market_id, self.platforms.now, round(mean, 7), round(spread, 7))
                )
        return beliefs

    def _see_prices(self, venue: Venue) -> None:
        topics = list(self.calls)
        markets = [self.platforms.markets[topic].market_id for topic in topics]
        prices = [units(venue.quote(market_id).price) for market_id in markets]
        if self.platforms.settings.price_feedback:
            before = self.topics["price"][topics]
            moves = [logit(new) - logit(old) for new, old in zip(prices, before, strict=True)]
            self.topics["move"][topics] = moves
        self.topics["price"][topics] = prices
        if self.trades:
            fees = [units(venue.fees(market_id).on(ONE, ONE // 2)) for market_id in markets]
            self.topics["fee"][topics] = fees


def gather_crowd(
    seed: int, settings: CrowdSettings, feeds: FeedSettings, ledger: Ledger, trades: bool
) -> Crowd:
    minds, types = population.new_minds(seed, settings), population.type_table(settings)
    ledger.issue(CROWD, int(minds["cash"].sum()))
    platforms = Platforms(feeds, open_accounts(seed, types["reach"][minds["type"]], feeds))
    rules = as_records([settings.model_dump() | settings.belief.model_dump()])
    eagerness = types["eagerness"][minds["type"]]
    centred = eagerness - np.average(types["eagerness"], weights=types["share"])
    return Crowd(seed, settings, trades, minds, platforms, types, rules, centred)
