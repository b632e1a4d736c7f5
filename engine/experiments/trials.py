"""One run of one arm.

The caller builds the run's first state, with its strategy and inherited lessons in it. A worker
only ticks that state in memory, so it reads no pack and writes to no journal.
"""

import logging
import pickle
import threading
import zlib
from collections import deque
from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel

from swarmdesk.agents.models import recording
from swarmdesk.agents.trading.loading import Strategy
from swarmdesk.core import host
from swarmdesk.core.embeddings import embed, model_name
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.diagnosis.grades import grade_all
from swarmdesk.engine.analysis.diagnosis.outcomes import Outcomes, hidden_chances
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.experiments.inputs import Inputs
from swarmdesk.engine.experiments.sources import own_code
from swarmdesk.engine.experiments.tallies import START, Notes, Tally, tallies
from swarmdesk.engine.runs.replaying import first_state
from swarmdesk.engine.state import Run
from swarmdesk.engine.store.versions import code_hash
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.recorded import RecordedWorld
from swarmdesk.engine.worlds.simulated import SimulatedWorld

# Ticks hold the interpreter, so a worker's threads gain nothing by overlapping but use of memory.
_one_at_a_time = threading.Lock()

log = logging.getLogger("swarmdesk")


class Trial(BaseModel, frozen=True):
    digest: str
    events: dict[str, Tally]
    failures: int = 0  # meetings that came to no decision
    early: dict[str, Tally] = {}  # on a pack: as things stood at the split
    late: dict[str, Tally] = {}  # and since


class Job(NamedTuple):
    """All that a worker needs."""

    code: str
    model: str
    state: bytes
    keep_replies: bool = False  # a language model's, once the trial is over
    own_code: str = ""
    split: Time | None = None
    world: RecordedWorld | None = None  # apart from the state, so that many jobs can share one


def warn_of_spending(planned: Sequence[tuple[Recipe, int]]) -> None:
    """Given each recipe with the number of its runs."""
    if caps := [(each.settings.spending, n) for each, n in planned if each.settings.llm.seated]:
        log.warning(
            f"Runs that ask a language model: {sum(n for _, n in caps):,}. Each has its own caps, "
            f"which add up to {sum(n * cap.calls for cap, n in caps):,} calls and "
            f"${sum(n * cap.dollars for cap, n in caps):,.2f}."
        )


def trial_name(recipe: Recipe) -> str:
    """Its model's replies are filed under it. A higher cap goes on with the same trial."""
    return fingerprint(recipe.model_dump_json(exclude={"settings": {"spending"}}))


def job_for(
    recipe: Recipe,
    keep_replies: bool = False,
    inputs: Inputs | None = None,
    split: Time | None = None,
) -> Job:
    inputs = inputs or Inputs()
    world, strategies = inputs.world(recipe), inputs.strategy(recipe)
    run = first_state(trial_name(recipe), recipe, world, forked=False, strategies=strategies)
    shared = world if isinstance(world, RecordedWorld) else None
    if shared:
        run.world = replace(shared, to_come=deque(), prices=None, trades=None)
    elif run.desk:  # here and once, so that local workers need not each load the model
        embed(world.texts())
    state = zlib.compress(pickle.dumps(run), level=1)
    return Job(code_hash(), model_name(), state, keep_replies, inputs.code(recipe), split, shared)


def play(job: Job) -> Trial:
    if job.code != code_hash():
        raise InputError("A worker has other code than this command: install the same swarmdesk.")
    if job.model != model_name():
        raise InputError(f"A worker embeds with {model_name()}, and this command {job.model}.")
    with _one_at_a_time:
        run: Run = pickle.loads(zlib.decompress(job.state))
        if own_code(run.settings, run.strategies) != job.own_code:
            raise InputError(
                "A worker has another version of your plug-ins, or of a file that your strategy "
                "imports. If you have just edited one, start the experiment again."
            )
        run.strategies = {name: _unused(each) for name, each in run.strategies.items()}
        if job.world:
            run.world = replace(job.world, to_come=copy(job.world.to_come))
        world = deepcopy(run.world) if isinstance(run.world, SimulatedWorld) else None
        if run.desk:
            embed(run.world.texts())
        notes, split = Notes(), None
        for now in run.world.clock:
            if job.split is not None and split is None and now > job.split:
                split = notes.moment(run)
            notes.add(tick(run))
        if run.settings.llm.seated and not job.keep_replies:
            recording.forget(run.run_id)
        if run.gateway.failure:
            recording.forget(run.run_id)  # or a mended server would never be asked
            raise InputError(run.gateway.failure)
        chances = hidden_chances(world)[0] if world else None
        known = Outcomes(notes.cases, notes.fills, notes.resolutions, notes.lessons, chances)
        end = notes.moment(run)
        return Trial(
            digest=run.digest,
            events=tallies(notes, START, end, grade_all(known)),
            failures=notes.failures,
            early={} if job.split is None else tallies(notes, START, split or end),
            late=tallies(notes, split, end) if split else {},
        )


def _unused(strategy: Strategy) -> Strategy:
    """A function as it was handed over, whatever an earlier run left in its closure or globals."""
    if not (strategy.pickled and callable(strategy.function)):  # which names any fault in loading
        return strategy
    with host.importing_from(strategy.folder):
        return replace(strategy, _function=pickle.loads(strategy.pickled))
