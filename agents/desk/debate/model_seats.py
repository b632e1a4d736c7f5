"""A language model in a seat: a brief becomes a prompt, and the reply a checked turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from swarmdesk.agents.desk.debate.critics import PRINCIPLES
from swarmdesk.agents.desk.debate.model_brief import Background, market_for, stake_for
from swarmdesk.agents.desk.debate.prompts import SHAPES, Reflection, instructions_for, task_of
from swarmdesk.agents.desk.debate.risk import Proposal
from swarmdesk.agents.desk.debate.theses import strengths
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import Defence, Rebuttal, Seat, Turn, fault
from swarmdesk.agents.models.errors import NoAnswer
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.replies import Shape, narrowed, shortened
from swarmdesk.agents.models.settings import BLIND, Model
from swarmdesk.core.streams import fingerprint
from swarmdesk.memory.lessons import Lesson

ACCEPT, REJECT = "accept", "reject"
TEXT_HEARD, POINTS_HEARD = 400, 12  # of each turn: tokens, and entries of each list
TURN_TOKENS = 900  # the most that a turn then takes


@dataclass(frozen=True, slots=True)
class ModelSeat:
    role: str
    model: Model
    gateway: Gateway
    background: Background
    otherwise: Seat[Any]  # speaks where there is nothing to ask about

    def __call__(self, subject: Brief | Proposal, heard: Sequence[Turn]) -> Turn:
        if isinstance(subject, Proposal) and not subject.worthwhile:
            return self.otherwise(subject, heard)
        brief = subject.brief if isinstance(subject, Proposal) else subject
        data, task = self._data(subject, brief, heard), task_of(self.role, len(heard))
        if not (
            data.keys() & {"posts", "bet"} or strengths(brief) or self.model.ask_without_evidence
        ):
            return self.otherwise(subject, heard)
        ids = [item["id"] for item in data.get("evidence", ())]
        choices, shape = data.get("choices", []), SHAPES[task]

        def problem(reply: Shape) -> str:
            turn = _turn(reply, bool(ids))
            if choices and turn.choice not in choices:
                return f"choice must be {' or '.join(choices)}"
            return fault(turn, ids, None)

        schema = narrowed(shape, {"evidence": ids, "choices": choices})
        instructions = instructions_for(self.gateway.settings, self.model, self.role, task)
        try:
            reply = self.gateway.ask(self.model, instructions, data, shape, problem, schema)
        except NoAnswer as failure:
            return Turn(model=self.model.speaker, failure=str(failure))
        turn = _turn(reply, bool(ids))
        if ACCEPT in choices:
            turn = replace(turn, choice=heard[0].seat if turn.choice == ACCEPT else "")
        return replace(turn, model=self.model.name or "" if task == "stake" else self.model.speaker)

    def _data(
        self, subject: Brief | Proposal, brief: Brief, heard: Sequence[Turn]
    ) -> dict[str, Any]:
        blind = self.model.hide_price and not isinstance(subject, Proposal)
        data = market_for(self.role, brief, self.background, self.model.brief_tokens, blind)
        data["you"] = self.role
        if isinstance(subject, Proposal):
            data |= stake_for(subject, self.background)
        ordered = heard if self.role == "judge" else _in_fair_order(heard, brief)
        data["heard"] = [
            _said(turn, hushed=blind and not turn.model.endswith(BLIND)) for turn in ordered
        ]
        if self.role == "judge":
            data["choices"] = [turn.seat for turn in heard] if heard[1:] else [ACCEPT, REJECT]
        if self.role == "reviewer":
            data["basis"] = self._basis(heard[-1])
        return {name: value for name, value in data.items() if value not in ("", [], None)}

    def _basis(self, draft: Turn) -> str | list[str]:
        settings = self.background.settings
        if settings.review == "principles":
            return [PRINCIPLES.get(each, (each,))[0] for each in settings.principles]
        return {
            "self": "The draft is your own. Look for what you got wrong.",
            "lessons": "Object where the draft repeats a mistake that your lessons name.",
            "calibration": str(self.background.track_records.record(draft.seat)),
        }[settings.review]


def reflected(gateway: Gateway, lessons: list[Lesson]) -> list[Lesson]:
    """A model adds its reflection to each lesson. The facts and the numbers stay the code's, and
    where its turn fails they are all that the lesson holds."""
    model = gateway.settings.cast().get("reflector")
    if model is None:
        return lessons
    instructions = instructions_for(gateway.settings, model, "reflector", "reflection")

    def reflect(lesson: Lesson) -> Lesson:
        data = {"role": lesson.role, "situation": lesson.situation, "facts": lesson.lesson}
        try:
            reply = gateway.ask(model, instructions, data, Reflection)
        except NoAnswer:
            return lesson
        return replace(lesson, lesson=f"{lesson.lesson} {model.name} reflects: {reply.text}")

    written = gateway.map(reflect, lessons)
    gateway.unanswered += sum(new is old for new, old in zip(written, lessons, strict=True))
    return written


def _turn(reply: Shape, with_evidence: bool) -> Turn:
    """Where there are only posts, there is no id to cite, and no schema can say so."""
    said = reply.model_dump(exclude=None if with_evidence else {"cites", "rebuttals", "defences"})
    said["cites"] = tuple(dict.fromkeys(said.get("cites", ())))
    for name, kind in (("rebuttals", Rebuttal), ("defences", Defence)):
        points = {
            (each["evidence_id"], each["ground"]): each["share"] for each in said.get(name, ())
        }
        said[name] = tuple(kind(*point, share) for point, share in points.items())
    return Turn(**said)


def _in_fair_order(heard: Sequence[Turn], brief: Brief) -> list[Turn]:
    """A model leans toward what it reads last, so seats that spoke at once come in a drawn order.
    The bull's and the bear's is their protocol's."""

    def place(turn: Turn) -> str:
        sided = turn.seat in ("bull", "bear")
        return "" if sided else fingerprint(brief.market_id, brief.now, turn.seat)

    rounds = groupby(heard, key=lambda turn: turn.round)
    return [turn for _, together in rounds for turn in sorted(together, key=place)]


def _said(turn: Turn, hushed: bool) -> dict[str, object]:
    """`hushed` leaves out the words and the forecast of a seat that has seen the price."""
    rebuttals, defences = turn.rebuttals[:POINTS_HEARD], turn.defences[:POINTS_HEARD]
    said = {
        "seat": turn.seat,
        "text": None if hushed else shortened(turn.text, TEXT_HEARD),
        "probability": None if hushed or turn.probability is None else round(turn.probability, 6),
        "fraction": turn.fraction,
        "cites": turn.cites[:POINTS_HEARD],
        "rebuts": [f"{r.evidence_id}: {r.ground:.8}, {r.discount:.0%}" for r in rebuttals],
        "defends": [f"{d.evidence_id}: {d.ground:.8}, {d.relief:.0%}" for d in defences],
    }
    return {name: value for name, value in said.items() if value not in (None, (), [])}
