"""Recall inside a tick: exact, in memory, and only of lessons that count by the clock."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.core.embeddings import embed
from swarmdesk.core.streams import key
from swarmdesk.core.times import Time
from swarmdesk.memory.inference import GRID, Estimate, Floats, estimate, likelihoods
from swarmdesk.memory.lessons import Lesson, Observation, Role
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.similarity import PATTERNS, Shelf, Situation

PRICE, EDGE, AUTHOR = "price", "edge", "author:"
# The likely size of a real correction. An edge is always in some doubt, so its prior has no spike.
PRICE_WIDTH, EDGE_WIDTH, WEIGHT_WIDTH, AUTHOR_WIDTH = 0.8, 0.5, 0.5, 1.2
CITED = 3
DONORS = 5


@dataclass(frozen=True, slots=True)
class Recalled:
    """What a role's lessons say about one cue."""

    role: str
    cue: str
    pattern: str
    markets: float  # how many stand behind it, counting distant ones in part
    estimate: Estimate
    lesson_ids: tuple[str, ...]  # the nearest few
    right: int = 0  # how often the cue pointed to the outcome


@dataclass
class _Tally:
    ratios: Floats = field(default_factory=lambda: np.zeros(len(GRID)))
    lesson_ids: list[str] = field(default_factory=list)
    right: int = 0
    recalled: Recalled | None = None


@dataclass
class Recall:
    seed: int
    settings: MemorySettings
    world_id: str
    learned_at: Time = 0  # when the newest lesson that counts became known
    pending: list[tuple[Time, bool, str, str, Lesson]] = field(default_factory=list)
    taught: set[tuple[str, str, str]] = field(default_factory=set)
    counted: set[tuple[str, str]] = field(default_factory=set)
    events: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    shelves: defaultdict[str, Shelf] = field(default_factory=lambda: defaultdict(Shelf))
    tallies: dict[tuple[str, str], _Tally] = field(default_factory=dict)
    results: dict[str, tuple[float, float]] = field(default_factory=dict)  # price and outcome

    def add(self, lessons: Iterable[Lesson], counts_from: Time | None = None) -> list[Lesson]:
        """Take in the lessons that are new to the journal, and return them."""
        new = []
        for lesson in lessons:
            identity = (lesson.market_key, lesson.role, lesson.occasion)
            if identity not in self.taught:
                self.taught.add(identity)
                due = lesson.counts_from if counts_from is None else counts_from
                # A resolution goes before an exit from the same market, and so replaces it.
                order = (due, lesson.occasion == "exit", lesson.market_key, lesson.role)
                heapq.heappush(self.pending, (*order, lesson))
                new.append(lesson)
        return new

    def advance(self, now: Time) -> None:
        due = []
        while self.pending and self.pending[0][0] <= now:
            due.append(heapq.heappop(self.pending)[-1])
        if not due:
            return
        for lesson, question in zip(due, embed([lesson.question for lesson in due]), strict=True):
            outcome = self._outcome(lesson)
            if outcome is not None and (lesson.role, lesson.market_key) not in self.counted:
                self.counted.add((lesson.role, lesson.market_key))
                self.learned_at = max(self.learned_at, min(lesson.known_at, now))
                self._count(lesson, question, outcome)

    def similar(self, role: Role, situation: Situation) -> Recalled | None:
        """For the manager, how wrong the price has been; for sizing roles, how real the edge."""
        if role not in self.shelves:
            return None
        shelf = self.shelves[role]
        cue, prior = PRICE, (self.settings.openness, PRICE_WIDTH)
        if role != "manager":
            cue, prior = EDGE, (1.0, EDGE_WIDTH)
        patterns, weights = shelf.weigh(situation)
        found, likeliest = estimate(patterns, *prior)
        lessons, markets = shelf.nearest(weights[likeliest], CITED)
        if not lessons:  # the likeliest pattern is an empty one: show the widest instead
            likeliest = int(weights.sum(axis=1).argmax())
            lessons, markets = shelf.nearest(weights[likeliest], CITED)
        ids = tuple(lesson.lesson_id for lesson in lessons)
        return Recalled(role, cue, PATTERNS[likeliest], round(markets, 1), found, ids)

    def weight(self, role: Role, cue: str) -> Recalled | None:
        """How much more or less than usual a kind of evidence has deserved."""
        return self._recall(role, cue, "this kind of evidence", WEIGHT_WIDTH)

    def record(self, author: str) -> Recalled | None:
        """What an author's calls have been worth beyond the price, whichever side cited them."""
        return self._recall("analysts", AUTHOR + author, "this author's calls", AUTHOR_WIDTH)

    def _recall(self, role: str, cue: str, pattern: str, width: float) -> Recalled | None:
        tally = self.tallies.get((role, cue))
        if tally and not tally.recalled:
            found, _ = estimate(tally.ratios[None], self.settings.openness, width)
            newest = tuple(tally.lesson_ids[: -CITED - 1 : -1])
            markets = len(tally.lesson_ids)
            tally.recalled = Recalled(role, cue, pattern, markets, found, newest, tally.right)
        return tally.recalled if tally else None

    def _count(self, lesson: Lesson, question: Floats, outcome: float) -> None:
        # Markets of one event are not independent, so each further one counts for less.
        event = (lesson.role, lesson.world_id, lesson.event)
        self.events[event] += 1
        by_cue: dict[str, list[Observation]] = defaultdict(list)
        for observation in lesson.numbers.observations:
            by_cue[observation.cue].append(observation)
        for cue, observations in by_cue.items():
            ratios = likelihoods(observations, outcome) / self.events[event]
            if cue in (PRICE, EDGE):
                self.shelves[lesson.role].add(lesson, question, observations, ratios)
            elif not cue.startswith(AUTHOR) or lesson.world_id == self.world_id:
                owner = "analysts" if cue.startswith(AUTHOR) else lesson.role
                tally = self.tallies.setdefault((owner, cue), _Tally())
                tally.ratios += ratios.sum(axis=0)
                tally.lesson_ids.append(lesson.lesson_id)
                tally.right += observations[0].push * (outcome - 0.5) > 0
                tally.recalled = None

    def _outcome(self, lesson: Lesson) -> float | None:
        """Shuffled, it is that of another market at a like price: prices stay calibrated, and
        everything else about the situation stops telling."""
        numbers = lesson.numbers
        if self.settings.mode != "shuffled":
            return numbers.outcome
        if lesson.occasion == "exit":
            return None
        self.results[lesson.market_key] = (numbers.price, numbers.outcome)
        others = (result for market, result in self.results.items() if market != lesson.market_key)
        donors = heapq.nsmallest(DONORS, others, key=lambda result: abs(result[0] - numbers.price))
        luck = key(self.seed, "memory.shuffle", lesson.market_key)
        return donors[luck % len(donors)][1] if donors else None
