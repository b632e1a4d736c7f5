"""One market that never resolves, and the claims that open the talk about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from swarmdesk.core.errors import InputError
from swarmdesk.core.odds import clip, shifted
from swarmdesk.core.streams import fingerprint, stream
from swarmdesk.core.times import Time
from swarmdesk.engine.config.arguments import check_seed
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.config.what_if import Claim
from swarmdesk.engine.config.world import WorldSettings
from swarmdesk.engine.worlds.simulated import START
from swarmdesk.engine.worlds.world import Arrivals
from swarmdesk.feeds.matching import Matcher
from swarmdesk.feeds.posts import Mention, Platform, Post
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import micros
from swarmdesk.memory.lessons import WorldKind

MARKET_ID = "m0001"
FULL_STANCE = 2.0  # in log-odds from the opening price: 88% where that is 50¢
OPENING_TICKS = 8  # within which a claim without a tick is posted
LIKES = 1.5, 1.0  # the log-normal of the likes that a claim starts with


@dataclass
class WhatIfWorld:
    seed: int
    settings: WorldSettings
    market: Market
    clock: range
    kind: WorldKind = "simulated"

    @property
    def world_id(self) -> str:
        return fingerprint("what-if", self.market.question, self.seed)

    @property
    def step(self) -> int:
        return self.clock.step

    def texts(self) -> list[str]:
        return [self.market.question]

    def arrivals(self, now: Time) -> Arrivals:
        arrivals = Arrivals(posts=[post for post in self._posts if post.known_at == now])
        if now == self.clock[0]:
            opening = Quote(MARKET_ID, now, micros(self.settings.price))
            arrivals.listings.append((self.market, opening))
        return arrivals

    @cached_property
    def _posts(self) -> list[Post]:
        return [post for claim in self.settings.claims for post in self._post(claim)]

    def _post(self, claim: Claim) -> Iterator[Post]:
        """No document says when a claim will spread or how far, so each seed draws that."""
        luck = stream(self.seed, "what_if.claim", claim.account, claim.text)
        drawn = int(luck.integers(OPENING_TICKS))
        time = self.clock[0] + self.step * (drawn if claim.tick is None else claim.tick)
        sources = (entity.name for entity in self.settings.entities if entity.kind == "source")
        usual: list[Platform] = ["news"] if claim.account in sources else ["twitter", "reddit"]
        for platform in [claim.platform] if claim.platform else usual:
            likes = int(luck.lognormal(*LIKES))
            yield Post(time, platform, claim.account, claim.text, "", likes, MARKET_ID, "synthetic")


def what_if_world(seed: int, settings: Settings) -> WhatIfWorld:
    check_seed(seed)
    world, ticks, step = settings.world, settings.run.ticks, settings.run.tick_seconds
    if ticks is None or world.question is None:
        raise InputError("A what-if needs run.ticks and world.question.")
    accounts = sum(entity.stance is not None for entity in world.entities)
    if accounts > settings.crowd.agents:
        raise InputError(
            f"This what-if has {accounts} named accounts, so it needs that many agents or more, "
            f"not {settings.crowd.agents}."
        )
    clock = range(START, START + ticks * step, step)
    return WhatIfWorld(seed, world, Market(MARKET_ID, world.question), clock)


def belief_of(stance: float, account: str, seed: int, world: WorldSettings) -> float:
    """The probability that a stance stands for.

    It leans from the opening price, or a doubter would drag a 5¢ market up. An account's stances
    may all be misjudged alike, so a seed shifts them together.
    """
    error = world.doubt * float(stream(seed, "what_if.doubt", account).normal())
    return round(shifted(world.price, FULL_STANCE * clip(stance + error, -1, 1)), 4)


@dataclass
class ScriptedMatcher(Matcher):
    """A claim's stance is the scenario's, which the user may have corrected, and is not reread."""

    odds: dict[tuple[str, str], float | None] = field(default_factory=dict)  # by author and text

    def mentions(self, listed: Sequence[Market], posts: Sequence[Post], now: Time) -> list[Mention]:
        return [self._as_scripted(each) for each in super().mentions(listed, posts, now)]

    def _as_scripted(self, mention: Mention) -> Mention:
        if (key := (mention.post.author, mention.post.text)) not in self.odds:
            return mention
        odds = self.odds[key]
        return replace(mention, stance=0.0 if odds is None else 2 * odds - 1, odds=odds)
