"""The model inside a tick: fitted only on the markets that count by the clock."""

import heapq
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import from_json
from threadpoolctl import ThreadpoolController

from swarmdesk.core.embeddings import embed
from swarmdesk.core.odds import logit
from swarmdesk.core.streams import key
from swarmdesk.core.times import Time
from swarmdesk.memory import journals
from swarmdesk.memory.cases import WINDOW, WINDOW_ROWS, Case, Filed, case_of
from swarmdesk.memory.events import Events
from swarmdesk.memory.lessons import Lesson, Numbers, Role, name_lesson
from swarmdesk.memory.model import Model
from swarmdesk.memory.notes import Note, note_of
from swarmdesk.memory.patterns import AUTHOR, Recalled, note_id
from swarmdesk.memory.priors import Priors
from swarmdesk.memory.readings import Readings
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.similarity import Situation

REFIT, REDRAW = 0.02, 0.2  # the growth at which new markets go in, and all are taken in afresh

_NUMBERS = TypeAdapter(Numbers)
_thread_pools = cache(ThreadpoolController)  # finding them takes milliseconds


@dataclass
class Recall:
    seed: int
    settings: MemorySettings
    world_id: str  # empty in a summary, which keeps the authors of every world
    priors: Priors
    learned_at: Time = 0  # when the newest market that counts became known
    pending: list[tuple[Time, int, str, Filed]] = field(default_factory=list)
    taught: set[tuple[str, str, str]] = field(default_factory=set)
    inherited: set[str] = field(default_factory=set)  # the keys of the journal's markets
    words: dict[str, tuple[str, str]] = field(default_factory=dict)  # by id: situation and lesson
    events: Events = field(default_factory=Events)
    cases: list[Case] = field(default_factory=list)
    waiting: int = 0  # the newest cases, which are not in the fit yet
    results: list[tuple[float, float]] = field(default_factory=list)  # prices and outcomes
    notes: list[Note] = field(default_factory=list)
    note_ids: Collection[str] = ()
    readings: Readings | None = None
    judged: set[str] = field(default_factory=set)  # the authors whom the model follows

    def is_new(self, lesson: Lesson) -> bool:
        identity = (lesson.market_key, lesson.role, lesson.occasion)
        return lesson.market_key not in self.inherited and identity not in self.taught

    def add(self, lessons: Iterable[Lesson], counts_from: Time | None = None) -> list[Lesson]:
        """Take in the lessons that are new to the journal, and return them."""
        new = []
        by_market: dict[str, list[Lesson]] = {}
        for lesson in filter(self.is_new, lessons):
            self.taught.add((lesson.market_key, lesson.role, lesson.occasion))
            self.words[lesson.lesson_id] = (lesson.situation, lesson.lesson)
            new.append(lesson)
            if lesson.occasion == "resolution" and lesson.role in journals.TEACHERS:
                by_market.setdefault(lesson.market_key, []).append(lesson)
        for group in by_market.values():
            group.sort(key=lambda lesson: lesson.role != "manager")
            if group[0].role == "manager":
                numbers = [_NUMBERS.dump_json(lesson.numbers).decode() for lesson in group]
                filed = Filed._make(getattr(group[0], name) for name in Filed._fields)
                self.file(filed._replace(numbers=numbers), counts_from)
        return new

    def file(self, filed: Filed, counts_from: Time | None = None) -> None:
        """Those that are given one time to count from keep their order, and so their age."""
        turn = (filed.counts_from, 0) if counts_from is None else (counts_from, len(self.pending))
        # Ties go by question, since a live run and its backtest give a market different keys.
        heapq.heappush(self.pending, (*turn, filed.question, filed))

    def take_notes(self, lessons: Iterable[Lesson]) -> None:
        self.notes = [*map(note_of, lessons)]
        self.note_ids = {note.lesson_id for note in self.notes}

    def notes_on(self, question: str, situation: Situation) -> list[Note]:
        off = self.settings.mode == "off"
        return [] if off else [note for note in self.notes if note.bears_on(question, situation)]

    def advance(self, now: Time) -> None:
        due = []
        while self.pending and self.pending[0][0] <= now:
            due.append(heapq.heappop(self.pending)[-1])
        vectors = embed([filed.question for filed in due]) if due else np.zeros(0)
        for filed, question in zip(due, vectors, strict=True):
            numbers = [from_json(each) for each in filed.numbers]
            if case := case_of(filed, question, numbers):
                surprise = case.outcome - numbers[0]["forecast"]
                case.weight = self.events.weigh(filed.occasion, surprise)
                _leave_out_notes(case, self.note_ids)
                if self.world_id not in (filed.world_id, ""):
                    case.calls = []  # names mean something only within their world
                if self.settings.mode == "shuffled":
                    self.results.append((numbers[0]["price"], case.outcome))
                    case = self._misdealt(case)
                self.cases.append(case)
                self.waiting += 1
        if self.waiting >= max(1, REFIT * (len(self.cases) - self.waiting)):
            newest = max(case.filed.known_at for case in self.cases[-self.waiting :])
            self.learned_at = max(self.learned_at, min(newest, now))
            self._fit()

    def reconsider(self, priors: Priors) -> None:
        """After a change of settings."""
        model, self.priors = self.readings and self.readings.model, priors
        if model and (model.priors, model.openness, model.similarity) != (
            priors,
            self.settings.openness,
            self.settings.similarity,
        ):
            self._fit(afresh=True)

    def similar(self, situation: Situation) -> Recalled | None:
        """How far the prices of such markets have been off."""
        return readings.of_groups(situation) if (readings := self._consulted) else None

    def weight(self, role: Role, cue: str) -> Recalled | None:
        """How much more or less than its prior a kind of evidence has deserved."""
        return readings.of_cue(role, cue) if (readings := self._consulted) else None

    def record(self, author: str) -> Recalled | None:
        """What an author's calls have been worth beyond the price."""
        readings = self._consulted
        return readings.of_author((self.world_id, author)) if readings else None

    def rebuttal_weights(self) -> dict[str, float]:
        """By ground, the multiple of its usual cut that it has deserved."""
        return dict(readings.rebuttal_weights) if (readings := self._consulted) else {}

    def proven(self, inputs: Mapping[str, float]) -> tuple[float, float]:
        """For these inputs by cue: the log-odds that rest on outcomes, and their variance."""
        if not (readings := self._consulted):
            return 0.0, 0.0
        cues, followed = readings.model.columns.cues, readings.model.columns.followed
        by_column = {
            cues.get(cue) or followed.get((self.world_id, cue.removeprefix(AUTHOR))) or 0: push
            for cue, push in inputs.items()
        }
        by_column.pop(0, None)
        return readings.proven(by_column)

    def words_of(self, role: str, lesson_ids: Iterable[str]) -> list[tuple[str, str]]:
        """The situation and the lesson that a role wrote on each of those markets, or else the
        research manager's."""
        filed = {case.filed.lesson_id: case.filed for case in self.cases}
        choices = [
            (name_lesson(filed[each].journal, filed[each].market_key, role, "resolution"), each)
            for each in lesson_ids
            if each in filed
        ]
        stored = [each for pair in choices if pair[1] not in self.words for each in pair]
        found = journals.get_lessons(stored) if stored else []
        words = self.words | {each.lesson_id: (each.situation, each.lesson) for each in found}
        return [words.get(own) or words[managers] for own, managers in choices]

    @property
    def _consulted(self) -> Readings | None:
        """A fork may switch memory off with lessons in hand."""
        return None if self.settings.mode == "off" else self.readings

    def _fit(self, afresh: bool = False) -> None:
        with _thread_pools().limit(limits=1, user_api="blas"):  # small matrices: threads only wait
            model = self._fitted(afresh)
            self.waiting, self.readings = 0, Readings(model)
        self.judged = {name for _, name in model.columns.followed}

    def _fitted(self, afresh: bool) -> Model:
        model = self.readings and self.readings.model
        grown = model and model.markets + self.waiting >= model.fitted_afresh * (1 + REDRAW)
        if not model or grown or afresh:
            rows = accumulate(len(case.log_odds) for case in self.cases[: -WINDOW - 1 : -1])
            del self.cases[: -sum(each <= WINDOW_ROWS for each in rows)]
            names = {
                (case.filed.world_id, call.author) for case in self.cases for call in case.calls
            }
            known = model.worth_following if model else {}
            followed = {author: worth for author, worth in known.items() if author in names}
            model = Model(self.cases, self.settings, self.priors, followed)
        else:
            model.add(self.cases[-self.waiting :])
        if model.worth_following.keys() - model.columns.followed.keys():
            topics = model.columns.topics
            model = Model(self.cases, self.settings, self.priors, model.worth_following, topics)
        return model

    def _misdealt(self, case: Case) -> Case:
        """With a random market's outcome, and the price that went with it, as YES or as NO.

        The surprises are as large as the real ones, and nothing in a situation foretells them.
        """
        draw, mirrored = divmod(key(self.seed, "memory.shuffle", case.filed.market_key), 2)
        price, outcome = self.results[draw % len(self.results)]
        if mirrored:
            price, outcome = 1 - price, 1 - outcome
        calls = [call._replace(log_odds=logit(price)) for call in case.calls]
        offsets = np.full(len(case.offsets), logit(price))
        return replace(case, outcome=outcome, offsets=offsets, calls=calls)


def _leave_out_notes(case: Case, kept: Collection[str]) -> None:
    """A note that was forgotten must not keep the credit for a bias that a topic could have."""
    names = [note_id(cue) for cue in case.cues]
    if any(names):
        rows = [row for row, name in enumerate(names) if not name or name in kept]
        case.cues, case.inputs = [case.cues[row] for row in rows], case.inputs[rows]
