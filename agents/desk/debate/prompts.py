"""What a model in each role is told, and what it must reply."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from swarmdesk.agents.models.replies import Shape, Share, Words

SHORT_LIST = Field(json_schema_extra={"maxItems": 8})
Id = Annotated[str, Field(json_schema_extra={"x-ids": "evidence"})]
Ids = Annotated[list[Id], SHORT_LIST]
Ground = Literal["repeat", "record", "old", "priced", "other"]


class Point(Shape):
    evidence_id: Id
    ground: Ground
    share: Share


Points = Annotated[list[Point], Field(json_schema_extra={"maxItems": 3})]


class Forecast(Shape):
    text: Words
    cites: Ids
    probability: Share
    confidence: Share


class Opening(Shape):
    text: Words
    cites: Ids
    probability: Share


class Answer(Shape):
    text: Words
    rebuttals: Points
    defences: Points


class Review(Shape):
    text: Words
    rebuttals: Points


class Ruling(Shape):
    text: Words
    cites: Ids
    choice: Annotated[str, Field(json_schema_extra={"x-ids": "choices"})]


class Stake(Shape):
    text: Words
    # llama.cpp holds a number to a list of values, but not to a range.
    fraction: Annotated[Share, Field(json_schema_extra={"enum": [step / 20 for step in range(21)]})]


class Reflection(Shape):
    text: Words


@dataclass(frozen=True, slots=True)
class Task:
    words: str
    shape: type[Shape]

    @property
    def instructions(self) -> str:
        fields = "\n".join(f'- "{name}": {FIELDS[name]}' for name in self.shape.model_fields)
        return f"{DESK} {self.words}\nReply with one JSON object, with these keys:\n{fields}"


DESK = (
    "You sit at a desk that trades a prediction market. The price is the market's probability of "
    "YES, and is hard to beat: depart from it only as far as the evidence warrants. Evidence is "
    "given with its strength in log-odds, positive toward YES."
)
_POINTS = (
    'a list of {"evidence_id", "ground", "share"}, where the ground is "repeat", "record" (a '
    'poor author), "old", "priced" or "other"'
)
FIELDS = {
    "text": "your reasoning, in one to three sentences",
    "cites": "a list of the ids of the evidence that you rely on, which may be empty",
    "probability": "your probability of YES, a number from 0 to 1, such as 0.35",
    "confidence": "how sure you are of your forecast, a number from 0 to 1, such as 0.5",
    "rebuttals": f"{_POINTS}, and the share, from 0 to 1, is how much of that evidence falls",
    "defences": "a list of the same form; the share is how much of a rebuttal you answer",
    "choice": 'one of the strings in "choices"',
    "fraction": "the fraction of the Kelly stake to bet, a number from 0 to 1, such as 0.25",
}
_REVISE = "If you have heard other forecasts or a review, revise your own where they are right."
_FORECASTS = {
    "generalist": f"You weigh all of the evidence evenly. {_REVISE}",
    "chartist": f"You know most about price action, deadlines and related markets. {_REVISE}",
    "reporter": f"You know most about news, reports and signals. {_REVISE}",
    "pollster": f"You know most about posts and the mood of each platform. {_REVISE}",
    "historian": f"You know most about past lessons and authors' records. {_REVISE}",
    "manager": "You are the research manager. Forecast from what survived the debate.",
    "editor": "The drafts were written apart. Write one new forecast from the best of each.",
    "proposer": "Propose a thesis that rests on other evidence than those that you have heard.",
    "specialist": "A judge has rejected the pooled forecast. Look into the fault, and forecast.",
}
_STAKES = {
    "aggressive": "You are the aggressive risk seat. Argue for as large a stake as is sound.",
    "conservative": "You are the conservative risk seat. Argue for a small stake, and say why.",
    "neutral": "You are the neutral risk seat. Weigh the edge against the risk.",
    "portfolio": "You are the portfolio manager. Set the stake, having heard the risk seats.",
}
REFLECT = Task(
    "A market has ended. In the given role, write the lesson that would help in a similar "
    "situation: what was over- or under-weighted, and what to do next time. Use only the facts "
    "given.",
    Reflection,
)


def task_of(role: str, heard: int) -> Task:
    if role in ("bull", "bear"):
        side = f"You are the {role}, and argue for {'YES' if role == 'bull' else 'NO'}."
        if not heard:
            return Task(f"{side} Open with the evidence for your side.", Opening)
        return Task(f"{side} Rebut the other side's evidence, and defend your own.", Answer)
    if role == "reviewer":
        words = "Review the last draft by the given basis. If it passes, make no rebuttal."
        return Task(words, Review)
    if role == "judge":
        words = "You are the judge. Choose the seat whose thesis is the better supported."
        if heard == 1:
            words = "You are the judge. Accept or reject the forecast, and cite what it misweighs."
        return Task(words, Ruling)
    return Task(_STAKES[role], Stake) if role in _STAKES else Task(_FORECASTS[role], Forecast)
