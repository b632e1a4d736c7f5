"""What reflection needs of one market's decisions: an even sample of them, and a few whole."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from swarmdesk.agents.desk.debate import track_records
from swarmdesk.agents.desk.debate.decision import Decision
from swarmdesk.agents.desk.debate.inputs import inputs_of, rebuttal_inputs
from swarmdesk.agents.desk.debate.risk import RISK_SEATS, last_fractions
from swarmdesk.core.times import Time
from swarmdesk.market.money import units
from swarmdesk.memory.lessons import Role
from swarmdesk.memory.patterns import AUTHOR

MAX_SAMPLES = 32


class Sample(NamedTuple):
    decision_id: int
    time: Time
    price: float
    forecast: float
    days_left: float | None
    offset: float
    inputs: dict[str, float]
    seats: track_records.Sample


@dataclass(slots=True)
class History:
    decisions: int = 0
    stride: int = 1  # every so many decisions are sampled; it doubles when the samples are full
    samples: list[Sample] = field(default_factory=list)
    buys: int = 0
    unproven: bool = False  # the last buy was
    # What each role will reflect on: its strongest case, boldest forecast or largest stake.
    leaders: dict[str, tuple[float, Decision]] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.decisions

    def add(self, decision: Decision) -> None:
        if self.decisions == self.stride * MAX_SAMPLES:
            self.samples, self.stride = self.samples[::2], 2 * self.stride
        if not self.decisions % self.stride:
            self.samples.append(_sample(decision))
        self.decisions += 1
        verdict = decision.verdict
        self._rank("manager", decision, abs(verdict.probability - decision.brief.price))
        self._rank("bull", decision, verdict.for_yes)
        self._rank("bear", decision, -verdict.for_no)
        for seat in RISK_SEATS if decision.risk_debate else ():
            if stake := stake_of(seat.name, decision):
                self._rank(seat.name, decision, stake)
        if decision.order and decision.order.side == "buy":
            self.buys, self.unproven = self.buys + 1, not decision.bet.proven
            self._rank("portfolio", decision, decision.stake)

    def leader(self, role: Role) -> Decision | None:
        """None for a role that never argued for a stake, or never bought."""
        return self.leaders[role][1] if role in self.leaders else None

    def _rank(self, role: str, decision: Decision, score: float) -> None:
        if role not in self.leaders or score > self.leaders[role][0]:
            self.leaders[role] = score, decision


def history_of(decisions: Iterable[Decision]) -> History:
    history = History()
    for decision in decisions:
        history.add(decision)
    return history


def stake_of(role: Role, decision: Decision) -> float:
    """The dollars that a risk seat argued for, before limits."""
    fraction = last_fractions(decision.risk_debate).get(role, 0.0)
    return fraction * decision.bet.kelly * units(decision.equity)


def _sample(decision: Decision) -> Sample:
    brief, verdict = decision.brief, decision.verdict
    inputs, offset = rebuttal_inputs(brief, verdict, decision.debate)
    inputs |= {  # an author's calls are kept apart, whether or not the debate cited them
        cue: push for cue, push in inputs_of(brief, verdict).items() if not cue.startswith(AUTHOR)
    }
    return Sample(
        decision.decision_id,
        brief.now,
        brief.price,
        verdict.probability,
        brief.days_left,
        offset,
        inputs,
        track_records.sample_of(brief, decision.debate),
    )
