"""Each journal's rules. They are written again when the journal has changed."""

from collections.abc import Sequence
from importlib.metadata import version

from pydantic import TypeAdapter
from sqlalchemy import delete, select
from sqlmodel import col

from swarmdesk.core.bulk import insert_absent
from swarmdesk.core.database import database
from swarmdesk.core.embeddings import model_name
from swarmdesk.core.times import Time
from swarmdesk.memory import journals
from swarmdesk.memory.journals import Conditions, LessonFilter
from swarmdesk.memory.lessons import ANY_WORLD
from swarmdesk.memory.rules import Rule
from swarmdesk.memory.tables import JournalRow, LessonRow, RuleRow

SHORTEST = 15  # lessons: a shorter journal has no rule
REWRITTEN, CONSULTED = 3, 20  # of the journals last written to, where none is named
LARGE, GROWTH = 5_000, 0.02  # a large journal's rules stand until it has grown by this share

_RULES = TypeAdapter(list[Rule])


def fit_rules(conditions: Conditions, world: str, as_of: Time | None) -> tuple[list[Rule], int]:
    """Also how many markets are pending."""
    # These are slow to import, and most searches need neither.
    from swarmdesk.agents.desk.settings import Weights
    from swarmdesk.memory.summary import find_rules

    found = find_rules(conditions, world == "simulated", as_of, dict(Weights()))
    return found.rules, found.pending


def rules_by_journal(where: LessonFilter) -> dict[str, list[Rule]]:
    """A rule sums up a whole journal, so a filter on its markets leaves none."""
    narrowed = where.market_id, where.outcome, where.since
    if any(each is not None for each in narrowed) or where.role not in (None, "manager"):
        return {}
    found = {}
    for place, name in enumerate(_journals(where)):
        rules = _stored(name)
        if place < REWRITTEN and rules is None:
            rules = write_rules(name)
        if rules and where.as_of is not None and rules[0].known_at > where.as_of:
            then = [journals.KEPT, *LessonFilter(journal=name, as_of=where.as_of).conditions()]
            world = journals.journal_world(name) or ANY_WORLD
            rules = (
                _worth_keeping(fit_rules(then, world, where.as_of)[0]) if place < REWRITTEN else []
            )
        found[name] = rules or []
    return found


def write_rules(name: str) -> list[Rule]:
    length, world = journals.length(name), journals.journal_world(name) or ANY_WORLD
    stood = journals.as_it_stood(name, length)
    rules = _worth_keeping(fit_rules(stood, world, None)[0]) if length >= SHORTEST else []
    row = {"journal": name, "length": length, "written_by": _writer()}
    with database().begin() as connection:
        connection.execute(delete(RuleRow).filter_by(journal=name))
        insert_absent(connection, RuleRow, row | {"rules": _RULES.dump_json(rules)})
    return rules


def _worth_keeping(rules: Sequence[Rule]) -> list[Rule]:
    """Unproven authors may be thousands. `lessons sources` lists them."""
    return [each for each in rules if each.proven or each.subject not in ("author", "wallet")]


def _stored(name: str) -> list[Rule] | None:
    with database().connect() as connection:
        row = connection.execute(select(RuleRow).filter_by(journal=name)).first()
    if row is None or row.written_by != _writer():
        return None
    allowed = GROWTH * row.length if row.length > LARGE else 0
    return (
        _RULES.validate_json(row.rules) if journals.length(name) - row.length <= allowed else None
    )


def _journals(where: LessonFilter) -> list[str]:
    """Those last written to first, and no control run's."""
    if where.journal is not None and where.run_id is None:
        return [where.journal]
    last = select(col(LessonRow.number)).where(col(LessonRow.journal) == JournalRow.name)
    last = last.where(journals.KEPT, ~col(LessonRow.control))
    if where.run_id is not None:
        last = last.filter_by(run_id=where.run_id)
    number = last.order_by(col(LessonRow.number).desc()).limit(1).scalar_subquery()
    query = select(col(JournalRow.name)).where(number.is_not(None), JournalRow.length >= SHORTEST)  # type: ignore[arg-type]
    with database().connect() as connection:
        names = connection.scalars(query.order_by(number.desc()).limit(CONSULTED))
        return [name for name in names if where.journal in (None, name)]


def _writer() -> str:
    return f"{version('swarmdesk')} {model_name()}"
