"""The desk as a strategy: trading for itself, or giving its view to a user's."""

from dataclasses import dataclass, field, replace

from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.agents.desk.desk import Desk, Forecast
from swarmdesk.agents.trading.broker import Broker
from swarmdesk.agents.trading.context import Context, broker_of
from swarmdesk.agents.trading.views import DeskView
from swarmdesk.market.money import units
from swarmdesk.memory.lessons import Lesson


@dataclass
class Session:
    """The desk's work in one tick."""

    desk: Desk
    broker: Broker
    decisions: list[Decision]
    failures: list[Failure]
    lessons: list[Lesson]
    views: dict[str, DeskView] = field(default_factory=dict)

    def trade(self, ctx: Context) -> None:
        trader = broker_of(ctx).trader
        fresh = sorted(market.market_id for market in ctx.markets)
        agenda = self.desk.agenda(fresh, trader.venue, trader.now)
        for market_id in agenda:  # a new decision replaces an order that is still waiting
            trader.cancel(market_id)
        for forecast in self.desk.forecast(agenda, trader.venue, trader.now):
            if decision := self._decide(forecast):
                self._enter(decision)
                if decision.order:
                    trader.submit(decision.order)
                    self.lessons += self.desk.learn_from_exits(trader.exits)
                elif decision.cause:
                    trader.reasons.holds[decision.cause] += 1
                if decision.limit:
                    trader.reasons.limits[decision.limit] += 1

    def advise(self, market_id: str) -> DeskView:
        """One debate a market and tick, however often it is asked for."""
        if market_id not in self.views:
            trader, asked = self.broker.trader, {market_id: "the strategy's request"}
            (forecast,) = self.desk.forecast(asked, trader.venue, trader.now)
            view = DeskView(forecast.brief.price, "hold", 0, "The debate failed.")
            if decision := self._decide(forecast):
                probability, stake = decision.verdict.probability, units(decision.stake)
                view = DeskView(probability, decision.action, stake, decision.ruling)
                self._enter(replace(decision, order=None, stake=0))
            read, orders = self.desk.evidence_at(forecast.view), self.broker.orders
            orders.read_until = max(orders.read_until, read)
            self.views[market_id] = view
        return self.views[market_id]

    def _decide(self, forecast: Forecast) -> Decision | None:
        trader = self.broker.trader
        decision = self.desk.decide(forecast, trader.venue, trader.warm_up, trader.next_id())
        if isinstance(decision, Failure):
            self.failures.append(decision)
            return None
        return decision

    def _enter(self, decision: Decision) -> None:
        self.decisions.append(decision)
        self.desk.remember(decision)
        self.broker.trader.note(
            decision.decision_id,
            decision.brief.market_id,
            decision.verdict.probability,
            decision.order,
            decision.stake,
            decision.brief.price,
        )
