"""Carries out a run's interventions."""

import copy
import logging
from collections.abc import Sequence

from swarmdesk.agents.crowd import campaigns
from swarmdesk.agents.crowd.crowd import Crowd
from swarmdesk.core.errors import InputError
from swarmdesk.core.odds import percent
from swarmdesk.engine.interventions.settings import Campaign, Intervention, Silence, Story
from swarmdesk.engine.worlds.world import World
from swarmdesk.feeds.posts import Platform, Post
from swarmdesk.market.markets import Market

STOCK: dict[str, tuple[str, Platform, str]] = {
    "news": ("newswire", "news", "There is a major development."),
    "rumour": ("anonymous_tip", "twitter", "Word is going round."),
}
USUAL_CLAIM = 0.9

log = logging.getLogger("swarmdesk")


def intervene(
    plans: Sequence[Intervention], crowd: Crowd, markets: Sequence[Market], posts: list[Post]
) -> list[Post]:
    """Returns the tick's posts, with those that are planted and without those that are silenced."""
    platforms, posts = crowd.platforms, list(posts)
    tick, silenced = platforms.tick, set()
    for number, plan in enumerate(plans):
        if isinstance(plan, Silence):
            if 0 <= tick - plan.tick < (plan.ticks or tick + 1):
                silenced.add(campaigns.account_name(crowd, plan.account))
        elif plan.tick == tick and (market := _target(plan, markets)):
            if isinstance(plan, Story):
                posts.append(_post(plan, market, crowd))
            else:
                campaigns.enlist(crowd, number, market.market_id, plan.share, plan.probability)
        elif isinstance(plan, Campaign) and plan.tick + plan.ticks == tick:
            campaigns.discharge(crowd, number)
    platforms.silenced = {
        account
        for name in sorted(silenced)
        for account in (platforms.named(name), platforms.outsider(name))
    }
    return [post for post in posts if post.author not in silenced]


def check_interventions(plans: Sequence[Intervention], world: World) -> None:
    """Each must find its market open. A copy of the world is played ahead to see."""
    aimed = [plan for plan in plans if not isinstance(plan, Silence)]
    if not aimed:
        return
    world = copy.deepcopy(world)
    markets: dict[str, Market] = {}
    for tick, now in enumerate(world.clock[: max(plan.tick for plan in aimed) + 1]):
        arrivals = world.arrivals(now)
        markets |= {market.market_id: market for market, _ in arrivals.listings}
        for market_id in (*arrivals.closings, *(end.market_id for end in arrivals.resolutions)):
            markets.pop(market_id, None)
        for plan in aimed:
            if plan.tick == tick and plan.market and plan.market not in markets:
                raise InputError(
                    f"The {plan.kind} intervention at tick {tick} names {plan.market!r}, which is "
                    f"not open then. These are: {', '.join(list(markets)[:20]) or 'none'}."
                )


def _target(plan: Story | Campaign, markets: Sequence[Market]) -> Market | None:
    fitting = (market for market in markets if plan.market in (None, market.market_id))
    return max(fitting, key=lambda market: (market.closes_at or 0, market.market_id), default=None)


def _post(story: Story, market: Market, crowd: Crowd) -> Post:
    author, platform, words = STOCK[story.kind]
    platform = story.platform or (platform if crowd.platforms.carries(platform) else "reddit")
    if not crowd.platforms.carries(platform):
        log.warning(
            "Nobody reads the %s at tick %d: feeds.platforms has no %s.",
            story.kind, story.tick, platform,
        )  # fmt: skip
    text = story.text or f"“{market.question}” {words}"
    if story.probability is not None or not story.text:
        claim = USUAL_CLAIM if story.probability is None else story.probability
        text += f" I put the chance at {percent(claim)}."
    return Post(
        crowd.platforms.now,
        platform,
        campaigns.account_name(crowd, story.account or author),
        text,
        community=story.community,
        likes=story.votes,
        market_id=market.market_id,
        origin="synthetic",
    )
