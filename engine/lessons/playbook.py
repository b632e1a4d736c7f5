"""What a set of lessons adds up to: its rules, and its sources by their record."""

from dataclasses import replace
from typing import Literal, Unpack

from pydantic import BaseModel
from sqlmodel import col

from swarmdesk.core.errors import InputError
from swarmdesk.engine.lessons.rulebook import fit_rules
from swarmdesk.engine.lessons.search import Filters, narrow
from swarmdesk.memory import journals
from swarmdesk.memory.journals import Conditions
from swarmdesk.memory.lessons import ANY_WORLD, WorldKind
from swarmdesk.memory.rules import SOURCES, Rule, Subject, Verdict
from swarmdesk.memory.tables import LessonRow

SourceVerdict = Literal["reliable", "unproven", "misleading"]

HEADINGS: dict[str, tuple[Subject, ...]] = {
    "Prices": ("topic", "prices"),
    "Whom to believe": SOURCES,
    "What evidence is worth": ("evidence", "rebuttal"),
    "Your notes": ("note",),
}
# After the proven rules, those that a reader most wants to hear about.
INTEREST = (
    "note",
    "topic",
    "signal",
    "model",
    "prices",
    "evidence",
    "author",
    "wallet",
    "rebuttal",
)
VERDICTS: dict[Verdict, SourceVerdict] = {"up": "reliable", "down": "misleading"}


class PatternView(BaseModel, frozen=True):
    """A rule, with its count and interval."""

    world: WorldKind
    role: str
    cue: str
    text: str
    markets: int
    right: int
    expected: float
    correction: float  # the weight: log-odds for prices and calls, and else per unit of evidence
    interval: tuple[float, float]  # 95%
    chance: float  # that it is not zero
    lesson_ids: tuple[str, ...]
    subject: Subject
    name: str
    verdict: Verdict  # `up`: YES is underpriced, or the cue is worth following


class LessonSummary(BaseModel, frozen=True):
    """The playbook of a set of lessons."""

    lessons: int
    markets: int
    pending: int  # markets that resolved early, which do not count yet
    journals: list[str]
    patterns: list[PatternView]  # the proven first

    def sections(self) -> dict[str, list[PatternView]]:
        found = {
            title: [each for each in self.patterns if each.subject in subjects]
            for title, subjects in HEADINGS.items()
        }
        return {title: rules for title, rules in found.items() if rules}


class Source(BaseModel, frozen=True):
    """An author, a wallet, a signal or a language model, with its record against the prices."""

    name: str
    kind: str
    world: WorldKind
    markets: int
    right: float
    expected: float
    points: int  # what the desk adds to a price of 50¢ when it says YES
    verdict: SourceVerdict


def summarise_lessons(*, limit: int = 10, **filters: Unpack[Filters]) -> LessonSummary:
    """The strongest rules. Lessons of different kinds of world are never pooled."""
    conditions, rules, pending = _rules(filters)
    rules.sort(
        key=lambda each: (
            (0, -each[1].chance) if each[1].proven else (1, INTEREST.index(each[1].subject))
        )
    )
    cases = [*conditions, col(LessonRow.world) != ANY_WORLD]
    return LessonSummary(
        lessons=journals.count(*conditions),
        markets=len(journals.distinct("market_key", cases)),
        pending=pending,
        journals=journals.distinct("journal", conditions),
        patterns=[_pattern(*each) for each in rules[:limit]],
    )


def list_sources(**filters: Unpack[Filters]) -> list[Source]:
    """Authors, wallets, signals and language models by their record, best first."""
    sources = [each for each in _rules(filters)[1] if each[1].subject in SOURCES]
    sources.sort(key=lambda each: _rank(each[1]))
    return [
        Source.model_validate(
            vars(rule.record)
            | {"name": rule.name, "kind": rule.subject, "world": world, "points": rule.points}
            | {"verdict": VERDICTS.get(rule.verdict, "unproven")}
        )
        for world, rule in sources
    ]


def _rank(rule: Rule) -> tuple[int, float]:
    surplus = (rule.record.right - rule.record.expected) / (rule.record.markets + 1) ** 0.5
    return {"up": 0, "down": 2}.get(rule.verdict, 1), -surplus


def _rules(filters: Filters) -> tuple[Conditions, list[tuple[str, Rule]], int]:
    where = narrow(filters)
    if where.outcome is not None:
        raise InputError("Markets chosen by their outcome would all look mispriced.")
    # All roles learn from the same markets, so the rules are the same for each.
    taught = journals.shown(replace(where, role=None, kind=None))
    rules, pending = [], 0
    for world in journals.distinct("world", taught):
        found, waiting = fit_rules([*taught, col(LessonRow.world) == world], world, where.as_of)
        rules += [(world, each) for each in found]
        pending += waiting
    return journals.shown(where), rules, pending


def _pattern(world: str, rule: Rule) -> PatternView:
    margin = 1.96 * rule.deviation
    return PatternView.model_validate(
        vars(rule)
        | vars(rule.record)
        | {
            "world": world,
            "role": "manager" if rule.subject in HEADINGS["Prices"] else "analysts",
            "text": rule.text,
            "right": round(rule.record.right),
            "correction": round(rule.weight, 2),
            "interval": (round(rule.weight - margin, 2), round(rule.weight + margin, 2)),
        }
    )
