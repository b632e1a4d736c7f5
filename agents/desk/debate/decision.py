"""One meeting of the desk about one market, kept whole."""

from dataclasses import dataclass

from swarmdesk.agents.desk.debate.manager import Verdict
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.agents.trading.kelly import Bet
from swarmdesk.core.records import quick_init
from swarmdesk.market.money import Micros
from swarmdesk.market.orders import Order
from swarmdesk.memory.patterns import Recalled


@quick_init
@dataclass(frozen=True, slots=True)
class Decision:
    decision_id: int
    brief: Brief
    debate: tuple[Turn, ...]
    verdict: Verdict
    bet: Bet
    equity: Micros
    sizing_lessons: tuple[Recalled, ...]  # only in decisions that 0.1 stored
    risk_debate: tuple[Turn, ...]
    ruling: str
    order: Order | None
    stake: Micros
    warm_up: bool  # forecast and learned from, but neither traded nor scored
    protocol: str
    trigger: str  # why the desk met
    routed: str  # why it was heard a second time, if it was
    cause: str = ""  # why it holds, in words that other decisions share
    limit: str = ""  # the one that cut or stopped its order

    @property
    def action(self) -> str:
        return f"{self.order.side}_{self.order.token}" if self.order else "hold"

    @property
    def recalled(self) -> tuple[Recalled, ...]:
        return (*_behind(self.brief), *self.sizing_lessons)

    @property
    def turns(self) -> tuple[Turn, ...]:
        return (*self.debate, self.verdict.turn, *self.risk_debate)


@dataclass(frozen=True, slots=True)
class Failure:
    """A meeting that came to no decision. It is neither traded, scored nor learned from."""

    decision_id: int
    brief: Brief
    debate: tuple[Turn, ...]
    risk_debate: tuple[Turn, ...]
    protocol: str
    trigger: str
    routed: str
    cause: str

    @property
    def turns(self) -> tuple[Turn, ...]:
        return (*self.debate, *self.risk_debate)

    @property
    def recalled(self) -> tuple[Recalled, ...]:
        return _behind(self.brief)


def _behind(brief: Brief) -> tuple[Recalled, ...]:
    return (brief.precedent, *brief.recalled) if brief.precedent else brief.recalled
