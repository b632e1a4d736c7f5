"""Where a debate is held. Every turn is taken through it, so the record shows who heard whom."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic

from swarmdesk.agents.desk.debate import pooling
from swarmdesk.agents.desk.debate.track_records import TrackRecords
from swarmdesk.agents.desk.debate_settings import DebateSettings
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import PASS, Seat, Subject, Turn
from swarmdesk.core.embeddings import Vectors
from swarmdesk.core.errors import InputError

Call = tuple[str, Sequence[Turn]]  # a seat, and the turns that it is to hear
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # in order, as `map`


class IndependenceError(InputError):
    """A seat was shown a peer's turn in a stage that is sealed."""


@dataclass(kw_only=True)
class Transcript(Generic[Subject]):
    subject: Subject
    seats: Mapping[str, Seat[Subject]]
    mapper: Mapper = map
    turns: list[Turn] = field(default_factory=list)

    def together(
        self, stage: str, hearing: Mapping[str, Sequence[Turn]], sealed: bool = False
    ) -> list[Turn]:
        """Seats speak at once, each on the turns that it is given. Failed turns are left out."""
        taken = self.each(stage, list(hearing.items()), sealed)
        return [turn for turn in taken if not turn.failure]

    def sealed(self, stage: str, seats: Sequence[str]) -> list[Turn]:
        return self.together(stage, dict.fromkeys(seats, ()), sealed=True)

    def ask(self, stage: str, seat: str, heard: Sequence[Turn] = ()) -> Turn:
        """One seat's turn, which may have failed."""
        return self.each(stage, [(seat, heard)])[0]

    def each(self, stage: str, calls: Sequence[Call], sealed: bool = False) -> list[Turn]:
        """A turn for every call, failed or not."""
        return self._take(stage, calls, sealed, may_pass=False)

    def invite(self, stage: str, seats: Sequence[str], heard: Sequence[Turn]) -> list[Turn]:
        """As `each`, but a rule-based seat with nothing to add takes no turn."""
        return self._take(stage, [(seat, heard) for seat in seats], False, may_pass=True)

    def note(self, stage: str, seat: str, turn: Turn, heard: Sequence[Turn] = ()) -> Turn:
        """Enter a turn that the protocol has worked out itself."""
        return self._enter(turn, seat, stage, self._next_round(), heard, sealed=False)

    def _take(self, stage: str, calls: Sequence[Call], sealed: bool, may_pass: bool) -> list[Turn]:
        asked: list[Call] = []
        for seat, heard in calls:
            if seat not in self.seats:
                raise InputError(f"There is no seat {seat!r}, only {', '.join(self.seats)}.")
            heard = tuple([turn for turn in heard if not turn.failure]) if heard else ()
            if sealed and heard and (peers := [turn.seat for turn in heard if turn.seat != seat]):
                raise IndependenceError(
                    f"The stage {stage!r} is sealed, but {seat} was to hear {peers[0]}."
                )
            asked.append((seat, heard))
        said, number, first = (
            list(self.mapper(self._speak, asked)),
            self._next_round(),
            len(self.turns),
        )
        for place, (seat, heard) in enumerate(asked):
            if not (may_pass and said[place] is PASS):
                self._enter(said[place], seat, stage, number, heard, sealed)
        return self.turns[first:]

    def _speak(self, call: Call) -> Turn:
        return self.seats[call[0]](self.subject, call[1])

    def _next_round(self) -> int:
        return self.turns[-1].round + 1 if self.turns else 0

    def _enter(
        self, turn: Turn, seat: str, stage: str, number: int, heard: Sequence[Turn], sealed: bool
    ) -> Turn:
        saw = tuple([each.number for each in heard]) if heard else ()
        # `dataclasses.replace` here is several times slower, and this runs for every turn.
        turn = Turn(
            turn.text,
            turn.probability,
            turn.confidence,
            turn.cites,
            turn.weights,
            turn.rebuttals,
            turn.defences,
            turn.choice,
            turn.fraction,
            turn.reasons,
            turn.model,
            turn.failure,
            len(self.turns) + 1,
            seat,
            stage,
            number,
            saw,
            sealed,
        )
        self.turns.append(turn)
        return turn


@dataclass(kw_only=True)
class Floor(Transcript[Brief]):
    """All that a protocol works with."""

    settings: DebateSettings
    track_records: TrackRecords
    question: Vectors

    @property
    def brief(self) -> Brief:
        return self.subject

    @property
    def panel(self) -> list[str]:
        return self.settings.panel

    def credit(self, seat: str) -> float:
        """Its weight by track record: 1 for a newcomer."""
        return self.track_records.credit(seat, self.settings.record_weight)

    def pool(self, turns: Sequence[Turn]) -> Turn:
        """By `debate.aggregation`. With nothing to pool, it fails."""
        turns = [turn for turn in turns if turn.probability is not None]
        pooled = Turn(failure="no seat gave a forecast")
        if turns:
            rule, credits = self.settings.aggregation, [self.credit(turn.seat) for turn in turns]
            pooled = pooling.pool(self.brief, turns, rule, credits, self.settings.max_shift)
        return self.note("pool", "pool", pooled, turns)


Protocol = Callable[[Floor], Turn]  # returns the turn whose forecast is the desk's
