"""The rules, notes and cases that bore on one meeting."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.core.embeddings import embed
from swarmdesk.engine.lessons.views import LessonView, view_lesson, view_rule
from swarmdesk.memory.journals import get_lessons, length
from swarmdesk.memory.patterns import note_id
from swarmdesk.memory.rules import Rule

if TYPE_CHECKING:
    from swarmdesk.memory.recall import Recall

ON_TOPIC = 0.45  # the cosine of a question with a topic's mean


def lessons_behind(
    meeting: Decision | Failure, recall: "Recall", cases: Mapping[str, LessonView]
) -> list[LessonView]:
    rules = [
        view_rule(rule, example)
        for rule in _rules(meeting, recall)
        for example in get_lessons(rule.lesson_ids[:1])
    ]
    ids = [name for item in meeting.brief.evidence if (name := note_id(item.cue))]
    notes = get_lessons(ids) if ids else []
    if notes:  # as last reworded
        notes = get_lessons(ids, length(notes[0].journal))
    moved = [each for each in meeting.recalled if each.shift or rules]
    nearest = dict.fromkeys(each for found in moved for each in found.lesson_ids if each in cases)
    return [*rules, *map(view_lesson, notes), *(cases[each] for each in nearest)]


def _rules(meeting: Decision | Failure, recall: "Recall") -> list[Rule]:
    if not recall.readings or recall.settings.mode == "off":
        return []
    from swarmdesk.memory.rule_writing import rules_of

    brief = meeting.brief
    rules = rules_of(recall.readings, {note.lesson_id: note.text for note in recall.notes})
    question, cues = embed([brief.question])[0], {item.cue for item in brief.evidence}
    cues |= {item.record.cue for item in brief.evidence if item.kind == "record" and item.record}
    fits = {float(question @ np.array(rule.vector)): rule for rule in rules if rule.vector}
    topic = [fits[max(fits)]] if max(fits, default=0) >= ON_TOPIC else []
    pattern = brief.precedent.pattern if brief.precedent and brief.precedent.shift else ""
    prices = [rule for rule in rules if rule.subject == "prices" and rule.pattern == pattern]
    return [*topic, *prices, *(rule for rule in rules if rule.cue in cues)]
