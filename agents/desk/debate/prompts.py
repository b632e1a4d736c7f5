"""What a model must reply to each task. What it is told first is a template."""

from typing import Annotated, Literal

from pydantic import Field

from swarmdesk.agents.models.replies import Shape, Share, Words
from swarmdesk.agents.models.roles import TASKS
from swarmdesk.agents.models.settings import LlmSettings, Model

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


SHAPES: dict[str, type[Shape]] = {
    "opening": Opening,
    "rebuttal": Answer,
    "forecast": Forecast,
    "review": Review,
    "comparison": Ruling,
    "ruling": Ruling,
    "stake": Stake,
    "reflection": Reflection,
}
_POINTS = (
    'a list of {"evidence_id", "ground", "share"}, where the ground is "repeat", "record" (a '
    'poor author), "old", "priced" or "other"'
)
FIELDS = {
    "text": "your reasoning, in one to three sentences",
    "cites": "a list of the ids of the evidence that you rely on, which may be empty",
    "probability": "your probability of YES, a number from 0 to 1",
    "confidence": "how sure you are of your forecast, a number from 0 to 1, such as 0.5",
    "rebuttals": f"{_POINTS}, and the share, from 0 to 1, is how much of that evidence falls",
    "defences": "a list of the same form; the share is how much of a rebuttal you answer",
    "choice": 'one of the strings in "choices"',
    "fraction": "the fraction of the Kelly stake to bet, a number from 0 to 1, such as 0.25",
}


def task_of(role: str, heard: int) -> str:
    if role in ("bull", "bear"):
        return "rebuttal" if heard else "opening"
    if role == "judge":
        return "ruling" if heard == 1 else "comparison"
    return next(task for task, roles in TASKS.items() if role in roles)


def instructions_for(llm: LlmSettings, model: Model, role: str, task: str) -> str:
    fields = "\n".join(f'- "{name}": {FIELDS[name]}' for name in SHAPES[task].model_fields)
    words = llm.instructions(model, role, task)
    return f"{words}\nReply with one JSON object, and no other, with these keys:\n{fields}"
