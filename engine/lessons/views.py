"""Cases, rules and notes as users see them."""

from dataclasses import replace

from pydantic import BaseModel

from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import iso
from swarmdesk.memory.lessons import Kind, Lesson, LessonWorld, Numbers, Outcome, Role
from swarmdesk.memory.rules import Rule


class LessonView(BaseModel, frozen=True):
    """A case, a rule or a note. A rule's market, run and numbers are its best example's."""

    lesson_id: str
    situation: str
    lesson: str
    role: Role
    market_id: str
    question: str
    outcome: Outcome
    known_at: str
    counts_from: str  # its numbers are pending until then
    world: LessonWorld
    journal: str
    run_id: str
    decision_id: int
    numbers: Numbers
    kind: Kind = "case"
    markets: int = 1  # how many are behind it
    score: float | None = None  # in a search, how near it is to the query, up to 1
    close: bool | None = None  # in a search: false when it is merely the nearest
    forgotten: bool = False  # since the decision that recalled it
    repeats: int = 1  # in a search, how many lessons say the same of the same question


def view_lesson(lesson: Lesson, **more: object) -> LessonView:
    given: dict[str, object] = {
        "known_at": iso(lesson.known_at),
        "counts_from": iso(lesson.counts_from),
    }
    if lesson.occasion == "note":
        given |= {"kind": "note", "markets": 0}
    own = {name: getattr(lesson, name) for name in LessonView.model_fields if hasattr(lesson, name)}
    return LessonView.model_validate(own | given | more)


def rule_id(journal: str, rule: Rule) -> str:
    return fingerprint(journal, "rule", rule.cue, rule.name)


def view_rule(rule: Rule, example: Lesson, **more: object) -> LessonView:
    worded = replace(
        example,
        lesson_id=rule_id(example.journal, rule),
        situation=rule.situation,
        lesson=rule.text,
        known_at=rule.known_at,
        counts_from=rule.known_at,
    )
    return view_lesson(worded, kind="rule", markets=rule.record.markets, **more)
