"""The risk debate: three temperaments argue over the fraction of Kelly to stake."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from swarmdesk.agents.desk.kelly import Bet
from swarmdesk.agents.desk.turns import Turn, next_round
from swarmdesk.core.odds import cents, clip
from swarmdesk.memory.lessons import Role
from swarmdesk.memory.recall import Recalled

STEP = 0.8  # what one reason does to a fraction
LONG_WAIT_DAYS = 60
LONG_SHOT = 0.1


@dataclass(frozen=True, slots=True)
class Proposal:
    bet: Bet
    worthwhile: bool
    opposed: float  # the share of the surviving evidence that is against the bet
    days_left: float | None
    drawdown: float
    usual_fraction: float
    lessons: Mapping[str, Recalled]  # by role


@dataclass(frozen=True, slots=True)
class RiskSeat:
    name: Role
    boldness: int  # 1, 0 or −1

    def __call__(self, proposal: Proposal, heard: Sequence[Turn]) -> Turn:
        if not proposal.worthwhile:
            return Turn(self.name, next_round(heard), "No edge after costs: no stake.", fraction=0)
        return self._answer(heard) if heard else self._open(proposal)

    def _open(self, proposal: Proposal) -> Turn:
        bet = proposal.bet
        reasons = {1: _comforts, 0: _nothing, -1: _worries}[self.boldness](proposal)
        fraction = proposal.usual_fraction * 2.0**self.boldness
        fraction /= STEP ** (self.boldness * len(reasons))
        text = f"{bet.token.upper()} costs {cents(bet.cost)} and is worth {cents(bet.chance)}"
        text += f"; {' and '.join(reasons)}." if reasons else "."
        if lessons := proposal.lessons.get(self.name):
            real = share_of_edge(lessons, self.boldness)
            fraction *= real
            text += f" By my lessons from {lessons.pattern}, I count on {real:.0%} of that edge."
        return self._turn(0, text, fraction, reasons)

    def _answer(self, heard: Sequence[Turn]) -> Turn:
        said = {turn.seat: turn for turn in heard}
        fraction = said[self.name].fraction or 0.0
        if not self.boldness:
            middle = sum(turn.fraction or 0.0 for turn in said.values()) / len(said)
            return self._turn(next_round(heard), "I weigh both.", (fraction + middle) / 2, ())
        rival = said["conservative" if self.boldness > 0 else "aggressive"]
        text = f"The {rival.seat} seat gives no reason particular to this bet."
        if rival.reasons:
            text = f"I accept that {' and '.join(rival.reasons)}."
        fraction *= STEP ** (self.boldness * len(rival.reasons))
        return self._turn(next_round(heard), text, fraction, ())

    def _turn(self, number: int, text: str, fraction: float, reasons: tuple[str, ...]) -> Turn:
        fraction = round(min(fraction, 1.0), 4)
        text = f"{text} Stake {fraction:.0%} of Kelly."
        return Turn(self.name, number, text, fraction=fraction, reasons=reasons)


RISK_SEATS = (RiskSeat("aggressive", 1), RiskSeat("conservative", -1), RiskSeat("neutral", 0))


def share_of_edge(lessons: Recalled, boldness: int = 0) -> float:
    """How much of a forecast edge has proved real. A bold seat reads the doubt in its favour."""
    return clip(1 + lessons.estimate.mean + boldness * lessons.estimate.deviation / 2, 0.0, 1.5)


def last_fractions(turns: Sequence[Turn]) -> dict[str, float]:
    return {turn.seat: turn.fraction for turn in turns if turn.fraction is not None}


def _comforts(proposal: Proposal) -> tuple[str, ...]:
    facts = {
        "almost nothing stands against it": proposal.opposed < 0.1,
        "the edge is over 5¢ a share": proposal.bet.edge > 0.05,
        "the money comes back within a week": 0 <= (proposal.days_left or -1) < 7,
    }
    return tuple(reason for reason, holds in facts.items() if holds)


def _worries(proposal: Proposal) -> tuple[str, ...]:
    facts = {
        f"{proposal.opposed:.0%} of the evidence points the other way": proposal.opposed >= 0.25,
        "the money is locked up for months": (proposal.days_left or 0) > LONG_WAIT_DAYS,
        "a small error in the odds swamps an edge this near 0 or 1": not (
            LONG_SHOT < proposal.bet.cost < 1 - LONG_SHOT
        ),
        f"we are {proposal.drawdown:.0%} below our peak": proposal.drawdown >= 0.05,
    }
    return tuple(reason for reason, holds in facts.items() if holds)


def _nothing(proposal: Proposal) -> tuple[str, ...]:
    return ()
