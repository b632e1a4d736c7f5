"""The pages of a run. The report and the dashboard show the same ones."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from markupsafe import Markup

from swarmdesk.core.times import DAY
from swarmdesk.engine.analysis.comparison import compare_runs
from swarmdesk.engine.analysis.explanation import Explanation
from swarmdesk.engine.analysis.significance import BASELINES, reading
from swarmdesk.engine.analysis.telling import is_desk, obstacles, strategy_label
from swarmdesk.engine.config.what_if import Claim
from swarmdesk.engine.experiments import wording as holdout_wording
from swarmdesk.engine.experiments.results import Experiment, figure
from swarmdesk.engine.lessons.playbook import summarise_lessons
from swarmdesk.engine.lessons.views import LessonView
from swarmdesk.engine.store import reader
from swarmdesk.feeds.posts import Platform
from swarmdesk.market.money import units
from swarmdesk.report.charts import influence as influence_charts
from swarmdesk.report.charts import markets as market_charts
from swarmdesk.report.charts import results, what_if
from swarmdesk.report.site import Site, path
from swarmdesk.report.verdict import experiment_headline, verdict
from swarmdesk.report.views.diagnosis import Graded, graded
from swarmdesk.report.views.feeds import read_feed
from swarmdesk.report.views.influence import influence
from swarmdesk.report.views.markets import MarketLine, Timeline, market_lines, timeline
from swarmdesk.report.views.record import Record
from swarmdesk.report.views.runs import (
    TradeLine,
    equity_curve,
    open_positions,
    run_line,
    trade_lines,
)
from swarmdesk.report.wording import date, metric, moment

FEATURED = 3  # markets on the first page
LESSONS_FEATURED = 6
RECALLED = 3
PATTERNS = 5
CLAIMS = 4
LISTED = 3_000  # rows of a list; a market's own page has the rest
MARKET_ROWS = 50  # in a report, since a strategy may act on every quote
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
        return graded(self.record.run) if self.record.by_desk else None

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
        return self._render("run/markets")

    def market(self, line: MarketLine, charted: Charted = "all") -> Markup:
        return self._render(
            "run/market",
            line=timeline(self.record, line, series=bool(charted), thin=True),
            description=self.record.markets[line.market_id].description,
            lessons=self.record.lessons_by_market.get(line.market_id, ()),
            charted=charted,
            rows=MARKET_ROWS if self.site.offline and not self.record.by_desk else LISTED,
        )

    def trade_list(self) -> Markup:
        return self._render("run/trades", positions=open_positions(self.record))

    def feeds(self, limit: int, only: Platform | None = None, before: int | None = None) -> Markup:
        platforms = [only] if only else get_args(Platform)
        feeds = {each: read_feed(self.record.run, each, limit, before) for each in platforms}
        return self._render("run/feeds", feeds=feeds, only=only)

    def lesson_list(self) -> Markup:
        return self._render("run/lessons", lessons=self.record.lessons)

    def decision(self, decision: Explanation) -> Markup:
        if not (decision.protocol or decision.failure):
            return self._render("run/order", decision=decision)
        strongest = sorted(decision.recalled, key=lambda each: -abs(each.correction))
        nearest = {each.lessons[0].lesson_id: each.lessons[0] for each in strongest if each.lessons}
        return self._render(
            "run/decision",
            decision=decision,
            grade=self.graded.grades.get(decision.decision_id) if self.graded else None,
            recalled=strongest,
            nearest=[*nearest.values()][:RECALLED],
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

    def trades_in(self, market_id: str) -> list[TradeLine]:
        return self._trades_by_market.get(market_id, [])

    def decision_href(self, decision_id: int | None) -> str | None:
        stored = decision_id in self.record.debated or decision_id in self.record.failures
        return self.site.href(self.base + path("decisions", decision_id)) if stored else None

    def market_href(self, market_id: str) -> str | None:
        whole = not self.record.run.pruned and market_id in self.record.markets
        return self.site.href(self.base + path("markets", market_id)) if whole else None

    def timeline_chart(self, line: Timeline) -> Markup:
        trades = self.trades_in(line.market.market_id)
        return market_charts.timeline(line, trades, self.decision_href)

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


def lesson_page(site: Site, lesson: LessonView, pages: RunPages | None) -> Markup:
    """`pages` are those of the lesson's run, which it may have outlived."""
    siblings = pages.record.lessons_by_market.get(lesson.market_id, ()) if pages else ()
    others = [each for each in siblings if each.lesson_id != lesson.lesson_id]
    return site.render("lesson", lesson=lesson, pages=pages, others=others)


def comparison(site: Site, first: Record, second: Record) -> Markup:
    compared = compare_runs(first.run.run_id, second.run.run_id)
    paired = compared.paired_skill
    curves = [(equity_curve(record), units(record.bankroll)) for record in (first, second)]
    return site.render(
        "comparison",
        comparison=compared,
        strategies=[
            None if is_desk(each) else strategy_label(each)
            for each in (compared.first, compared.second)
        ],
        names=("parent", "fork")
        if second.run.parent == first.run.run_id
        else ("first run", "second run"),
        verdicts=[verdict(compared.first), verdict(compared.second)],
        reading=reading(paired.interval or (0, 0), paired.events) if paired else None,
        chart=results.profits(*curves) if all(curve for curve, _ in curves) else None,
    )


def experiment_page(site: Site, experiment: Experiment) -> Markup:
    return site.render(
        "experiment",
        experiment=experiment,
        headline=experiment_headline(experiment),
        columns=["Arm", *(f">{metric(name)}" for name in experiment.metrics)],
        figure=lambda *given: figure(*given).replace("-", "−"),
        charts=results,
        words=holdout_wording,
    )
