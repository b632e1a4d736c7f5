"""The pages of a run. The report and the dashboard show the same ones."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Literal, get_args

from markupsafe import Markup

from swarmdesk.core.times import DAY
from swarmdesk.engine.analysis.explanation import Explanation
from swarmdesk.engine.analysis.reasoning import RecallView
from swarmdesk.engine.analysis.significance import BASELINES
from swarmdesk.engine.analysis.telling import obstacles
from swarmdesk.engine.config.what_if import Claim
from swarmdesk.engine.lessons.playbook import summarise_lessons
from swarmdesk.engine.lessons.views import LessonView
from swarmdesk.engine.store import reader
from swarmdesk.feeds.posts import Platform
from swarmdesk.market.money import units
from swarmdesk.report.charts import influence as influence_charts
from swarmdesk.report.charts import markets as market_charts
from swarmdesk.report.charts import results, what_if
from swarmdesk.report.comparisons import comparison
from swarmdesk.report.site import Site, path
from swarmdesk.report.verdict import verdict
from swarmdesk.report.views.diagnosis import Graded, graded
from swarmdesk.report.views.feeds import ANY_POST, Asked, read_feed
from swarmdesk.report.views.influence import influence
from swarmdesk.report.views.listing import schedules_of
from swarmdesk.report.views.markets import (
    DecisionLine,
    MarketLine,
    Timeline,
    market_lines,
    timeline,
)
from swarmdesk.report.views.record import Record
from swarmdesk.report.views.runs import (
    TradeLine,
    equity_curve,
    open_positions,
    run_line,
    trade_lines,
)
from swarmdesk.report.views.story import MarketStory, market_story
from swarmdesk.report.wording import date, moment

FEATURED = 3  # markets on the first page
LESSONS_FEATURED = 6
RECALLED = 3
PATTERNS = 5
CLAIMS = 4
LISTED = 3_000  # rows of a list; a market's own page has the rest
MARKETS_LISTED = 10_000  # its filter is the only way to find a market
MARKET_ROWS = 50  # in a report, since a strategy may act on every quote
UNCHARTED_ROWS = 6  # of decisions: a large run has a thousand such markets, and nearly all hold
GRADED = 12_000  # the latest decisions, in a report
CHARTS = {
    "results": results,
    "markets": market_charts,
    "influence": influence_charts,
    "what_if": what_if,
}

Charted = Literal["all", "timeline", ""]


@dataclass
class RunPages:
    site: Site
    record: Record
    paged: set[int] = field(default_factory=set)  # the decisions that a report holds

    @cached_property
    def base(self) -> str:
        return path("runs", self.record.run.run_id)

    @cached_property
    def markets(self) -> dict[str, MarketLine]:
        return market_lines(self.record)

    @cached_property
    def trades(self) -> list[TradeLine]:
        return trade_lines(self.record)

    @cached_property
    def graded(self) -> Graded | None:
        return (
            graded(self.record.run, GRADED if self.site.offline else None)
            if self.record.by_desk
            else None
        )

    @cached_property
    def schedule(self) -> str | None:
        run_id = self.record.run.run_id
        return None if self.site.offline else schedules_of([run_id]).get(run_id)

    @property
    def without_lessons(self) -> str:
        if self.record.run.lessons:
            return "Its lessons have been forgotten, or its journal held them already."
        return "None yet. A lesson is written when a market resolves or a position closes."

    @property
    def who(self) -> str:
        return "desk" if self.record.by_desk else "strategy"

    def overview(self, left_out: tuple[str, ...] = ()) -> Markup:
        record = self.record
        quoted = [line for line in self.markets.values() if line.price is not None]
        chosen = [line for line in quoted if line.trades] or quoted
        featured = [timeline(record, line, thin=True) for line in chosen[:FEATURED]]
        swayed, rumoured = influence(record), None
        if swayed.rumour:
            rumoured = timeline(record, self.markets[swayed.rumour.market_id], thin=True)
        parent = reader.run_by_id(record.run.parent) if record.run.parent else None
        return self._render(
            "run/overview",
            progress=run_line(record.run),
            summary=record.summary,
            verdict=verdict(record.summary, record.profit),
            beside=comparison(self.site, Record(parent), record) if parent else None,
            baseline_names=BASELINES,
            curve=equity_curve(record),
            bankroll=units(record.bankroll),
            featured=featured,
            positions=open_positions(record),
            influence=swayed,
            rumoured=rumoured,
            lessons=self._featured_lessons(),
            patterns=summarise_lessons(
                run=record.run.run_id, as_of=record.lessons_until, limit=PATTERNS
            ).patterns
            if record.lessons
            else (),
            obstacles=list(obstacles(record.summary)),
            left_out=left_out,
        )

    def market_list(self) -> Markup:
        return self._render("run/markets", MARKETS_LISTED=MARKETS_LISTED)

    def market(
        self, line: MarketLine, charted: Charted = "all", agent: int | None = None
    ) -> Markup:
        told = charted and self.record.has_posts and line.price is not None
        return self._render(
            "run/market",
            line=timeline(self.record, line, series=bool(charted), thin=True),
            description=self.record.markets[line.market_id].description,
            lessons=self.record.lessons_by_market.get(line.market_id, ()),
            charted=charted,
            story=market_story(self.record, line.market_id, agent) if told else None,
            letters=market_charts.LETTERS,
            rows=MARKET_ROWS if self.site.offline and not self.record.by_desk else LISTED,
            UNCHARTED_ROWS=UNCHARTED_ROWS,
        )

    def trade_list(self) -> Markup:
        return self._render("run/trades", positions=open_positions(self.record))

    def feeds(self, limit: int, asked: Asked = ANY_POST, before: int | None = None) -> Markup:
        platforms, wanted = get_args(Platform), asked.filter()
        feeds = {
            each: read_feed(self.record.threads, replace(wanted, platform=each), limit, before)
            for each in ([asked.platform] if asked.platform else platforms)
        }
        return self._render("run/feeds", feeds=feeds, asked=asdict(asked), platforms=platforms)

    def lesson_list(self) -> Markup:
        return self._render("run/lessons", lessons=self.record.lessons)

    def decision(self, decision: Explanation) -> Markup:
        if not (decision.protocol or decision.failure):
            return self._render("run/order", decision=decision)
        return self._render(
            "run/decision",
            decision=decision,
            grade=self.graded.grades.get(decision.decision_id) if self.graded else None,
            recalled=_strongest_first(decision),
            nearest=nearest_lessons(decision),
            learned=self.record.lessons_by_market.get(decision.market_id, ()),
        )

    def strongest_claims(self) -> list[Claim]:
        """Of a what-if: the strongest of each side."""
        claims = sorted(self.record.settings.world.claims, key=lambda claim: claim.stance)
        return claims if len(claims) <= CLAIMS else claims[-CLAIMS // 2 :] + claims[: CLAIMS // 2]

    def when(self, time: str) -> str:
        """A daily run would repeat the same hour on every row."""
        daily = self.record.settings.run.tick_seconds % DAY == 0
        return date(time) if daily else moment(time)

    def sample(self, decisions: list[DecisionLine], rows: int) -> list[DecisionLine]:
        """About `rows`, evenly spaced, and in a report every other that has a page."""
        step = ceil(len(decisions) / rows)
        return [
            each
            for place, each in enumerate(decisions)
            if place % step == 0 or each.decision_id in self.paged
        ]

    def trades_in(self, market_id: str) -> list[TradeLine]:
        return self._trades_by_market.get(market_id, [])

    def decision_href(self, decision_id: int | None) -> str | None:
        stored = decision_id in self.record.debated or decision_id in self.record.failures
        return self.site.href(self.base + path("decisions", decision_id)) if stored else None

    def market_href(self, market_id: str) -> str | None:
        whole = not self.record.run.pruned and market_id in self.record.markets
        return self.site.href(self.base + path("markets", market_id)) if whole else None

    def timeline_chart(self, line: Timeline, story: MarketStory | None) -> Markup:
        trades = self.trades_in(line.market.market_id)
        return market_charts.timeline(line, trades, self.decision_href, story)

    @cached_property
    def _trades_by_market(self) -> dict[str, list[TradeLine]]:
        trades = defaultdict(list)
        for trade in self.trades:
            trades[trade.market_id].append(trade)
        return trades

    def _featured_lessons(self) -> list[LessonView]:
        """From the markets that mattered most, each by a role that has not spoken yet."""
        chosen: dict[str, LessonView] = {}
        for market_id in self.markets:
            lessons = self.record.lessons_by_market.get(market_id, ())
            if fresh := next((each for each in lessons if each.role not in chosen), None):
                chosen[fresh.role] = fresh
        return [*chosen.values()][:LESSONS_FEATURED]

    def _render(self, template: str, **context: object) -> Markup:
        return self.site.render(
            template, pages=self, run=self.record.run, charts=CHARTS, LISTED=LISTED, **context
        )


def nearest_lessons(decision: Explanation) -> list[LessonView]:
    firsts = (each.lessons[0] for each in _strongest_first(decision) if each.lessons)
    return [*{each.lesson_id: each for each in firsts}.values()][:RECALLED]


def _strongest_first(decision: Explanation) -> list[RecallView]:
    return sorted(decision.recalled, key=lambda each: -abs(each.correction))


def lesson_page(site: Site, lesson: LessonView, pages: RunPages | None) -> Markup:
    """`pages` are those of the lesson's run, which it may have outlived."""
    siblings = pages.record.lessons_by_market.get(lesson.market_id, ()) if pages else ()
    others = [each for each in siblings if each.lesson_id != lesson.lesson_id]
    return site.render("lesson", lesson=lesson, pages=pages, others=others)
