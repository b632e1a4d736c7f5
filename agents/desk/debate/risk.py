"""The risk debate: three temperaments argue over the fraction of Kelly to stake."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmdesk.agents.desk.debate.floor import Transcript
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.settings import RiskSettings
from swarmdesk.agents.desk.turns import Seat, Turn, latest
from swarmdesk.agents.trading.kelly import Bet
from swarmdesk.core.odds import cents
from swarmdesk.core.records import quick_init
from swarmdesk.memory.lessons import Role

LONG_WAIT_DAYS = 60
LONG_SHOT = 0.1


@quick_init
@dataclass(frozen=True, slots=True)
class Proposal:
    brief: Brief
    bet: Bet
    worthwhile: bool
    opposed: float  # the share of the surviving evidence that is against the bet
    days_left: float | None
    drawdown: float
    usual_fraction: float
    settings: RiskSettings
    portfolio_seated: bool = False  # then that seat sets the fraction, and not the others' mean


@dataclass(frozen=True, slots=True)
class RiskSeat:
    name: Role
    boldness: int  # 1, 0 or −1

    def __call__(self, proposal: Proposal, heard: Sequence[Turn]) -> Turn:
        if not proposal.worthwhile:
            return Turn("No edge after costs: no stake.", fraction=0)
        return self._answer(proposal, heard) if heard else self._open(proposal)

    def _open(self, proposal: Proposal) -> Turn:
        bet = proposal.bet
        reasons = {1: _comforts, 0: _nothing, -1: _worries}[self.boldness](proposal)
        fraction = proposal.usual_fraction * proposal.settings.spread**self.boldness
        fraction /= proposal.settings.step ** (self.boldness * len(reasons))
        text = f"{bet.token.upper()} costs {cents(bet.cost)} and is worth {cents(bet.chance)}"
        text += " on a cautious reading of the record" if bet.proven else ", which is unproven"
        text += f"; {' and '.join(reasons)}." if reasons else "."
        return _turn(text, fraction, reasons)

    def _answer(self, proposal: Proposal, heard: Sequence[Turn]) -> Turn:
        said = latest(heard)
        fraction = said[self.name].fraction or 0.0
        if not self.boldness:
            middle = sum(turn.fraction or 0.0 for turn in said.values()) / len(said)
            return _turn("I weigh both.", (fraction + middle) / 2, ())
        rival = "conservative" if self.boldness > 0 else "aggressive"
        reasons = said[rival].reasons if rival in said else ()
        text = f"Nothing from the {rival} seat moves me."
        if reasons:
            text = f"I accept that {' and '.join(reasons)}."
        fraction *= proposal.settings.step ** (self.boldness * len(reasons))
        return _turn(text, fraction, ())


RISK_SEATS = (RiskSeat("aggressive", 1), RiskSeat("conservative", -1), RiskSeat("neutral", 0))
RULE_BASED: dict[str, Seat[Proposal]] = {seat.name: seat for seat in RISK_SEATS}


def size(transcript: Transcript[Proposal], rounds: int) -> float | None:
    """The fraction of Kelly that the seats arrive at; None if they failed to give one."""
    if not transcript.subject.worthwhile and transcript.seats == RULE_BASED:
        return 0.0  # all three would say that there is no edge
    names = list(RULE_BASED)
    turns = transcript.sealed("opening", names)
    if rounds and turns:
        turns += transcript.together("answer", dict.fromkeys(names, turns))
    if turns and "portfolio" in transcript.seats:
        return transcript.ask("ruling", "portfolio", turns).fraction
    fractions = last_fractions(turns).values()
    if len(fractions) < len(names):  # the cautious seat's failure must not raise the stake
        return min(fractions, default=None)
    return sum(fractions) / len(fractions)


def last_fractions(turns: Sequence[Turn]) -> dict[str, float]:
    return {turn.seat: turn.fraction for turn in turns if turn.fraction is not None}


def _turn(text: str, fraction: float, reasons: tuple[str, ...]) -> Turn:
    fraction = round(min(fraction, 1.0), 4)
    return Turn(f"{text} Stake {fraction:.0%} of Kelly.", fraction=fraction, reasons=reasons)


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
