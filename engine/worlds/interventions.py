"""Carries out a run's interventions."""

import copy
import logging
from collections.abc import Iterable, Iterator, Sequence

from swarmdesk.agents.crowd import campaigns
from swarmdesk.agents.crowd.crowd import Crowd
from swarmdesk.agents.crowd.settings import TYPE_NAMES
from swarmdesk.core.errors import InputError
from swarmdesk.core.odds import percent
from swarmdesk.engine.config.interventions import Campaign, Intervention, Silence, Story
from swarmdesk.engine.worlds.world import World
from swarmdesk.feeds.posts import PRICE_AUTHOR, Platform, Post
from swarmdesk.feeds.stance import read_stances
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
            if plan.tick == tick:
                _warn_of_a_stranger(plan, plans, crowd, posts)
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
    ticks = len(world.clock)
    if late := [f"{plan.kind} at tick {plan.tick}" for plan in plans if plan.tick >= ticks]:
        log.warning("The last tick is %d, so these never happen: %s.", ticks - 1, ", ".join(late))
    aimed = [plan for plan in plans if not isinstance(plan, Silence) and plan.tick < ticks]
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
            if plan.tick != tick or _target(plan, markets.values()):
                continue
            if not markets:
                raise InputError(
                    f"The {plan.kind} intervention at tick {tick} finds no market open."
                )
            raise InputError(
                f"The {plan.kind} intervention at tick {tick} names {plan.market!r}, which is "
                f"not open then. These are: {', '.join(list(markets)[:20])}."
            )


def _target(plan: Story | Campaign, markets: Iterable[Market]) -> Market | None:
    fitting = (market for market in markets if plan.market in (None, market.market_id))
    return max(fitting, key=lambda market: (market.closes_at or 0, market.market_id), default=None)


def _post(story: Story, market: Market, crowd: Crowd) -> Post:
    author, platform, words = STOCK[story.kind]
    text = story.text or f"“{market.question}” {words}"
    if story.probability is not None or not story.text:
        claim = USUAL_CLAIM if story.probability is None else story.probability
        text += f" I put the chance at {percent(claim)}."
    post = Post(
        crowd.platforms.now,
        story.platform or (platform if crowd.platforms.carries(platform) else "reddit"),
        campaigns.account_name(crowd, story.account or author),
        text,
        community=story.community,
        likes=story.votes,
        market_id=market.market_id,
        origin="synthetic",
    )
    for flaw in _flaws(post, market, crowd):
        log.warning("The %s at tick %d %s.", story.kind, story.tick, flaw)
    return post


def _flaws(post: Post, market: Market, crowd: Crowd) -> Iterator[str]:
    """Why a planted post will not do what its scenario meant."""
    communities = crowd.platforms.settings.communities
    if not crowd.platforms.carries(post.platform):
        yield f"reaches nobody: feeds.platforms has no {post.platform}"
    if post.community not in ("", *communities):
        yield f"goes to any community: feeds.communities has no {post.community!r}"
    if post.author in TYPE_NAMES:
        yield f"comes from a stranger: no agent is of the type {post.author}"
    (reading,) = read_stances([(post.text, market.question)])
    if reading.odds is None and not reading.stance:
        yield f"moves nobody: its text takes no side on “{market.question}”. Give it a probability"


def _warn_of_a_stranger(
    silence: Silence, plans: Sequence[Intervention], crowd: Crowd, posts: Sequence[Post]
) -> None:
    """A misspelt name would silence nobody, and the run would seem to show that it is no use."""
    platforms, name = crowd.platforms, campaigns.account_name(crowd, silence.account)
    planted = (plan.account or STOCK[plan.kind][0] for plan in plans if isinstance(plan, Story))
    known = {*platforms.outsiders, *planted, *(post.author for post in posts), PRICE_AUTHOR}
    if name not in known and platforms.named(name) >= len(crowd.minds):
        log.warning(
            "The silence at tick %d names %r, who is no agent and has posted nothing so far.",
            silence.tick,
            name,
        )


def resume_campaigns(
    plans: Sequence[Intervention], crowd: Crowd, markets: Sequence[Market]
) -> None:
    """Bring the bots of a restored crowd up to its tick."""
    for number, plan in enumerate(plans):
        if not isinstance(plan, Campaign):
            continue
        if not 0 <= crowd.platforms.tick - plan.tick < plan.ticks:
            campaigns.discharge(crowd, number)
        elif number not in crowd.enlisted and (market := _target(plan, markets)):
            campaigns.enlist(crowd, number, market.market_id, plan.share, plan.probability)
