"""A world of invented markets, each with a hidden truth that news reveals and rumours belie."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, takewhile

from swarmdesk.core.errors import InputError
from swarmdesk.core.odds import clip, shifted
from swarmdesk.core.streams import fingerprint, pick, stream
from swarmdesk.core.times import DAY, Time
from swarmdesk.engine.config.arguments import check_seed
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.config.world import Subject, WorldSettings
from swarmdesk.engine.worlds import newsroom
from swarmdesk.engine.worlds.truth import Truth, draw_truth
from swarmdesk.engine.worlds.world import Arrivals
from swarmdesk.market.markets import VOID_PAYOUT, Market, Quote, Resolution
from swarmdesk.market.money import ONE, micros
from swarmdesk.memory.lessons import WorldKind

START = 1_767_225_600  # 2026-01-01T00:00Z
RUMOURED_ODDS = 0.9
EARLY_PLAN = 1.3  # how much longer a market that ends early was meant to last


@dataclass
class Story:
    """A market, and all that is hidden about it."""

    market: Market
    listed: int
    truth: Truth
    bias: float
    resolution: Resolution

    def reported(self, age: int) -> float:
        return shifted(float(self.truth.reported[age]), self.bias)

    def improved(self, age: int) -> bool:
        return bool(self.truth.chance[age] > self.truth.chance[age - 1])


@dataclass
class SimulatedWorld:
    seed: int
    settings: WorldSettings
    clock: range
    kind: WorldKind = "simulated"
    stories: dict[str, Story] = field(default_factory=dict)  # the open ones
    listed: int = 0

    @property
    def world_id(self) -> str:
        """Worlds of one seed share their luck, whatever their settings, and so their outcomes."""
        return fingerprint(self.kind, self.seed)

    @property
    def step(self) -> int:
        return self.clock.step

    def texts(self) -> list[str]:
        numbers = takewhile(lambda number: self._listing_tick(number) < len(self.clock), count())
        return [self._topic(number)[1] for number in numbers]

    def arrivals(self, now: Time) -> Arrivals:
        tick, arrivals = self.clock.index(now), Arrivals()
        for story in self._new_stories(tick, now):
            market_id = story.market.market_id
            self.stories[market_id] = story
            price = micros(round(clip(story.reported(0), 0.02, 0.98), 2))
            arrivals.listings.append((story.market, Quote(market_id, now, price)))
        for market_id, story in list(self.stories.items()):
            age, life = tick - story.listed, len(story.truth.chance)
            if story.resolution.known_at == now:
                arrivals.resolutions.append(story.resolution)
                del self.stories[market_id]
            elif age == life:
                arrivals.closings.append(market_id)
            elif age < life:
                self._tell(story, age, now, arrivals)
        return arrivals

    def _tell(self, story: Story, age: int, now: Time, arrivals: Arrivals) -> None:
        market, truth, settings = story.market, story.truth, self.settings
        reporters, mongers = self._bylines
        if truth.has_news[age]:
            odds = arrivals.tips[market.market_id] = story.reported(age)
            luck = stream(self.seed, "world.scoop", market.market_id, age)
            if luck.random() < settings.scoop_rate:
                author, up = pick(luck, reporters), story.improved(age)
                arrivals.posts.append(newsroom.hearsay(luck, market, now, author, odds, up, 0))
        if (broke := age - settings.news_lead) > 0 and truth.has_news[broke]:
            luck = stream(self.seed, "world.news", market.market_id, age)
            odds, up = story.reported(broke), story.improved(broke)
            arrivals.posts.append(newsroom.report(luck, market, now, odds, up))
        luck = stream(self.seed, "world.rumour", market.market_id, age)
        if luck.random() < settings.rumour_rate:
            author, up = pick(luck, mongers), bool(truth.chance[age] < 0.5)
            odds = RUMOURED_ODDS if up else 1 - RUMOURED_ODDS
            arrivals.posts.append(
                newsroom.hearsay(luck, market, now, author, odds, up, settings.rumour_likes)
            )

    def _new_stories(self, tick: int, now: Time) -> Iterator[Story]:
        settings = self.settings
        while self._listing_tick(self.listed) <= tick:
            subject, question = self._topic(self.listed)
            luck = stream(self.seed, "world.market", self.listed)
            life = int(luck.integers(settings.shortest, settings.longest + 1))
            if self.listed < settings.opening_markets:  # stagger them, so that lessons come early
                life = max(1, life * (self.listed + 2) // (settings.opening_markets + 1))
            self.listed += 1
            truth = draw_truth(luck, life, settings.news_rate, settings.news_noise)
            early = luck.random() < settings.early_rate
            closes_at = now + math.ceil(life * (EARLY_PLAN if early else 1)) * self.clock.step
            market = Market(f"m{self.listed:04}", question, "", subject.category, "", closes_at)
            ending = self._ending(market.market_id, now + life * self.clock.step, truth.outcome)
            yield Story(market, tick, truth, subject.bias * settings.slant, ending)

    def _ending(self, market_id: str, closed_at: Time, outcome: bool) -> Resolution:
        settings, step = self.settings, self.clock.step
        dispute, ruling = stream(self.seed, "world.ending", market_id).random(2).tolist()
        if dispute >= settings.dispute_rate:
            return Resolution(market_id, closed_at, ONE * outcome)
        ruled_at = closed_at + math.ceil(settings.dispute_days * DAY / step) * step
        void = ruling < settings.void_rate
        even = ruling < settings.void_rate + settings.split_rate
        return Resolution(
            market_id, ruled_at, VOID_PAYOUT if even else ONE * outcome, void, closed_at
        )

    def _listing_tick(self, number: int) -> float:
        return max(0, number - self.settings.opening_markets + 1) * self.settings.listing_every

    def _topic(self, number: int) -> tuple[Subject, str]:
        return self._topics[number % len(self._topics)]

    @cached_property
    def _topics(self) -> list[tuple[Subject, str]]:
        topics = [
            (subject, question)
            for subject in self.settings.subjects
            for question in dict.fromkeys(
                template.replace("{place}", place)
                for template in subject.questions
                for place in self.settings.places
            )
        ]
        return [
            topics[index] for index in stream(self.seed, "world.topics").permutation(len(topics))
        ]

    @cached_property
    def _bylines(self) -> tuple[list[str], list[str]]:
        return newsroom.bylines(self.seed)


def simulated_world(seed: int, settings: Settings) -> SimulatedWorld:
    check_seed(seed)
    if settings.run.ticks is None or not settings.world.subjects:
        raise InputError("A simulated world needs run.ticks and at least one of world.subjects.")
    step = settings.run.tick_seconds
    clock = range(START, START + settings.run.ticks * step, step)
    return SimulatedWorld(seed, settings.world, clock)
