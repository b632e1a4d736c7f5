"""One meeting of the desk about one market, kept whole."""

from dataclasses import dataclass

from swarmdesk.agents.desk.brief import Brief
from swarmdesk.agents.desk.kelly import Bet
from swarmdesk.agents.desk.manager import Verdict
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.market.money import Micros
from swarmdesk.market.orders import Order
from swarmdesk.memory.recall import Recalled


@dataclass(frozen=True, slots=True)
class Decision:
    decision_id: int
    brief: Brief
    debate: tuple[Turn, ...]
    verdict: Verdict
    bet: Bet
    equity: Micros
    sizing_lessons: tuple[Recalled, ...]
    risk_debate: tuple[Turn, ...]
    ruling: str
    order: Order | None
    stake: Micros
    warm_up: bool  # forecast and learned from, but neither traded nor scored

    @property
    def action(self) -> str:
        return f"{self.order.side}_{self.order.token}" if self.order else "hold"

    @property
    def recalled(self) -> tuple[Recalled, ...]:
        precedent = (self.brief.precedent,) if self.brief.precedent else ()
        return (*precedent, *self.brief.recalled, *self.sizing_lessons)
