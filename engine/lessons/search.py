"""Finds and lists lessons."""

import re
from datetime import datetime
from typing import TypedDict, Unpack, cast, get_args

from sqlmodel import col

from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress
from swarmdesk.engine.config.arguments import optional_time
from swarmdesk.engine.lessons.answering import answers, are_close
from swarmdesk.engine.lessons.rulebook import rules_by_journal
from swarmdesk.engine.lessons.views import LessonView, view_lesson, view_rule
from swarmdesk.memory import journals
from swarmdesk.memory.lessons import Kind, Outcome, Role
from swarmdesk.memory.patterns import note_id
from swarmdesk.memory.search import search
from swarmdesk.memory.tables import LessonRow

QUOTED = 0.7  # the query is a market's own question, whose cases say more than “prices were fair”

_FRAME = re.compile(r"^\s*(what|tell|show|anything|any)\b[^?]{0,40}?\b(about|on|from)\s+", re.I)


class Filters(TypedDict, total=False):
    role: str | None
    market: str | None  # its id
    outcome: str | None
    since: str | datetime | None
    as_of: str | datetime | None
    run: str | None
    journal: str | None
    kind: str | None


def search_lessons(
    text: str, *, limit: int = 5, progress: Progress | None = None, **filters: Unpack[Filters]
) -> list[LessonView]:
    """The rules that answer it, then the nearest notes and cases, from every journal unless
    narrowed."""
    where, asked = narrow(filters), _FRAME.sub("", text) or text
    found = search(asked, where, limit, progress)
    rules = answers(text, rules_by_journal(where)) if where.kind in (None, "rule") else []
    if found and found[0].score >= QUOTED:
        rules = [each for each in rules if each[2].proven]
    close = are_close(asked, [each.lesson for each in found])
    nearest = [
        view_lesson(lesson, score=score, close=near, repeats=repeats)
        for (lesson, score, repeats), near in zip(found, close, strict=True)
    ]
    if not rules:
        return _with_records(nearest)
    floor = found[0].score if found else 0.0
    leading = [
        view_rule(rule, example, score=max(score, floor), close=True)
        for score, _, rule in rules
        for example in journals.get_lessons(rule.lesson_ids[:1])
    ]
    notes = [each for each in nearest if each.kind == "note" and each.close]
    best = journals.newest(
        col(LessonRow.lesson_id).in_(rules[0][2].lesson_ids), *where.conditions()
    )
    views = [*leading, *notes, *(view_lesson(each, score=floor, close=True) for each in best)]
    shown = {(each.role, each.question) for each in views if each.kind != "rule"}
    views += [each for each in nearest if each.close and (each.role, each.question) not in shown]
    return _with_records(views[:limit])


def list_lessons(*, limit: int | None = None, **filters: Unpack[Filters]) -> list[LessonView]:
    """Cases and notes, newest first. With `kind="rule"`, the rules, proven ones first."""
    where = narrow(filters)
    if where.kind == "rule":
        return _rule_views(where)[:limit]
    return _with_records([view_lesson(each) for each in journals.list_lessons(where, limit)])


def get_lesson(lesson_id: str) -> LessonView:
    """A lesson, by id or by a unique prefix of one."""
    try:
        return _with_records([view_lesson(journals.get_lesson(lesson_id))])[0]
    except InputError:
        rules = _rule_views(journals.LessonFilter()) if lesson_id else []
        if len(found := [each for each in rules if each.lesson_id.startswith(lesson_id)]) == 1:
            return found[0]
        raise


def _rule_views(where: journals.LessonFilter) -> list[LessonView]:
    return [
        view_rule(rule, example)
        for rules in rules_by_journal(where).values()
        for rule in rules
        for example in journals.get_lessons(rule.lesson_ids[:1])
    ]


def _with_records(views: list[LessonView]) -> list[LessonView]:
    """A note's count of markets is that of the rule on it."""
    markets = {
        note_id(rule.cue): rule.record.markets
        for name in {each.journal for each in views if each.kind == "note"}
        for rule in rules_by_journal(journals.LessonFilter(journal=name))[name]
        if rule.subject == "note"
    }
    return [
        each.model_copy(update={"markets": markets[each.lesson_id]})
        if each.lesson_id in markets
        else each
        for each in views
    ]


def narrow(filters: Filters) -> journals.LessonFilter:
    if unknown := sorted(set(filters) - set(Filters.__annotations__)):
        raise TypeError(f"Lessons have no filter {unknown[0]!r}.")
    role, outcome, kind = filters.get("role"), filters.get("outcome"), filters.get("kind")
    for name, value, choices in (
        ("role", role, Role),
        ("outcome", outcome, Outcome),
        ("kind", kind, Kind),
    ):
        if value is not None and value not in get_args(choices):
            raise InputError(f"No {name} {value!r}. Choose from {', '.join(get_args(choices))}.")
    journal, run = filters.get("journal"), filters.get("run")
    if journal is not None and journals.journal_world(journal) is None:
        raise InputError(
            f"No journal {journal!r}. A run starts one with --set memory.journal=NAME."
        )
    since = optional_time(filters.get("since"), "--since")
    as_of = optional_time(filters.get("as_of"), "--as-of")
    if since is not None and as_of is not None and since > as_of:
        raise InputError("--since is after --as-of.")
    return journals.LessonFilter(
        role=cast(Role | None, role),
        as_of=as_of,
        run_id=None if run is None else _run_id(run),
        journal=journal,
        market_id=filters.get("market"),
        since=since,
        outcome=cast(Outcome | None, outcome),
        kind=cast(Kind | None, kind),
    )


def why_none(**filters: Unpack[Filters]) -> str:
    """What to tell a user who was shown no lesson."""
    journal = filters.get("journal")
    if journal is not None and not journals.count(col(LessonRow.journal) == journal):
        return f"The journal {journal!r} is empty. A run writes lessons as its markets resolve."
    if not journals.count():
        return "No lessons yet: every journal is empty. A run writes them as its markets resolve."
    if journals.count(*narrow(filters).conditions()):
        return "No lessons but those of control runs, which only `lessons list --run RUN` shows."
    return "No lessons pass those filters."


def _run_id(run: str) -> str:
    """A lesson outlives its run, and an imported one's run was never here."""
    if journals.newest(col(LessonRow.run_id) == run, limit=1):
        return run
    from swarmdesk.engine.store.reader import find_run  # slow to import, and a search must be quick

    return find_run(run).run_id
