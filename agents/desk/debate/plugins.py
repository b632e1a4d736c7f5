"""A user's own analysts, seats and protocols, named by import path or entry point.

They are handed copies, which share only frozen records with the desk's own objects. What has to
call back into the desk is a stand-in, which holds no reference to what it stands for.
"""

import difflib
import inspect
import pkgutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import TypeAdapter, ValidationError

from swarmdesk.agents.desk.debate.floor import Floor, Protocol
from swarmdesk.agents.desk.debate.risk import Proposal
from swarmdesk.agents.desk.debate.theses import strengths
from swarmdesk.agents.desk.debate.track_records import TrackRecords
from swarmdesk.agents.desk.research.analysts import View
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.research.dossier import gap
from swarmdesk.agents.desk.turns import Turn, fault
from swarmdesk.core import host
from swarmdesk.core.errors import InputError
from swarmdesk.memory.lessons import Role
from swarmdesk.memory.patterns import Recalled

Kind = Literal["analyst", "seat", "protocol"]

ARGUMENTS = {"analyst": ("view",), "seat": ("brief", "heard"), "protocol": ("floor",)}

_TURN, _FINDING = TypeAdapter(Turn), TypeAdapter(tuple[str, float])
_CONTAINERS = ("weights", "cites", "rebuttals", "defences", "reasons")  # a user's may be lists
_originals: dict[int, Any] = {}  # by the id of its stand-in, while a plug-in's call lasts


@cache
def load(kind: Kind, name: str, built_in: Collection[str] = ()) -> Callable[..., Any]:
    """`module:function`, or a name in the entry point group `swarmdesk.<kind>s`."""
    installed = {point.name: point.value for point in entry_points(group=f"swarmdesk.{kind}s")}
    path = installed.get(name, name)
    if ":" not in path:
        known = [*built_in, *sorted(installed)]
        nearest = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else "Name your own as module:function."
        choices = f" There are {', '.join(known)}." if known else ""
        raise InputError(f"There is no {kind} {name!r}.{choices} {hint}")
    try:
        with _working_folder():
            found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(f"The {kind} {name!r} cannot be loaded: {error}.") from error
    try:
        inspect.signature(found).bind(*ARGUMENTS[kind])
    except (TypeError, ValueError) as error:
        wanted = ", ".join(ARGUMENTS[kind])
        raise InputError(f"The {kind} {name!r} must be a function of ({wanted}).") from error
    return found  # type: ignore[no-any-return]


@dataclass(frozen=True, slots=True)
class Checked:
    """A user's seat. A turn that breaks the rules fails, as a model's would."""

    seat: Callable[[Any, Sequence[Turn]], Turn]
    needs: str | None  # the field that its role must fill

    def __call__(self, subject: Brief | Proposal, heard: Sequence[Turn]) -> Turn:
        own = _copy_brief(subject) if isinstance(subject, Brief) else _copy_proposal(subject)
        with _working_folder():
            turn = self.seat(own, tuple(map(_copy_turn, heard)))
        if not isinstance(turn, Turn):
            return Turn(failure=f"the seat returned {type(turn).__name__}, not a Turn")
        turn = typed(turn)
        ids = strengths(subject) if isinstance(subject, Brief) else {}
        failure = turn.failure or fault(turn, ids, self.needs)
        return Turn(failure=failure) if failure else turn


def typed(turn: Turn) -> Turn:
    """With the types that the store needs: a user's may hold numpy's floats, or lists."""
    try:
        return _TURN.validate_python(asdict(turn))
    except ValidationError as error:
        problem = error.errors()[0]
        failure = f"{problem['loc'][0]}: {problem['msg']}, not {problem['input']!r:.40}"
        return Turn(failure=failure, number=turn.number, seat=turn.seat, stage=turn.stage)


def findings(analysts: Sequence[str], view: View) -> Iterator[Evidence]:
    """Each analyst yields a sentence and the probability that it suggests. Like a user's signal,
    it starts at `desk.weights.signal`, and earns a weight of its own from lessons."""
    for path in analysts:
        name = path.rpartition(":")[2]
        for sentence, probability in _consult(path, view):
            if not 0 <= probability <= 1:
                raise InputError(f"The analyst {path!r} gave {probability}: not a probability.")
            if push := gap(probability, view.price):
                label = f"the analyst “{name}”"
                yield Evidence(f"signal:{name}", view.origin, label, sentence, push)


def preside(protocol: Protocol, floor: Floor) -> Turn:
    """Run a user's protocol."""
    lent = LentFloor(floor)
    with _standing_in(lent, floor), _working_folder():
        return _as_said(lent, [protocol(lent)])[0]


class LentFloor(Floor):
    """Turns are taken and pooled on the desk's floor, whatever is done to this one."""

    def __init__(self, floor: Floor) -> None:
        self.subject = _copy_brief(floor.brief)
        self.seats = {seat: partial(self._off_the_record, seat) for seat in floor.seats}
        self.settings = floor.settings.model_copy(deep=True)
        self.question = floor.question.copy()
        self.turns = []
        self._handed: dict[int, tuple[Turn, int]] = {}  # by id: a copy, and its original's place
        for turn in floor.turns:
            self._hand_over(turn)

    @cached_property
    def track_records(self) -> TrackRecords:  # type: ignore[override]
        return _floor_of(self).track_records.settled()

    def each(
        self, stage: str, calls: Sequence[tuple[str, Sequence[Turn]]], sealed: bool = False
    ) -> list[Turn]:
        calls = [(seat, _as_said(self, heard)) for seat, heard in calls]
        return [self._hand_over(turn) for turn in _floor_of(self).each(stage, calls, sealed)]

    def invite(self, stage: str, seats: Sequence[str], heard: Sequence[Turn]) -> list[Turn]:
        taken = _floor_of(self).invite(stage, seats, _as_said(self, heard))
        return [self._hand_over(turn) for turn in taken]

    def note(self, stage: str, seat: str, turn: Turn, heard: Sequence[Turn] = ()) -> Turn:
        own = _copy_turn(_as_said(self, [turn])[0])
        return self._hand_over(_floor_of(self).note(stage, seat, own, _as_said(self, heard)))

    def pool(self, turns: Sequence[Turn]) -> Turn:
        return self._hand_over(_floor_of(self).pool(_as_said(self, turns)))

    def credit(self, seat: str) -> float:
        return _floor_of(self).credit(seat)

    def _hand_over(self, turn: Turn) -> Turn:
        self.turns.append(own := _copy_turn(turn))
        self._handed[id(own)] = own, turn.number - 1
        return own

    def _off_the_record(self, seat: str, brief: Brief, heard: Sequence[Turn]) -> Turn:
        return _copy_turn(_floor_of(self).seats[seat](brief, heard))  # it may be shared


class LentRecall:
    """What the lessons that count by now say of authors and of kinds of evidence."""

    @cached_property
    def judged(self) -> frozenset[str]:
        return frozenset(_original(self).judged)

    def record(self, author: str) -> Recalled | None:
        return cast(Recalled | None, _original(self).record(author))

    def weight(self, role: Role, cue: str) -> Recalled | None:
        return cast(Recalled | None, _original(self).weight(role, cue))


@contextmanager
def _standing_in(stand_in: object, original: object) -> Iterator[None]:
    _originals[id(stand_in)] = original
    try:
        yield
    finally:
        del _originals[id(stand_in)]


def _original(stand_in: object) -> Any:
    if id(stand_in) not in _originals:
        raise InputError("A plug-in may use a floor or a view only in the call that was given it.")
    return _originals[id(stand_in)]


def _floor_of(lent: LentFloor) -> Floor:
    """Not a method, since a protocol could call that."""
    return cast(Floor, _original(lent))


def _as_said(lent: LentFloor, turns: Iterable[Turn]) -> list[Turn]:
    """The original of each copy that was handed out. Any other turn is the protocol's own."""
    said, handed = _floor_of(lent).turns, lent._handed
    return [said[handed[id(turn)][1]] if id(turn) in handed else turn for turn in turns]


def _working_folder() -> AbstractContextManager[None]:
    """An installed command does not look there. A plug-in may import when it is called, too."""
    return host.importing_from(str(Path.cwd()))


def _copy_turn(turn: Turn) -> Turn:
    return replace(turn, **{name: copy(getattr(turn, name)) for name in _CONTAINERS})


def _copy_brief(brief: Brief) -> Brief:
    evidence = tuple([replace(item) for item in brief.evidence])
    return replace(brief, evidence=evidence, rebuttal_weights=dict(brief.rebuttal_weights))


def _copy_proposal(proposal: Proposal) -> Proposal:
    return replace(
        proposal,
        brief=_copy_brief(proposal.brief),
        settings=proposal.settings.model_copy(deep=True),
    )


def _consult(path: str, view: View) -> list[tuple[str, float]]:
    dossier, recall = view.dossier.copy(), LentRecall()
    siblings = [dossier if each is view.dossier else each.copy() for each in view.siblings]
    own = replace(view, dossier=dossier, siblings=siblings, recall=cast(Any, recall))
    with _standing_in(recall, view.recall), _working_folder():
        return list(_pairs(path, load("analyst", path)(own)))


def _pairs(path: str, found: object) -> Iterator[tuple[str, float]]:
    for pair in found if isinstance(found, Iterable) else () if found is None else [found]:
        try:
            yield _FINDING.validate_python(pair)
        except ValidationError as error:
            raise InputError(
                f"The analyst {path!r} must yield (sentence, probability) pairs, not {pair!r:.60}."
            ) from error
