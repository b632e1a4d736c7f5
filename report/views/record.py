"""A run's record, with the parts that only the views need."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from sqlalchemy import Row

from swarmdesk.agents.crowd.influence import Influence, Reach, unpack_influence
from swarmdesk.agents.trading.loading import DESK_NAME
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.analysis.evaluation.positions import ProfitSplit, desk_positions, split_profit
from swarmdesk.engine.analysis.evaluation.trades import Trade, desk_trades
from swarmdesk.engine.analysis.explanation import has_own_strategy
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.summary import Summary, summarise
from swarmdesk.engine.analysis.threads import Threads, read_threads
from swarmdesk.engine.config.recipe import Provenance, provenance_of
from swarmdesk.engine.lessons.search import list_lessons
from swarmdesk.engine.lessons.views import LessonView
from swarmdesk.engine.store import reader, tables
from swarmdesk.feeds.posts import Post

FAILURES = 5


class Record(History):
    """Each part is read once, when it is first asked for."""

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.run)

    @property
    def world(self) -> str:
        return self.run.world

    @property
    def provenance(self) -> Provenance | None:
        return provenance_of(self.run.world, self.run.source, self.run.recipe)

    @cached_property
    def profit(self) -> ProfitSplit | None:
        """Unknown only of a run that was pruned before it had finished."""
        if evaluation := self.summary.evaluation:
            return evaluation.profit
        return None if self.run.pruned else split_profit(desk_positions(self), self)

    @cached_property
    def by_desk(self) -> bool:
        return self.settings.strategy.name == DESK_NAME

    @cached_property
    def has_crowd(self) -> bool:
        return self.by_desk or bool(self.run.agent_rounds)

    @cached_property
    def has_posts(self) -> bool:
        return self.has_crowd or bool(reader.count(tables.PostRow, self.run))

    @cached_property
    def learns(self) -> bool:
        return self.by_desk or bool(self.run.lessons)

    @cached_property
    def trades(self) -> list[Trade]:
        return desk_trades(self) if not self.run.pruned and self.fills else []

    @cached_property
    def meetings(self) -> dict[str, list[Row[Any]]]:
        """Every decision, those of the warm-up too, by market."""
        return _by_market(reader.rows(tables.DecisionRow, self.run))

    @cached_property
    def debated(self) -> set[int]:
        """The decisions whose debates are still stored."""
        if self.run.world == "recorded" or has_own_strategy(self.run):
            return {row.decision_id for rows in self.meetings.values() for row in rows}
        return {each for (each,) in reader.rows(tables.TranscriptRow, self.run, "decision_id")}

    @cached_property
    def failures(self) -> list[int]:
        """The first few meetings that came to no decision."""
        rows = reader.rows(tables.FailureRow, self.run, "decision_id")
        return [row.decision_id for row in rows[:FAILURES]]

    @cached_property
    def beliefs(self) -> dict[str, list[Row[Any]]]:
        return _by_market(reader.rows(tables.BeliefRow, self.run))

    @cached_property
    def agents(self) -> dict[str, list[Row[Any]]]:
        return _by_market(reader.rows(tables.AgentRow, self.run))

    @cached_property
    def posts_by_market(self) -> dict[str, list[Post]]:
        return _by_market(self.threads.posts)

    @cached_property
    def threads(self) -> Threads:
        return read_threads(self.run)

    @cached_property
    def posts(self) -> dict[tuple[str, Time], list[Post]]:
        """By author and time."""
        posts = defaultdict(list)
        for post in self.threads.posts:
            posts[post.author, post.known_at].append(post)
        return dict(posts)

    @cached_property
    def influence(self) -> dict[Time, Influence]:
        rows = reader.rows(tables.ActivityRow, self.run, "time", "influence")
        return {row.time: unpack_influence(row.influence) for row in rows}

    @cached_property
    def reaches(self) -> dict[str, list[tuple[Time, Reach]]]:
        """By market, in order of time."""
        reaches = defaultdict(list)
        for time, influence in self.influence.items():
            for reach in influence.reaches:
                reaches[reach.market_id].append((time, reach))
        return dict(reaches)

    @property
    def lessons_until(self) -> str | None:
        """Journals are read outside the snapshot, and the run may have written more since."""
        return iso(self.end) if self.run.summary is None else None

    @cached_property
    def lessons(self) -> list[LessonView]:
        """Newest first."""
        return list_lessons(run=self.run.run_id, as_of=self.lessons_until)

    @cached_property
    def lessons_by_market(self) -> dict[str, list[LessonView]]:
        return _by_market(reversed(self.lessons))


def open_record(run: str) -> Record:
    return Record(reader.find_run(run))


def _by_market(items: Iterable[Any]) -> dict[str, list[Any]]:
    grouped = defaultdict(list)
    for item in items:
        grouped[item.market_id].append(item)
    return dict(grouped)
