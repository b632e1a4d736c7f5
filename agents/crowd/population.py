"""Who is in the crowd, and who is awake."""

from functools import lru_cache

import numpy as np

from swarmdesk.agents.crowd.layout import AHEAD, MIND
from swarmdesk.agents.crowd.settings import CrowdSettings
from swarmdesk.agents.crowd.slots import fill_slot
from swarmdesk.core.compiled import Array, as_records, draw, kernel
from swarmdesk.core.streams import stream
from swarmdesk.core.times import DAY, HOUR, Time
from swarmdesk.core.vectors import fetch, find
from swarmdesk.feeds.layout import BROWSE, NOBODY, PLATFORMS, SEARCH, TRENDS
from swarmdesk.market.money import micros

PEAK_HOUR, PEAK_SPREAD = 20, 3  # UTC: evening in Europe, and afternoon in America


def type_table(settings: CrowdSettings) -> Array:
    return as_records([kind.model_dump() for _, kind in settings.types])


def new_minds(seed: int, settings: CrowdSettings) -> Array:
    shares = np.cumsum(type_table(settings)["share"])
    luck = stream(seed, "crowd.types").random(settings.agents)
    minds = np.zeros(settings.agents, MIND)
    minds["type"] = np.searchsorted(shares, luck * shares[-1], side="right")
    peaks = stream(seed, "crowd.peaks").normal(PEAK_HOUR, PEAK_SPREAD, settings.agents)
    minds["peak_hour"] = peaks.round() % 24
    minds["topic"] = minds["author"] = minds["ballot"] = minds["mission"] = NOBODY
    minds["trust"] = settings.belief.stranger_trust
    minds["cash"] = micros(settings.bankroll)
    return minds


def reading_habits(seed: int, settings: CrowdSettings, types: Array) -> Array:
    """By agent and platform, whether it reads there. `types` holds each agent's."""
    reads = np.array([[name in kind.reads for name in PLATFORMS] for _, kind in settings.types])
    habits: Array = reads[types]
    luck = stream(seed, "crowd.habits").random((len(types), 1 + len(PLATFORMS)), np.float32)
    favourite = (luck[:, 1:] * habits).argmax(axis=1)
    loyal = luck[:, 0] < settings.one_platform
    habits[loyal] &= np.arange(len(PLATFORMS)) == favourite[loyal, None]
    return habits


def chances(settings: CrowdSettings, types: Array, now: Time, step: int) -> Array:
    """Of taking this round, by type and peak hour. Neither changes the day's total."""
    eagerness, shares = types["eagerness"], types["share"]
    eagerness = eagerness - (eagerness * shares).sum() / shares.sum()
    by_type = _swung(np.array(settings.activity), eagerness)[:, None]
    return _swung(by_type, settings.rhythm * _wave(now % DAY, step))


@lru_cache(maxsize=256)
def _wave(time_of_day: int, step: int) -> Array:
    """By peak hour, the mean of the daily rhythm over the tick."""
    middle = time_of_day - step / 2 - np.arange(24) * HOUR
    wave: Array = np.cos(2 * np.pi * middle / DAY) * np.sinc(step / DAY)
    return wave.round(6)


def _swung(chance: Array, swing: Array) -> Array:
    swung: Array = chance + np.minimum(chance, 1 - chance) * swing
    return swung


@kernel
def wake(
    start: int,
    stop: int,
    minds: Array,
    chances: Array,
    trending: Array,
    topics: Array,
    types: Array,
    rules: Array,
    key: int,
) -> tuple[Array, Array]:
    """Who takes the round, and on what errand. One with room takes up a trend that it sees."""
    agents, errands = np.empty(stop - start, np.int64), np.empty(stop - start, np.int8)
    rule, count, types_of = rules[0], 0, minds["type"]
    for agent in range(start, stop):
        mind = minds[agent]
        fetch(types_of, agent + 2 * AHEAD, 1)
        if draw(key, agent, 0) >= chances[mind.type, mind.peak_hour]:
            continue
        luck = draw(key, agent, 1)
        errand = (
            SEARCH if luck < rule.searches else TRENDS if 1 - luck < rule.trend_views else BROWSE
        )
        if errand == TRENDS and len(trending):
            topic, free = trending[0], find(mind.topic, NOBODY)
            if free != NOBODY and find(mind.topic, topic) == NOBODY:
                fill_slot(mind, free, topic, 2 * topics[topic].price - 1, types)
        agents[count], errands[count] = agent, errand
        count += 1
    return agents[:count], errands[:count]
