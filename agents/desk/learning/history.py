"""What reflection needs of one market's decisions: numbers from all, and a few of them whole."""

import pickle
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from swarmdesk.agents.desk.debate.decision import Decision
from swarmdesk.agents.desk.debate.risk import RISK_SEATS, last_fractions
from swarmdesk.agents.desk.debate.track_records import Sample, sample_of
from swarmdesk.agents.desk.research.briefing import keeper
from swarmdesk.market.money import units
from swarmdesk.memory.lessons import Role


class Note(NamedTuple):
    decision_id: int
    days_left: float | None
    precedent: float  # what the manager's lessons added, in log-odds
    sample: Sample


@dataclass(slots=True)
class CueTests:
    """Columns, with a row for each decision in which some of one kind of evidence stood."""

    places: list[int] = field(default_factory=list)
    pushes: "array[float]" = field(default_factory=lambda: array("d"))
    learned: "array[float]" = field(default_factory=lambda: array("d"))  # weight over the usual


@dataclass(slots=True)
class History:
    """A decision's place is its number within the market, from 0."""

    times: list[int] = field(default_factory=list)
    prices: "array[float]" = field(default_factory=lambda: array("d"))
    forecasts: "array[float]" = field(default_factory=lambda: array("d"))
    notes: list[bytes] = field(default_factory=list)  # pickled: few are read, and objects are large
    cues: dict[tuple[Role, str], CueTests] = field(default_factory=dict)
    sized: list[int] = field(default_factory=list)  # the places at which a seat wanted a stake
    bought: list[int] = field(default_factory=list)  # those of them that ended in a buy
    buys: int = 0
    # What each role will reflect on: its strongest case, boldest forecast or largest stake.
    leaders: dict[str, tuple[float, float, Decision]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.times)

    def add(self, decision: Decision) -> None:
        brief, forecast, place = decision.brief, decision.verdict.probability, len(self.times)
        self.times.append(brief.now)
        self.prices.append(brief.price)
        self.forecasts.append(forecast)
        precedent = brief.precedent.shift if brief.precedent else 0.0
        note = decision.decision_id, brief.days_left, precedent, sample_of(brief, decision.debate)
        self.notes.append(pickle.dumps(note))
        self._rank("manager", decision, abs(forecast - brief.price))
        self._add_evidence(decision, place)
        self._add_stakes(decision, place)

    def note(self, place: int) -> Note:
        return Note(*pickle.loads(self.notes[place]))

    def leader(self, role: str) -> Decision:
        """A risk seat that never argued for a stake reflects on the best edge."""
        return (self.leaders.get(role) or self.leaders["edge"])[2]

    def _add_evidence(self, decision: Decision, place: int) -> None:
        standing, for_yes, for_no = decision.verdict.standing, 0.0, 0.0
        tests: dict[tuple[Role, str], tuple[float, float]] = {}
        for item in decision.brief.evidence:
            share, shift = standing[item.evidence_id], item.push * item.weight
            if shift > 0:
                for_yes += shift * share
            elif shift < 0:
                for_no += shift * share
            name = keeper(item.push), item.cue
            before = tests[name][0] if name in tests else 0.0
            tests[name] = before + item.push * share, item.weight - item.usual_weight
        self._rank("bull", decision, abs(for_yes))
        self._rank("bear", decision, abs(for_no))
        for name, (push, learned) in tests.items():
            if push:  # otherwise nothing of it stood, and the outcome is no test of it
                columns = self.cues.get(name) or self.cues.setdefault(name, CueTests())
                columns.places.append(place)
                columns.pushes.append(push)
                columns.learned.append(learned)

    def _add_stakes(self, decision: Decision, place: int) -> None:
        edge, buying = decision.bet.edge, decision.order and decision.order.side == "buy"
        self._rank("edge", decision, edge)
        if buying:
            self.buys += 1
            self._rank("portfolio", decision, decision.stake)
        if was_sized(decision):
            self.sized.append(place)
            if buying:
                self.bought.append(place)
            for seat in RISK_SEATS:
                if stake := stake_of(seat.name, decision):
                    self._rank(seat.name, decision, stake, edge)

    def _rank(self, role: str, decision: Decision, score: float, tie_break: float = 0.0) -> None:
        best = self.leaders.get(role)
        if not best or score > best[0] or (score == best[0] and tie_break > best[1]):
            self.leaders[role] = score, tie_break, decision


def history_of(decisions: Iterable[Decision]) -> History:
    history = History()
    for decision in decisions:
        history.add(decision)
    return history


def was_sized(decision: Decision) -> bool:
    return bool(decision.risk_debate) and any(turn.fraction for turn in decision.risk_debate)


def stake_of(role: Role, decision: Decision) -> float:
    """The dollars that a risk seat argued for, before limits."""
    fraction = last_fractions(decision.risk_debate).get(role, 0.0)
    return fraction * decision.bet.kelly * units(decision.equity)
