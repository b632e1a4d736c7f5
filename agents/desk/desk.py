"""The desk's state, and the steps that the tick takes with it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from swarmdesk.agents.desk.debate import plugins, portfolio, risk, staking
from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.agents.desk.debate.floor import Floor, Mapper, Transcript
from swarmdesk.agents.desk.debate.manager import Verdict
from swarmdesk.agents.desk.debate.model_brief import Background
from swarmdesk.agents.desk.debate.model_seats import reflected
from swarmdesk.agents.desk.debate.portfolio import Exposure
from swarmdesk.agents.desk.debate.risk import Proposal
from swarmdesk.agents.desk.debate.track_records import TrackRecords, spread_out
from swarmdesk.agents.desk.debate_settings import DebateSettings
from swarmdesk.agents.desk.learning.history import History
from swarmdesk.agents.desk.learning.lesson_text import Ending
from swarmdesk.agents.desk.learning.reflection import JournalRef, reflect
from swarmdesk.agents.desk.meetings import seating
from swarmdesk.agents.desk.meetings.meeting import Meeting, hear_and_route
from swarmdesk.agents.desk.research import triggers
from swarmdesk.agents.desk.research.analysts import View
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.research.briefing import with_views, write_brief
from swarmdesk.agents.desk.research.dossier import Dossier
from swarmdesk.agents.desk.settings import DeskSettings
from swarmdesk.agents.desk.turns import Seat
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.trading.account import Account
from swarmdesk.agents.trading.execution import choose_bet
from swarmdesk.agents.trading.kelly import Bet
from swarmdesk.core.embeddings import Vectors, embed
from swarmdesk.core.odds import logit
from swarmdesk.core.times import DAY, Time
from swarmdesk.feeds.posts import Mention, Origin, Pulse
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import Micros, micros, units
from swarmdesk.market.orders import Fill, Order
from swarmdesk.market.trades import Trades
from swarmdesk.market.venue import Venue
from swarmdesk.memory.lessons import Lesson
from swarmdesk.memory.recall import Recall
from swarmdesk.memory.similarity import Situation

UNEXPOSED = Exposure()


@dataclass(slots=True)
class Forecast:
    """A decision before it is sized."""

    view: View
    trigger: str
    meeting: Meeting
    sizers: Mapping[str, Seat[Proposal]]
    bet: Bet | None  # none if the debate failed

    @property
    def brief(self) -> Brief:
        return self.meeting.brief


@dataclass
class Desk:
    """It knows only what it has been shown, so it has no way to look ahead."""

    settings: DeskSettings
    debate: DebateSettings
    account: Account
    recall: Recall
    journal_ref: JournalRef
    gateway: Gateway
    dossiers: dict[str, Dossier] = field(default_factory=dict)
    events: defaultdict[str, list[Dossier]] = field(default_factory=lambda: defaultdict(list))
    questions: dict[str, Vectors] = field(default_factory=dict)
    history: dict[str, History] = field(default_factory=dict)  # of open markets
    watches: dict[str, triggers.Watch] = field(default_factory=dict)
    track_records: TrackRecords = field(default_factory=TrackRecords)

    @property
    def origin(self) -> Origin:
        return "synthetic" if self.journal_ref.world == "simulated" else "recorded"

    def open_file(self, market: Market, opening: Quote) -> None:
        self.dossiers[market.market_id] = Dossier(market, [opening])
        self.events[market.event].append(self.dossiers[market.market_id])
        self.questions[market.market_id] = embed([market.question])[0]
        self.history[market.market_id] = History()
        self.watches[market.market_id] = triggers.Watch(units(opening.price))

    def observe(self, items: Iterable[Quote | Mention | Pulse | Signal]) -> None:
        for item in items:
            dossier = self.dossiers[item.market_id]
            match item:
                case Quote():
                    if dossier.quotes[-1].book:  # only the latest is of use, and books are large
                        dossier.quotes[-1] = replace(dossier.quotes[-1], book="")
                    dossier.quotes.append(item)
                case Mention():
                    dossier.note(item, keep_record=item.post.origin == self.origin)
                    self.watches[item.market_id].posts += item.post.origin == self.origin
                case Pulse():
                    dossier.pulses[item.platform] = item
                    self.watches[item.market_id].posts += item.posts * (self.origin == "synthetic")
                case Signal():
                    dossier.signals[item.name] = item
                    dossier.recorded_at = max(dossier.recorded_at, item.known_at)

    def observe_trades(self, by_market: Mapping[str, Trades], large: float) -> None:
        for market_id, trades in by_market.items():
            self.dossiers[market_id].note_trades(trades, large, self.recall.judged)

    def agenda(self, market_ids: Sequence[str], venue: Venue, now: Time) -> dict[str, str]:
        """Of the markets with a fresh quote, those that call for a meeting, and why."""
        self.recall.advance(now)
        self.track_records.advance(now)
        for watch in self.watches.values():
            watch.end_tick()
        causes = {}
        for market_id in market_ids:
            price = units(venue.quote(market_id).price)
            watch, days_left = self.watches[market_id], self.dossiers[market_id].days_left(now)
            if cause := triggers.cause(watch, self.debate.triggers, price, days_left, now):
                causes[market_id] = cause
                self.watches[market_id] = triggers.Watch(price, now)
        return causes

    def forecast(self, agenda: Mapping[str, str], venue: Venue, now: Time) -> list[Forecast]:
        """In the order in which to decide: sales free the room that the best edges then take."""
        briefed = [self._brief(market_id, venue, now) for market_id in agenda]
        usual = seating.forecasting_seats(self.debate, self.track_records)
        background = Background(
            self.debate, self.track_records, self.recall, self.dossiers, self.events, self.account
        )
        seats = seating.with_models(usual, self.gateway, background)
        routed = seating.with_models(usual, self.gateway, background, routed=True)
        sizers = seating.with_models(seating.sizing_seats(self.debate), self.gateway, background)
        seated = self.gateway.settings.seated
        mapper: Mapper = self.gateway.map if seated else map
        admit = partial(with_views, self.recall, self.origin) if seated else None

        def debate(brief: Brief) -> Meeting:
            floor = Floor(
                subject=brief,
                seats=seats,
                settings=self.debate,
                track_records=self.track_records,
                question=self.questions[brief.market_id],
                mapper=mapper,
            )
            return hear_and_route(floor, routed, partial(self._usual_stake, brief, venue), admit)

        meetings = self.gateway.map(debate, [brief for _, brief in briefed])
        forecasts = [
            Forecast(view, cause, meeting, sizers, self._bet(meeting.brief, meeting.verdict, venue))
            for (view, _), cause, meeting in zip(briefed, agenda.values(), meetings, strict=True)
        ]
        return sorted(forecasts, key=self._turn)

    def decide(
        self, forecast: Forecast, venue: Venue, warm_up: bool, number: int
    ) -> Decision | Failure:
        view, meeting, market = forecast.view, forecast.meeting, forecast.view.dossier.market
        begun = (number, forecast.brief)
        occasion = (meeting.protocol, forecast.trigger, meeting.routed)
        if not (verdict := meeting.verdict) or not (bet := forecast.bet):
            return Failure(*begun, tuple(meeting.turns), (), *occasion, meeting.failure)

        exposure = self._exposure(market, bet, venue)
        proposal = self._propose(forecast, verdict, bet, exposure)
        transcript = Transcript(subject=proposal, seats=forecast.sizers, mapper=self.gateway.map)
        fraction = risk.size(transcript, min(self.debate.rounds, 1) if proposal.worthwhile else 0)
        if fraction is None:
            turns = ((*meeting.turns, verdict.turn), tuple(transcript.turns))
            return Failure(*begun, *turns, *occasion, "the stake could not be sized")
        ruling = portfolio.Ruling(
            "Hold. The desk is still warming up.", cause="the run is warming up"
        )
        if not warm_up:
            ruling = portfolio.rule(
                market,
                proposal,
                verdict.probability,
                fraction,
                exposure,
                self.account,
                venue,
                self.settings,
            )

        return Decision(
            *begun,
            tuple(meeting.turns),
            verdict,
            proposal.bet,
            self.account.equity,
            (),
            tuple(transcript.turns),
            ruling.text,
            ruling.order and self._stamp(ruling.order, view, number),
            ruling.stake,
            warm_up,
            *occasion,
            ruling.cause,
            ruling.limit,
        )

    def remember(self, decision: Decision) -> None:
        self.history[decision.brief.market_id].add(decision)

    def learn_from_exits(self, exits: list[tuple[Fill, Micros]]) -> list[Lesson]:
        """A position that has closed is reflected on by the roles that sized it."""
        lessons = []
        while exits:
            fill, profit = exits.pop(0)
            price = fill.price if fill.token == "yes" else 1 - fill.price
            lessons += self._learn(fill.market_id, Ending("exit", fill.time, price, units(profit)))
        return lessons

    def close_file(self, resolution: Resolution, profit: Micros) -> list[Lesson]:
        market_id = resolution.market_id
        ending = Ending("resolution", resolution.known_at, units(resolution.payout), units(profit))
        lessons = [] if resolution.void else self._learn(market_id, ending)
        dossier, history = self.dossiers.pop(market_id), self.history[market_id]
        if history and not resolution.void and self.recall.settings.mode == "on":
            samples = [each.seats for each in spread_out(history.samples)]
            counts_from = max(resolution.known_at, dossier.market.closes_at or 0)
            question = self.questions[market_id]
            self.track_records.file(market_id, question, samples, ending.price, counts_from)
        self.events[dossier.market.event].remove(dossier)
        del self.questions[market_id], self.history[market_id], self.watches[market_id]
        return lessons

    def _brief(self, market_id: str, venue: Venue, now: Time) -> tuple[View, Brief]:
        dossier, price = self.dossiers[market_id], units(venue.quote(market_id).price)
        dossier.forget_old_posts(now)
        dossier.catch_up(self.recall.judged)
        view = View(
            dossier, now, price, self.origin, self.events[dossier.market.event], self.recall
        )
        question, category = self.questions[market_id], dossier.market.category
        situation = Situation(question, logit(price), dossier.days_left(now), category)
        extra = (
            list(plugins.findings(analysts, view)) if (analysts := self.settings.analysts) else []
        )
        return view, write_brief(view, situation, extra)

    def _usual_stake(self, brief: Brief, venue: Venue, verdict: Verdict) -> float:
        bet = choose_bet(verdict.probability, brief.market_id, venue, self.settings)
        return self.settings.kelly * bet.kelly * units(self.account.equity)

    def _bet(self, brief: Brief, verdict: Verdict | None, venue: Venue) -> Bet | None:
        if verdict is None:
            return None
        return staking.bet_on(brief, verdict, self.recall, venue, self.settings)

    def _turn(self, forecast: Forecast) -> tuple[int, float]:
        if not (bet := forecast.bet) or not bet.clears(self.settings.min_edge):
            return 0, 0.0
        return 1 if bet.proven else 2, -bet.edge * bet.kelly / bet.cost  # the growth it promises

    def _exposure(self, market: Market, bet: Bet, venue: Venue) -> Exposure:
        if not bet.clears(self.settings.min_edge):
            return UNEXPOSED
        room = None
        if not bet.proven:
            unproven = (each for each, history in self.history.items() if history.unproven)
            share = self.settings.unproven
            room = staking.unproven_room(market.market_id, unproven, self.account, venue, share)
            if room < micros(self.settings.min_stake):
                return Exposure(0)
        prices = {
            each.market.market_id: units(each.quotes[-1].price)
            for each in self.events[market.event]
        }
        correlation = self.recall.events.correlation
        return Exposure(room, staking.held_already(market, bet.token, prices, correlation, venue))

    def _propose(
        self, forecast: Forecast, verdict: Verdict, bet: Bet, exposure: Exposure
    ) -> Proposal:
        against = -verdict.for_no if bet.token == "yes" else verdict.for_yes
        total = verdict.for_yes - verdict.for_no + abs(verdict.from_lessons)
        return Proposal(
            forecast.brief,
            bet,
            bet.clears(self.settings.min_edge) and exposure.unproven_room != 0,
            against / total if total else 0.0,
            forecast.brief.days_left,
            self.account.drawdown,
            self.settings.kelly,
            self.settings.risk,
            "portfolio" in forecast.sizers,
        )

    def evidence_at(self, view: View) -> Time:
        """The newest real thing that could have shaped a decision."""
        rivals = view.siblings if view.dossier.market.exclusive else ()
        related = (max(rival.quotes[-1].known_at, rival.recorded_at) for rival in rivals)
        return max(view.dossier.recorded_at, self.recall.learned_at, *related)

    def _stamp(self, order: Order, view: View, number: int) -> Order:
        expires_at = view.now + round(self.settings.patience_days * DAY)
        return replace(
            order, evidence_at=self.evidence_at(view), expires_at=expires_at, decision_id=number
        )

    def _learn(self, market_id: str, ending: Ending) -> list[Lesson]:
        history = self.history[market_id]
        if not history or self.recall.settings.mode == "off":
            return []
        lessons = reflect(self.journal_ref, self.dossiers[market_id], history, ending)
        # A market teaches once, and a model's reflection on a repeat would be paid for in vain.
        new = list(filter(self.recall.is_new, lessons))
        return self.recall.add(reflected(self.gateway, new))
