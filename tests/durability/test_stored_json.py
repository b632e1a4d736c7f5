import dataclasses
import json
import zlib

from pydantic import BaseModel

from swarmdesk import engine
from swarmdesk.agents.crowd.saved import SavedCrowd
from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.core import stored
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.experiments.plan import Plan
from swarmdesk.engine.experiments.trials import Trial
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.writer import Trading
from swarmdesk.engine.tuning.plan import TrainingPlan
from swarmdesk.engine.tuning.training import Arrival
from swarmdesk.memory.lessons import Lesson

STORED = (
    *(Recipe, engine.Summary, Decision, Failure, Lesson, SavedCrowd, Trading),
    *(Plan, engine.Experiment, Trial, TrainingPlan, Arrival),
)


def optional_fields(kind):
    if issubclass(kind, BaseModel):
        return {name for name, info in kind.model_fields.items() if not info.is_required()}
    return {
        field.name
        for field in dataclasses.fields(kind)
        if (field.default, field.default_factory) != (dataclasses.MISSING,) * 2
    }


def test_every_optional_field_that_is_stored_says_what_its_absence_means():
    listed = json.loads(stored.DEFAULTS.read_text("utf-8"))
    unlisted = {
        f"{kind.__name__}.{name}"
        for root in STORED
        for kind in stored.classes_in(root)
        for name in optional_fields(kind) - listed.get(kind.__name__, {}).keys()
    }
    assert not unlisted, f"add the value that keeps older runs as they were to {stored.DEFAULTS}"


def test_a_changed_default_does_not_reach_what_was_stored():
    @dataclasses.dataclass
    class Turn:
        seat: str = "today's default"
        sealed: bool = True

    class Debate(BaseModel):
        turns: dict[str, tuple[Turn, ...] | None]

    revived = stored.revive(Debate, {"turns": {"a": [{"seat": "bull"}, {}], "b": None}})
    assert revived.turns == {"a": (Turn("bull", False), Turn("", False)), "b": None}


def test_a_transcript_does_not_lean_on_the_defaults_of_its_day():
    run = reader.find_run(engine.simulate(agents=20, ticks=2).run_id)
    written = json.loads(zlib.decompress(reader.rows(tables.TranscriptRow, run)[0].deflated_json))
    assert written["debate"][0]["failure"] == ""
