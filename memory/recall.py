"""Recall inside a tick: exact, in memory, and only of lessons that count by the clock."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from swarmdesk.core.embeddings import Vectors, embed
from swarmdesk.core.odds import logit
from swarmdesk.core.streams import key
from swarmdesk.core.times import Time
from swarmdesk.memory.events import Events
from swarmdesk.memory.lessons import Lesson, Observation, Role
from swarmdesk.memory.patterns import AUTHOR, EDGE, PRICE, Pattern, Recalled, Trial
from swarmdesk.memory.precedents import Precedents
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.similarity import Place, Situation, locate
from swarmdesk.memory.tallies import Tallies
from swarmdesk.memory.topics import Topics, find_topics

ANALYSTS = "analysts"  # an author has one record, whichever side cited them
WEIGHT_WIDTH, AUTHOR_WIDTH = 0.5, 1.2  # the likely size of a real correction
REDRAW = 1.2  # topics are drawn anew when the questions have grown by this factor


@dataclass
class Recall:
    seed: int
    settings: MemorySettings
    world_id: str  # empty in a summary, which keeps the authors of every world
    learned_at: Time = 0  # when the newest lesson that counts became known
    pending: list[tuple[Time, bool, str, str, Lesson]] = field(default_factory=list)
    taught: set[tuple[str, str, str]] = field(default_factory=set)
    words: dict[str, tuple[str, str]] = field(default_factory=dict)  # by id: situation and lesson
    counted: set[tuple[str, str]] = field(default_factory=set)
    events: Events = field(default_factory=Events)
    novelty: dict[str, float] = field(default_factory=dict)  # by market, beside its event's others
    questions: dict[str, Vectors] = field(default_factory=dict)
    topics: Topics | None = None
    drawn_from: tuple[int, bool] = (0, False)  # how many markets, and whether by their text
    place: Place | None = None  # the latest, since several roles ask about one situation
    precedents: dict[str, Precedents] = field(default_factory=dict)  # by role
    kinds: Tallies = field(default_factory=lambda: Tallies("this kind of evidence", WEIGHT_WIDTH))
    authors: Tallies = field(default_factory=lambda: Tallies("this author's calls", AUTHOR_WIDTH))
    judged: set[str] = field(default_factory=set)  # the authors who have a record
    results: list[tuple[float, float]] = field(default_factory=list)  # prices and outcomes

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
        # Inherited lessons fall due together, and must still fade in the order of their age.
        due.sort(key=lambda lesson: (lesson.occasion == "exit", lesson.counts_from))
        if new := [*dict.fromkeys(q for each in due if (q := each.question) not in self.questions)]:
            self.questions.update(zip(new, embed(new), strict=True))
        for lesson in due:
            if (lesson.role, lesson.market_key) not in self.counted:
                self.counted.add((lesson.role, lesson.market_key))
                self.words[lesson.lesson_id] = (lesson.situation, lesson.lesson)
                self.learned_at = max(self.learned_at, min(lesson.known_at, now))
                self._count(lesson)

    def similar(self, role: Role, situation: Situation) -> Recalled | None:
        """For the manager, how wrong the price has been; for sizing roles, how real the edge."""
        if role not in self.precedents or self.settings.mode == "off":
            return None
        topics = self._topics()
        if self.place is None or self.place.situation is not situation:
            self.place = locate(situation, topics, self.settings.similarity != "numbers")
        return self.precedents[role].recall(self.place, topics, self.settings)

    def weight(self, role: Role, cue: str) -> Recalled | None:
        """How much more or less than usual a kind of evidence has deserved."""
        return self._look_up(self.kinds, role, cue, "") if self.kinds.rows else None

    def record(self, author: str) -> Recalled | None:
        """What an author's calls have been worth beyond the price."""
        return self._look_up(self.authors, ANALYSTS, AUTHOR + author, self.world_id)

    def patterns(self) -> Iterator[Pattern]:
        for precedents in self.precedents.values():
            yield from precedents.patterns(self._topics(), self.settings)
        for tallies in (self.kinds, self.authors):
            yield from tallies.patterns(self.settings.openness)

    def _look_up(self, tallies: Tallies, role: str, cue: str, world_id: str) -> Recalled | None:
        if self.settings.mode == "off":  # a fork may switch it off with lessons in hand
            return None
        return tallies.recall(role, cue, world_id, self.settings.openness)

    def _topics(self) -> Topics:
        markets, by_text = len(self.novelty), self.settings.similarity != "numbers"
        then, was_by_text = self.drawn_from
        if self.topics is None or markets >= then * REDRAW or by_text != was_by_text:
            self.topics, self.drawn_from = find_topics(self.questions, by_text), (markets, by_text)
            self.place = None
        return self.topics

    def _count(self, lesson: Lesson) -> None:
        numbers, market = lesson.numbers, lesson.market_key
        if market not in self.novelty:
            surprise = numbers.outcome - numbers.forecast
            self.novelty[market] = self.events.weigh((lesson.world_id, lesson.event), surprise)
            if lesson.occasion == "resolution":
                self.results.append((numbers.price, numbers.outcome))
        by_cue: dict[str, list[Observation]] = defaultdict(list)
        for observation in numbers.observations:
            by_cue[observation.cue].append(observation)
        for cue, seen in by_cue.items():
            places = [each.base - each.push if cue == EDGE else each.base for each in seen]
            trial = Trial(lesson.lesson_id, seen, places, numbers.outcome, self.novelty[market])
            if self.settings.mode == "shuffled":
                trial = self._misdealt(trial, market)
            if cue == (PRICE if lesson.role == "manager" else EDGE):
                if lesson.role not in self.precedents:
                    self.precedents[lesson.role] = Precedents(lesson.role, cue)
                self.precedents[lesson.role].add(trial, self.questions[lesson.question])
            elif not cue.startswith(AUTHOR):
                self.kinds.add(lesson.role, cue, "", trial)
            elif self.world_id in (lesson.world_id, ""):
                self.authors.add(ANALYSTS, cue, lesson.world_id, trial)
                self.judged.add(cue.removeprefix(AUTHOR))

    def _misdealt(self, trial: Trial, market: str) -> Trial:
        """With a random market's outcome, and the price that went with it, as YES or as NO.

        The surprises are as large as the real ones, and nothing in a situation foretells them.
        """
        draw, mirrored = divmod(key(self.seed, "memory.shuffle", market), 2)
        price, outcome = self.results[draw % len(self.results)] if self.results else (0.5, 0.5)
        if mirrored:
            price, outcome = 1 - price, 1 - outcome
        seen = [replace(each, base=logit(price)) for each in trial.observations]
        return replace(trial, observations=seen, outcome=outcome)
