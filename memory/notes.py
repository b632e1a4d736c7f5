"""Advice in a user's own words. With a shift it is evidence, and is scored like any other."""

import time
from dataclasses import dataclass

from swarmdesk.core.embeddings import Vectors, embed
from swarmdesk.core.errors import InputError
from swarmdesk.core.odds import logit
from swarmdesk.core.streams import fingerprint
from swarmdesk.memory.lessons import ANY_WORLD, Lesson, Numbers, name_lesson
from swarmdesk.memory.similarity import Situation
from swarmdesk.memory.subjects import keywords, stems

# The cosine from which a question is on a note's subject. A longer one is near to more by chance.
NEAR, PER_WORD, NEAREST = 0.16, 0.04, 0.45
MAX_CHARACTERS = 2_000
MAX_SHIFT = 45  # points


@dataclass(frozen=True)
class Note:
    lesson_id: str
    text: str
    subject: str
    vector: Vectors
    push: float  # in log-odds

    def bears_on(self, question: str, situation: Situation) -> bool:
        words = stems(self.subject)
        if words and (words <= stems(question) or words == stems(situation.category)):
            return True
        least = min(NEAR + PER_WORD * len(words), NEAREST)
        return float(self.vector @ situation.question) >= least


def note_of(lesson: Lesson) -> Note:
    subject, push = keywords(lesson.situation), logit(0.5 + lesson.numbers.shift / 100)
    # One word has many senses, and the note's own words tell which is meant.
    meaning = subject if " " in subject else f"{subject}: {keywords(lesson.lesson)}"
    return Note(lesson.lesson_id, lesson.lesson, subject, embed([meaning])[0], round(push, 4))


def write_note(text: str, situation: str, journal: str, shift: float) -> Lesson:
    text, situation = checked(text, "The note"), checked(situation, "The situation")
    if not abs(shift) <= MAX_SHIFT:
        raise InputError(f"A shift is from -{MAX_SHIFT} to {MAX_SHIFT} points, not {shift:g}.")
    key, now = fingerprint(text, situation, f"{shift:g}"), int(time.time())
    return Lesson(
        lesson_id=name_lesson(journal, key, "manager", "note"),
        journal=journal,
        run_id="",
        world=ANY_WORLD,
        world_id="",
        market_key=key,
        market_id="",
        event="",
        question=situation,
        role="manager",
        occasion="note",
        known_at=now,
        counts_from=now,
        situation=situation,
        lesson=text,
        gist=text,
        decision_id=0,
        numbers=Numbers(0.5, 0.5, 0.5, (), shift=shift),
    )


def checked(text: str, what: str) -> str:
    if not text.strip():
        raise InputError(f"{what} is empty.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{what} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if "\x00" in text or any("\ud800" <= each <= "\udfff" for each in text):
        raise InputError(f"{what} is not plain UTF-8 text.")
    return text.strip()
