"""Runs that stay in memory, with the desk or without it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.agents.crowd.activity import take_round
from swarmdesk.core.compiled import Array
from swarmdesk.engine.config.layers import combine, override_layer, scenario_layers
from swarmdesk.engine.state import Run, new_run
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.interventions import intervene
from swarmdesk.engine.worlds.simulated import SimulatedWorld, simulated_world
from swarmdesk.market.money import units
from swarmdesk.market.venue import trading

Overrides = Mapping[str, object]


@dataclass
class TrainingPlan:
    """One market, at the end of each tick in which it traded."""

    price: list[float] = field(default_factory=list)
    chance: list[float] = field(default_factory=list)  # the hidden truth
    has_news: list[bool] = field(default_factory=list)
    outcome: bool = False
    closed: bool = False


def start(scenario: str, seed: int, overrides: Overrides) -> Run:
    settings = combine([*scenario_layers(scenario), override_layer(overrides)])
    return new_run("validation", seed, settings, simulated_world(seed, settings))


def crowd_tick(run: Run) -> None:
    """The tick without the desk, whose trades would blur what the crowd does by itself."""
    crowd, venue, now = run.crowd, run.venue, run.world.clock[run.ticks]
    arrivals = run.world.arrivals(now)
    crowd.platforms.begin_tick(run.ticks, now)
    for market, opening in arrivals.listings:
        venue.list_market(market, opening)
        crowd.take_up(market, units(opening.price))
    venue.advance(now, [])
    for market_id in arrivals.closings:
        venue.close(market_id)
    for resolution in arrivals.resolutions:
        venue.settle(resolution)
        crowd.settle(resolution, announced=bool(run.social.price_feed.post_outcome(resolution)))
        run.social.matcher.close(resolution.market_id)
    traded = [venue.markets[market_id] for market_id in trading(venue)]
    posts = intervene(run.settings.interventions, crowd, traded, arrivals.posts)
    posts = [post for post in posts if crowd.platforms.carries(post.platform)]
    listed = [market for market, _ in arrivals.listings]
    crowd.hear(run.social.matcher.mentions(listed, posts, now), arrivals.tips)
    fills = take_round(crowd, venue, run.world.step).fills
    venue.react()
    run.social.price_feed.post_prices(
        [venue.quote(market_id) for market_id in trading(venue)], fills
    )
    run.ticks += 1


def ticks(run: Run, desk: bool = False) -> Iterator[int]:
    """Plays the run, and pauses after each tick."""
    for number in range(len(run.world.clock)):
        (tick if desk else crowd_tick)(run)
        yield number


def courses(run: Run, desk: bool = False) -> list[TrainingPlan]:
    world, found = run.world, defaultdict[str, TrainingPlan](TrainingPlan)
    assert isinstance(world, SimulatedWorld)
    for number in ticks(run, desk):
        for market_id in trading(run.venue):
            story, course = world.stories[market_id], found[market_id]
            age = number - story.listed
            course.price.append(price(run, market_id))
            course.chance.append(float(story.truth.chance[age]))
            course.has_news.append(bool(story.truth.has_news[age]))
            course.outcome, course.closed = story.truth.outcome, age + 1 == len(story.truth.chance)
    return list(found.values())


def beliefs(run: Run, market_id: str) -> tuple[Array, Array]:
    """The agents who follow a market, and each one's probability of YES."""
    minds = run.crowd.minds
    agents, slots = np.nonzero(minds["topic"] == run.crowd.platforms.topics[market_id])
    return agents, (1 + minds["position"][agents, slots].astype(np.float64)) / 2


def still_world(markets: int, length: int) -> dict[str, object]:
    """Markets that outlast the run, with no news and no rumours."""
    life = (length + 1) * (markets + 1)  # the opening markets' lives are staggered
    world = {"opening_markets": markets, "listing_every": length, "shortest": life, "longest": life}
    return {"run.ticks": length, "world": world | {"news_rate": 0, "rumour_rate": 0, "slant": 0}}


def price(run: Run, market_id: str) -> float:
    return units(run.venue.quote(market_id).price)
