"""One run of one arm.

The caller builds the run's first state, with its world and inherited lessons in it. A worker only
ticks that state in memory, so it reads none of the caller's files and writes to no journal.
"""

import logging
import pickle
import threading
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel

from swarmdesk.agents.models import recording
from swarmdesk.agents.trading.trader import Decided
from swarmdesk.core.embeddings import embed, model_name
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.engine.analysis.diagnosis.cases import Case, case_of
from swarmdesk.engine.analysis.diagnosis.grades import grade_all
from swarmdesk.engine.analysis.diagnosis.outcomes import Outcomes, hidden_chances
from swarmdesk.engine.analysis.evaluation.trades import Trade
from swarmdesk.engine.analysis.model_use import announce, check_models
from swarmdesk.engine.analysis.scoring import scorable
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.record import TickRecord
from swarmdesk.engine.runs.capacity import check_capacity
from swarmdesk.engine.runs.replaying import first_state
from swarmdesk.engine.state import Run
from swarmdesk.engine.store.versions import code_hash
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.building import build_world
from swarmdesk.engine.worlds.interventions import check_interventions
from swarmdesk.engine.worlds.simulated import SimulatedWorld
from swarmdesk.engine.worlds.world import World
from swarmdesk.market.markets import Market, Resolution
from swarmdesk.market.money import ONE, units
from swarmdesk.market.orders import Fill

# Ticks hold the interpreter, so a worker's threads gain nothing by overlapping but use of memory.
_one_at_a_time = threading.Lock()

log = logging.getLogger("swarmdesk")


class Tally(NamedTuple):
    """One event's share of a run. Every metric is a sum of these, or a ratio of two sums."""

    scored: float = 0
    error: float = 0
    market_error: float = 0
    pnl: float = 0
    fees: float = 0
    trades: float = 0
    graded: float = 0
    completeness: float = 0
    markets: float = 0
    price: float = 0  # the last that was quoted


class Trial(BaseModel, frozen=True):
    digest: str
    events: dict[str, Tally]
    failures: int = 0  # meetings that came to no decision


class Job(NamedTuple):
    """All that a worker needs."""

    code: str
    model: str
    state: bytes
    keep_replies: bool = False  # a language model's, once the trial is over


def checked_world(recipe: Recipe) -> World:
    if recipe.settings.llm.replay:
        raise InputError("llm.replay repeats one run: use it with `simulate` or `backtest`.")
    check_models(recipe.settings)
    world = build_world(recipe)
    check_capacity(recipe.settings, len(world.clock))
    check_interventions(recipe.settings.interventions, world)
    announce(recipe.settings, world)
    return world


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


def job_for(recipe: Recipe, keep_replies: bool = False) -> Job:
    world = build_world(recipe)
    run = first_state(trial_name(recipe), recipe, world, forked=False)
    if run.desk:  # here and once, so that local workers need not each load the model
        embed(world.texts())
    state = zlib.compress(pickle.dumps(run), level=1)
    return Job(code_hash(), model_name(), state, keep_replies)


def play(job: Job) -> Trial:
    if job.code != code_hash():
        raise InputError("A worker has other code than this command: install the same swarmdesk.")
    if job.model != model_name():
        raise InputError(f"A worker embeds with {model_name()}, and this command {job.model}.")
    with _one_at_a_time:
        run: Run = pickle.loads(zlib.decompress(job.state))
        world = deepcopy(run.world) if isinstance(run.world, SimulatedWorld) else None
        embed(run.world.texts() if run.desk else [])
        notes = _Notes()
        while run.ticks < len(run.world.clock):
            notes.add(tick(run))
        if run.settings.llm.seated and not job.keep_replies:
            recording.forget(run.run_id)
        chances = hidden_chances(world)[0] if world else None
        known = Outcomes(notes.cases, notes.fills, notes.resolutions, notes.lessons, chances)
        return Trial(digest=run.digest, events=_tallies(run, notes, known), failures=notes.failures)


@dataclass
class _Notes:
    markets: dict[str, Market] = field(default_factory=dict)
    resolutions: dict[str, Resolution] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)
    forecasts: list[Decided] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)
    lessons: dict[str, str] = field(default_factory=dict)
    failures: int = 0

    def add(self, record: TickRecord) -> None:
        self.markets |= {market.market_id: market for market in record.listed}
        self.forecasts += [each for each in record.calls if each.forecast and not each.warm_up]
        self.resolutions |= {end.market_id: end for end in record.resolutions}
        self.cases += [case_of(decision) for decision in record.decisions if not decision.warm_up]
        self.fills += record.fills
        self.failures += len(record.failures)
        self.lessons |= {lesson.lesson_id: lesson.market_id for lesson in record.lessons}


def _tallies(run: Run, notes: _Notes, known: Outcomes) -> dict[str, Tally]:
    sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def add(market_id: str, **amounts: float) -> None:
        for name, amount in amounts.items():
            sums[notes.markets[market_id].event][name] += amount

    markets, ends = list(notes.markets.values()), list(notes.resolutions.values())
    results = scorable(markets, ends, run.world.kind != "simulated", run.world.clock[-1])
    scored = [case for case in notes.forecasts if case.market_id in results]
    counts = Counter(case.market_id for case in scored)
    for market_id in counts:
        add(market_id, scored=1)
    for case in scored:
        outcome, count = results[case.market_id].outcome, counts[case.market_id]
        ours, theirs = ((stated - outcome) ** 2 for stated in (case.probability, case.price))
        add(case.market_id, error=ours / count, market_error=theirs / count)
    tape = run.trader.tape
    prices = {market_id: tape.price.item(slot) for market_id, slot in tape.slots.items()}
    for market_id, price in prices.items():
        add(market_id, markets=1, price=units(price))
    last = prices | {end.market_id: end.payout for end in ends}
    for fill in notes.fills:
        profit = Trade(fill, 0).profit_at(last[fill.market_id]) / ONE
        add(fill.market_id, pnl=profit, fees=units(fill.fee), trades=1)
    for grade in grade_all(known):
        add(grade.market_id, graded=1, completeness=grade.completeness)
    return {event: Tally(**sums[event]) for event in sorted(sums)}
