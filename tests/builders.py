"""Small worlds, and runs that stay in memory."""

import csv

from swarmdesk.core.times import DAY
from swarmdesk.engine.config.layers import combine, override_layer, scenario_layers
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.schedules import slots
from swarmdesk.engine.schedules.registry import find_schedule
from swarmdesk.engine.schedules.timing import slots_from
from swarmdesk.engine.schedules.work import work_slot
from swarmdesk.engine.state import new_run
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.recorded import replay
from swarmdesk.engine.worlds.simulated import simulated_world
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import micros

T0 = 1_750_032_000  # 2025-06-16, before any fees
SMALL = {"crowd.agents": 200, "run.ticks": 40}


def simulation(overrides=None, seed=0, scenario="default"):
    settings = combine([*scenario_layers(scenario), override_layer(SMALL | (overrides or {}))])
    return new_run("test", seed, settings, simulated_world(seed, settings))


def replaying(pack, overrides=None, seed=0):
    settings = combine([override_layer({"crowd.agents": 50} | (overrides or {}))])
    return new_run("test", seed, settings, replay(pack, settings.run.tick_seconds, None, None))


def play(run):
    return [tick(run) for _ in range(len(run.world.clock) - run.ticks)]


def decisions(records):
    return [decision for record in records for decision in record.decisions]


def forecasts(records):
    return [decision.verdict.probability for decision in decisions(records)]


def beliefs(records):
    return [belief.mean for record in records for belief in record.beliefs]


def one_market(prices, question="Will the bridge open in June?", **rest):
    quotes = (Quote("m", T0 + day * DAY, micros(price)) for day, price in enumerate(prices))
    return Pack((Market("m", question),), tuple(quotes), **rest)


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def work_next_slot(name):
    """As the service would when its time comes, but now and in this process."""
    schedule = find_schedule(name)
    slot = slots.claim_slot(schedule, next(slots_from(schedule, schedule.due_from)))
    work_slot(find_schedule(name), slot)
    slots.end_slot(slot, "")
