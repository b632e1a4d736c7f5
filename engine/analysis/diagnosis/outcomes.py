"""What is known of a run once it is over."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.diagnosis.cases import Case
from swarmdesk.engine.worlds.simulated import SimulatedWorld
from swarmdesk.market.markets import Resolution
from swarmdesk.market.money import Micros, units
from swarmdesk.market.orders import Fill, Token

Chances = dict[tuple[str, Time], float]


def hidden_chances(world: SimulatedWorld) -> tuple[Chances, dict[str, Resolution]]:
    """Plays a fresh world out: each market's true chance at each tick, and how it is to end."""
    chances, endings = {}, {}
    for tick, now in enumerate(world.clock):
        world.arrivals(now)
        for market_id, story in world.stories.items():
            endings[market_id] = story.resolution
            if (age := tick - story.listed) < len(story.truth.chance):
                chances[market_id, now] = float(story.truth.chance[age])
    return chances, endings


@dataclass
class Outcomes:
    cases: Sequence[Case]
    fills: Sequence[Fill]
    resolutions: Mapping[str, Resolution]
    lessons: Mapping[str, str]  # the market of each lesson that the run wrote, by id
    chances: Chances | None  # the hidden truth; without one, outcomes stand in for it

    def truth(self, case: Case) -> float | None:
        if self.chances is not None:
            return self.chances.get((case.market_id, case.time))
        end = self.resolutions.get(case.market_id)
        return None if end is None or end.void else units(end.payout)

    def fills_of(self, case: Case) -> list[Fill]:
        fills = self._fills.get(case.market_id, [])
        return [fill for fill in fills if fill.decision_id == case.decision_id]

    def held(self, case: Case, token: Token) -> Micros:
        """The shares that earlier decisions had left."""
        return sum(
            fill.shares if fill.side == "buy" else -fill.shares
            for fill in self._fills.get(case.market_id, [])
            if fill.token == token and (fill.decision_id or 0) < case.decision_id
        )

    @cached_property
    def taught(self) -> set[str]:
        return set(self.lessons.values())

    @cached_property
    def last_graded(self) -> Time:
        return max((case.time for case in self.cases if self.truth(case) is not None), default=0)

    @cached_property
    def help_given(self) -> dict[str, list[float]]:
        """By market: for each recall of its lessons, the move times the error of that price."""
        given = defaultdict(list)
        for case in self.cases:
            if (truth := self.truth(case)) is not None:
                for lesson, moved in case.recalls:
                    if moved and lesson in self.lessons:
                        given[self.lessons[lesson]].append(moved * (truth - case.price))
        return dict(given)

    @cached_property
    def _fills(self) -> dict[str, list[Fill]]:
        return _by_market(self.fills)


def _by_market(fills: Iterable[Fill]) -> dict[str, list[Fill]]:
    found = defaultdict(list)
    for fill in fills:
        found[fill.market_id].append(fill)
    return dict(found)
