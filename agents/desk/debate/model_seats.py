"""A language model in a seat: a brief becomes a prompt, and the reply a checked turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from swarmdesk.agents.desk.debate.critics import PRINCIPLES
from swarmdesk.agents.desk.debate.prompts import REFLECT, Reflection, task_of
from swarmdesk.agents.desk.debate.risk import Proposal
from swarmdesk.agents.desk.debate.theses import strengths
from swarmdesk.agents.desk.debate.track_records import TrackRecords
from swarmdesk.agents.desk.debate_settings import DebateSettings
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.research.dossier import Dossier
from swarmdesk.agents.desk.turns import LESSONS, Defence, Rebuttal, Seat, Turn, fault
from swarmdesk.agents.models.errors import NoAnswer
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.replies import Shape, narrowed
from swarmdesk.agents.models.settings import Model
from swarmdesk.core.times import iso
from swarmdesk.memory.lessons import Lesson

if TYPE_CHECKING:  # a run without the desk need not load the compiler
    from swarmdesk.memory.recall import Recall

LESSONS_SHOWN = 3
RULES_SHOWN = 1_500  # characters of a market's description
ACCEPT, REJECT = "accept", "reject"


@dataclass(frozen=True, slots=True)
class Background:
    """What a model may read beside the brief."""

    settings: DebateSettings
    track_records: TrackRecords
    recall: "Recall"
    dossiers: Mapping[str, Dossier]


@dataclass(frozen=True, slots=True)
class ModelSeat:
    role: str
    model: Model
    gateway: Gateway
    background: Background
    otherwise: Seat[Any]  # speaks where there is nothing to ask about

    def __call__(self, subject: Brief | Proposal, heard: Sequence[Turn]) -> Turn:
        brief = subject.brief if isinstance(subject, Proposal) else subject
        ids = list(strengths(brief))
        if isinstance(subject, Proposal):
            if not subject.worthwhile:
                return self.otherwise(subject, heard)
        elif not ids and not self.model.ask_without_evidence:
            return self.otherwise(subject, heard)
        task, data = task_of(self.role, len(heard)), self.data(subject, heard)
        choices = data.get("choices", [])

        def problem(reply: Shape) -> str:
            turn = _turn(reply)
            if choices and turn.choice not in choices:
                return f"choice must be {' or '.join(choices)}"
            return fault(turn, ids, None)

        schema = narrowed(task.shape, {"evidence": ids, "choices": choices})
        try:
            turn = _turn(
                self.gateway.ask(self.model, task.instructions, data, task.shape, problem, schema)
            )
        except NoAnswer as failure:
            return Turn(model=self.model.name or "", failure=str(failure))
        if ACCEPT in choices:
            turn = replace(turn, choice=heard[0].seat if turn.choice == ACCEPT else "")
        return replace(turn, model=self.model.name or "")

    def data(self, subject: Brief | Proposal, heard: Sequence[Turn]) -> dict[str, Any]:
        """Nothing here names the run, so that a replay asks exactly the same."""
        brief = subject.brief if isinstance(subject, Proposal) else subject
        data: dict[str, Any] = {
            "you": self.role,
            "question": brief.question,
            "rules": self.background.dossiers[brief.market_id].market.description[:RULES_SHOWN],
            "now": iso(brief.now),
            "days_left": None if brief.days_left is None else round(brief.days_left, 1),
            "price": round(brief.price, 6),
            "evidence": _evidence(brief),
            "your_lessons": self._lessons(subject),
            "heard": [_said(turn) for turn in heard],
        }
        if isinstance(subject, Proposal):
            data["bet"] = _bet(subject)
        if self.role == "judge":
            data["choices"] = [turn.seat for turn in heard] if heard[1:] else [ACCEPT, REJECT]
        if self.role == "reviewer":
            data["basis"] = self._basis(heard[-1])
        return {name: value for name, value in data.items() if value not in ("", [], None)}

    def _lessons(self, subject: Brief | Proposal) -> list[dict[str, str]]:
        if self.background.recall.settings.mode == "shuffled":
            return []  # their words would tell a control run the true outcomes
        brief = subject.brief if isinstance(subject, Proposal) else subject
        mine = (each for each in brief.recalled if each.role == self.role)
        recalls = [*sorted(mine, key=lambda each: -abs(each.shift)), brief.precedent]
        ids = dict.fromkeys(each for found in recalls if found for each in found.lesson_ids)
        words = self.background.recall.words_of(self.role, list(ids)[:LESSONS_SHOWN])
        return [{"situation": situation, "lesson": lesson} for situation, lesson in words]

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

    def reflect(lesson: Lesson) -> Lesson:
        data = {"role": lesson.role, "situation": lesson.situation, "facts": lesson.lesson}
        try:
            reply = gateway.ask(model, REFLECT.instructions, data, Reflection)
        except NoAnswer:
            return lesson
        return replace(lesson, lesson=f"{lesson.lesson} {model.name} reflects: {reply.text}")

    written = gateway.map(reflect, lessons)
    gateway.unanswered += sum(new is old for new, old in zip(written, lessons, strict=True))
    return written


def _turn(reply: Shape) -> Turn:
    said = reply.model_dump()
    said["cites"] = tuple(dict.fromkeys(said.get("cites", ())))
    for name, kind in (("rebuttals", Rebuttal), ("defences", Defence)):
        points = {
            (each["evidence_id"], each["ground"]): each["share"] for each in said.get(name, ())
        }
        said[name] = tuple(kind(*point, share) for point, share in points.items())
    return Turn(**said)


def _evidence(brief: Brief) -> list[Mapping[str, object]]:
    found: list[Mapping[str, object]] = [
        {
            "id": item.evidence_id,
            "origin": item.origin,
            "finding": item.sentence,
            "strength": round(item.shift, 3),
            **({} if item.known_at is None else {"as_of": iso(item.known_at)}),
            **({"repeats": item.repeats} if item.repeats else {}),
        }
        for item in brief.evidence
    ]
    if brief.precedent and (strength := brief.precedent.estimate.mean):
        finding = f"How {brief.precedent.pattern} ended, against their prices."
        found.append({"id": LESSONS, "finding": finding, "strength": round(strength, 3)})
    return found


def _said(turn: Turn) -> dict[str, object]:
    said = {
        "seat": turn.seat,
        "text": turn.text,
        "probability": None if turn.probability is None else round(turn.probability, 6),
        "fraction": turn.fraction,
        "cites": turn.cites,
        "rebuts": [f"{r.evidence_id}: {r.ground}, {r.discount:.0%}" for r in turn.rebuttals],
        "defends": [f"{d.evidence_id}: {d.ground}, {d.relief:.0%}" for d in turn.defences],
    }
    return {name: value for name, value in said.items() if value not in (None, (), [])}


def _bet(proposal: Proposal) -> dict[str, object]:
    bet = proposal.bet
    return {
        "buy": bet.token.upper(),
        "cost": round(bet.cost, 4),
        "worth": round(bet.chance, 4),
        "kelly_stake_as_share_of_equity": round(bet.kelly, 4),
        "proven_by_a_record": bet.proven,
        "usual_fraction": proposal.usual_fraction,
        "share_of_evidence_against": round(proposal.opposed, 2),
        "drawdown": round(proposal.drawdown, 3),
    }
