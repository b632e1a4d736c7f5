"""The desk's state, and the steps that the tick takes with it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from swarmdesk.agents.desk import portfolio
from swarmdesk.agents.desk.account import Account, Position
from swarmdesk.agents.desk.advocates import BEAR, BULL
from swarmdesk.agents.desk.analysts import View
from swarmdesk.agents.desk.brief import Brief
from swarmdesk.agents.desk.briefing import write_brief
from swarmdesk.agents.desk.decision import Decision
from swarmdesk.agents.desk.dossier import Dossier
from swarmdesk.agents.desk.execution import choose_bet
from swarmdesk.agents.desk.hindsight import Ending
from swarmdesk.agents.desk.manager import Verdict, weigh
from swarmdesk.agents.desk.reflection import Notebook, reflect
from swarmdesk.agents.desk.risk import RISK_SEATS, Proposal, last_fractions
from swarmdesk.agents.desk.rivals import COMPLETE, share_out
from swarmdesk.agents.desk.settings import DebateSettings, DeskSettings
from swarmdesk.agents.desk.turns import Turn, hold_debate
from swarmdesk.core.embeddings import Vectors, embed
from swarmdesk.core.odds import EDGE, logit
from swarmdesk.core.times import DAY, Time
from swarmdesk.feeds.posts import Mention, Origin, Pulse
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import Micros, units
from swarmdesk.market.orders import Fill, Order
from swarmdesk.market.venue import Venue
from swarmdesk.memory.lessons import Lesson, Role
from swarmdesk.memory.recall import Recall, Recalled
from swarmdesk.memory.similarity import Situation

SIZING_ROLES: tuple[Role, ...] = (*(seat.name for seat in RISK_SEATS), "portfolio")


@dataclass(slots=True)
class Forecast:
    """A decision before it is sized."""

    view: View
    situation: Situation
    brief: Brief
    debate: list[Turn]
    verdict: Verdict


@dataclass
class Desk:
    """It knows only what it has been shown, so it has no way to look ahead."""

    settings: DeskSettings
    debate: DebateSettings
    account: Account
    recall: Recall
    notebook: Notebook
    dossiers: dict[str, Dossier] = field(default_factory=dict)
    events: defaultdict[str, list[Dossier]] = field(default_factory=lambda: defaultdict(list))
    questions: dict[str, Vectors] = field(default_factory=dict)
    history: dict[str, list[Decision]] = field(default_factory=dict)  # of open markets
    paid: dict[str, float] = field(default_factory=dict)  # by exclusive event, of its one dollar
    decided: int = 0

    @property
    def origin(self) -> Origin:
        return "synthetic" if self.notebook.world == "simulated" else "recorded"

    def open_file(self, market: Market, opening: Quote) -> None:
        self.dossiers[market.market_id] = Dossier(market, [opening])
        self.events[market.event].append(self.dossiers[market.market_id])
        self.questions[market.market_id] = embed([market.question])[0]
        self.history[market.market_id] = []

    def observe(self, items: Iterable[Quote | Mention | Pulse | Signal]) -> None:
        for item in items:
            dossier = self.dossiers[item.market_id]
            match item:
                case Quote():
                    dossier.quotes.append(item)
                case Mention():
                    dossier.note(item, keep_record=item.post.origin == self.origin)
                case Pulse():
                    dossier.pulses[item.platform] = item
                case Signal():
                    dossier.signals[item.name] = item
                    dossier.recorded_at = max(dossier.recorded_at, item.known_at)

    def forecast(self, market_ids: Sequence[str], venue: Venue, now: Time) -> list[Forecast]:
        """All of a tick's markets together, since rivals for one outcome share its dollar."""
        forecasts = [self._deliberate(market_id, venue, now) for market_id in market_ids]
        rivals = defaultdict(list)
        for forecast in forecasts:
            if (market := forecast.view.dossier.market).exclusive:
                rivals[market.event].append(forecast)
        for event, debated in rivals.items():
            self._reconcile(event, debated, venue)
        return forecasts

    def decide(self, forecast: Forecast, venue: Venue, warm_up: bool) -> Decision:
        view, verdict, market = forecast.view, forecast.verdict, forecast.view.dossier.market
        proposal = self._propose(verdict, market.market_id, forecast.situation, venue)
        rounds = min(self.debate.rounds, 1) if proposal.worthwhile else 0
        risk_debate = hold_debate(RISK_SEATS, proposal, rounds)
        fraction = sum(last_fractions(risk_debate).values()) / len(RISK_SEATS)
        ruling = portfolio.Ruling("Hold. The desk is still warming up.")
        if not warm_up:
            ruling = portfolio.rule(market, proposal, fraction, self.account, venue, self.settings)

        self.decided += 1
        decision = Decision(
            self.decided, forecast.brief, tuple(forecast.debate), verdict, proposal.bet,
            self.account.equity, tuple(proposal.lessons.values()), tuple(risk_debate), ruling.text,
            ruling.order and self._stamp(ruling.order, view), ruling.stake, warm_up,
        )  # fmt: skip
        self.history[market.market_id].append(decision)
        return decision

    def take_fills(self, fills: Sequence[Fill]) -> list[Lesson]:
        """Book the fills. A position that closes is reflected on by the roles that sized it."""
        lessons = []
        for fill in fills:
            position = self.account.record(fill)
            if not position.shares:
                price = fill.price if fill.token == "yes" else 1 - fill.price
                ending = Ending("exit", fill.time, price, units(position.cash_flow))
                lessons += self._learn(fill.market_id, ending)
        return lessons

    def close_file(self, resolution: Resolution, payout: Micros) -> list[Lesson]:
        market_id = resolution.market_id
        profit = self.account.positions.pop(market_id, Position()).cash_flow + payout
        ending = Ending("resolution", resolution.known_at, units(resolution.payout), units(profit))
        lessons = [] if resolution.void else self._learn(market_id, ending)
        dossier = self.dossiers.pop(market_id)
        if dossier.market.exclusive:
            event = dossier.market.event
            self.paid[event] = self.paid.get(event, 0) + units(resolution.payout)
        self.events[dossier.market.event].remove(dossier)
        del self.questions[market_id], self.history[market_id]
        return lessons

    def _deliberate(self, market_id: str, venue: Venue, now: Time) -> Forecast:
        dossier, price = self.dossiers[market_id], units(venue.quote(market_id).price)
        dossier.forget_old_posts(now)
        view = View(
            dossier, now, price, self.origin, self.events[dossier.market.event], self.recall
        )
        situation = Situation(self.questions[market_id], logit(price), dossier.days_left(now))
        brief = write_brief(view, situation, self.settings.weights)
        debate = hold_debate([BULL, BEAR], brief, self.debate.rounds)
        return Forecast(view, situation, brief, debate, weigh(brief, debate))

    def _reconcile(self, event: str, debated: Sequence[Forecast], venue: Venue) -> None:
        """Rivals that were not debated count at their price, and those paid out at their payout."""
        quotes = (venue.quote(dossier.market.market_id) for dossier in self.events[event])
        whole = self.paid.get(event, 0) + sum(units(quote.price) for quote in quotes)
        share = 1 - whole + sum(forecast.view.price for forecast in debated)
        if whole >= COMPLETE and EDGE < share < len(debated) - EDGE:
            verdicts = share_out([forecast.verdict for forecast in debated], share)
            for forecast, verdict in zip(debated, verdicts, strict=True):
                forecast.verdict = verdict

    def _propose(
        self, verdict: Verdict, market_id: str, situation: Situation, venue: Venue
    ) -> Proposal:
        bet = choose_bet(verdict.probability, market_id, venue, self.settings)
        worthwhile = bet.clears(self.settings.min_edge)
        lessons: dict[str, Recalled] = {}
        for role in SIZING_ROLES if worthwhile else ():
            if recalled := self.recall.similar(role, situation):
                lessons[role] = recalled
        against = -verdict.for_no if bet.token == "yes" else verdict.for_yes
        total = verdict.for_yes - verdict.for_no + abs(verdict.from_lessons)
        return Proposal(
            bet, worthwhile, against / total if total else 0.0, situation.days_left,
            self.account.drawdown, self.settings.kelly, lessons,
        )  # fmt: skip

    def _stamp(self, order: Order, view: View) -> Order:
        """Date the order by the newest real thing that could have shaped it."""
        rivals = view.siblings if view.dossier.market.exclusive else ()
        related = (max(rival.quotes[-1].known_at, rival.recorded_at) for rival in rivals)
        return replace(
            order,
            evidence_at=max(view.dossier.recorded_at, self.recall.learned_at, *related),
            expires_at=view.now + round(self.settings.patience_days * DAY),
            decision_id=self.decided,
        )

    def _learn(self, market_id: str, ending: Ending) -> list[Lesson]:
        decisions = self.history[market_id]
        if not decisions or self.recall.settings.mode == "off":
            return []
        return self.recall.add(reflect(self.notebook, self.dossiers[market_id], decisions, ending))
