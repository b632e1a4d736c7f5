"""The crowd's state, and the steps that the tick takes with it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.agents.crowd import population, slots
from swarmdesk.agents.crowd.layout import SLOTS, TOPIC
from swarmdesk.agents.crowd.settings import CrowdSettings
from swarmdesk.agents.crowd.trading import CROWD
from swarmdesk.agents.crowd.trust import judge_authors
from swarmdesk.core.compiled import Array, as_records, in_blocks
from swarmdesk.core.odds import logit
from swarmdesk.core.streams import key
from swarmdesk.feeds.accounts import open_accounts
from swarmdesk.feeds.layout import ARGUMENTS
from swarmdesk.feeds.platforms import Platforms
from swarmdesk.feeds.posts import Mention
from swarmdesk.feeds.settings import FeedSettings
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Resolution
from swarmdesk.market.money import ONE


@dataclass
class Crowd:
    seed: int
    settings: CrowdSettings
    trades: bool  # recorded prices are not the crowd's to move
    minds: Array
    platforms: Platforms
    types: Array
    rules: Array
    topics: Array = field(default_factory=lambda: np.zeros(0, TOPIC))
    # By open topic, the side that each outside account last took.
    calls: dict[int, dict[int, int]] = field(default_factory=dict)
    cast: dict[str, str] = field(default_factory=dict)  # by type, the agent that scenarios mean
    enlisted: dict[int, tuple[Array, Array]] = field(default_factory=dict)  # agents, and own types

    def take_up(self, market: Market, price: float, ending: Collection[str] = ()) -> None:
        """Markets that are `ending` in this tick neither draw agents nor thin out the others'."""
        platforms, settings = self.platforms, self.settings
        topic = platforms.open_topic(market)
        self.calls[topic] = {}
        luck = key(self.seed, "crowd.take_up", market.market_id)
        self.topics = np.append(
            self.topics, np.array((price, 0, 0, 0, -1, luck % ARGUMENTS), TOPIC)
        )
        if market.market_id in ending:
            return
        rivals = len(self.calls) - sum(platforms.topics.get(each) in self.calls for each in ending)
        chance = float(min(settings.interest, SLOTS / rivals))
        communities = len(platforms.settings.communities)
        camps = np.linspace(-1, 1, communities) * (communities > 1) * (1 if luck % 2 else -1)
        leans = logit(price) + settings.partisanship * camps
        in_blocks(
            lambda start, stop: slots.take_up(
                start,
                stop,
                self.minds,
                platforms.accounts,
                self.types,
                topic,
                leans,
                chance,
                float(settings.diversity),
                luck,
            ),
            len(self.minds),
        )

    def hear(self, mentions: Sequence[Mention], tips: Mapping[str, float]) -> None:
        """Outside posts go to the feeds, and tips to those who hear news early."""
        platforms = self.platforms
        platforms.circulate(mentions)
        for mention in mentions:
            if mention.stance:
                calls = self.calls[platforms.topics[mention.market_id]]
                calls[platforms.account_of(mention.post)] = 1 if mention.stance > 0 else -1
        for market_id, probability in tips.items():
            topic = self.topics[platforms.topics[market_id]]
            topic["tip"] = logit(probability)
            topic["tip_key"] = key(self.seed, "crowd.tip", market_id, platforms.tick)

    def settle(self, resolution: Resolution, announced: bool) -> Array:
        """Pay out. Those who read of the outcome also learn who was right. Returns that, by
        account: 1 for right, −1 for wrong."""
        topic, minds = self.platforms.topics[resolution.market_id], self.minds
        self.platforms.closed.add(topic)
        calls = self.calls.pop(topic)
        verdicts = np.zeros(len(self.platforms.tweeted), np.int8)
        if announced:
            slots.last_words(minds, topic, verdicts)
            verdicts[list(calls)] = list(calls.values())
            verdicts *= (2 * resolution.payout > ONE) - (2 * resolution.payout < ONE)

        def block(start: int, stop: int) -> None:
            judge_authors(minds[start:stop], topic, verdicts, self.rules)
            slots.release(minds[start:stop], topic, resolution.payout)

        in_blocks(block, len(minds))
        return verdicts


def gather_crowd(
    seed: int, settings: CrowdSettings, feeds: FeedSettings, ledger: Ledger, trades: bool
) -> Crowd:
    minds, types = population.new_minds(seed, settings), population.type_table(settings)
    ledger.issue(CROWD, int(minds["cash"].sum()))
    habits = population.reading_habits(seed, settings, minds["type"])
    platforms = Platforms(feeds, open_accounts(seed, types["reach"][minds["type"]], habits, feeds))
    rules = as_records([settings.model_dump() | settings.belief.model_dump()])
    return Crowd(seed, settings, trades, minds, platforms, types, rules)
