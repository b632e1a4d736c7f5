"""A user's own analysts, seats and protocols, named by import path or entry point."""

import difflib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from swarmdesk.agents.desk.debate.theses import strengths
from swarmdesk.agents.desk.research.analysts import View
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.research.dossier import gap
from swarmdesk.agents.desk.turns import Turn, fault
from swarmdesk.core.errors import InputError

Kind = Literal["analyst", "seat", "protocol"]

ARGUMENTS = {"analyst": ("view",), "seat": ("brief", "heard"), "protocol": ("floor",)}

_TURN, _FINDING = TypeAdapter(Turn), TypeAdapter(tuple[str, float])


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
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # an installed command does not look in the working folder
    try:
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

    def __call__(self, subject: object, heard: Sequence[Turn]) -> Turn:
        turn = self.seat(subject, heard)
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
        for sentence, probability in _pairs(path, load("analyst", path)(view)):
            if not 0 <= probability <= 1:
                raise InputError(f"The analyst {path!r} gave {probability}: not a probability.")
            if push := gap(probability, view.price):
                label = f"the analyst “{name}”"
                yield Evidence(f"signal:{name}", view.origin, label, sentence, push)


def _pairs(path: str, found: object) -> Iterator[tuple[str, float]]:
    for pair in found if isinstance(found, Iterable) else () if found is None else [found]:
        try:
            yield _FINDING.validate_python(pair)
        except ValidationError as error:
            raise InputError(
                f"The analyst {path!r} must yield (sentence, probability) pairs, not {pair!r:.60}."
            ) from error
