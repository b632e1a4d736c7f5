"""What posts did to the panel of agents whose reading was recorded."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from pydantic import BaseModel

from swarmdesk.agents.crowd.influence import PANEL, Reach
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.analysis.threads import FeedPost, view_post
from swarmdesk.feeds.platforms import argument_of
from swarmdesk.market.money import units
from swarmdesk.report.views.record import Record

NAMED = 6


class Flow(BaseModel, frozen=True):
    author: str | None  # none for all the other authors of this source
    source: str  # a type of agent, or `news`, `prices` or `outside`
    audience: str  # a type of agent
    share: float  # of all the change in belief that posts caused


class StoryRound(BaseModel, frozen=True):
    time: str
    readings: int  # by the panel
    likes: int  # this and the next count the whole crowd, before this round
    reposts: int


class Story(BaseModel, frozen=True):
    """A post from outside the crowd, and how it spread."""

    market_id: str
    post: FeedPost
    readings: int
    moved: float  # the mean change in a reader's probability of YES
    proved: bool | None  # whether it moved them toward the outcome, once there is one
    rounds: list[StoryRound]


class InfluenceView(BaseModel, frozen=True):
    panel: int  # agents
    flows: list[Flow]  # the largest first
    rumour: Story | None


def influence(record: Record) -> InfluenceView:
    panel = min(PANEL, record.run.settings["crowd"]["agents"])
    rumour = rumour_among(story for each in record.markets for story in stories(record, each))
    return InfluenceView(panel=panel, flows=_flows(record), rumour=rumour)


def stories(record: Record, market_id: str) -> list[Story]:
    """Those that moved the panel most come first."""
    by_post = defaultdict(list)
    for time, reach in record.reaches.get(market_id, ()):
        by_post[reach.author, reach.known_at, reach.argument].append((time, reach))
    found = (story for rounds in by_post.values() if (story := _story(record, rounds)))
    return sorted(found, key=lambda story: -abs(story.moved * story.readings))


def _story(record: Record, rounds: list[tuple[Time, Reach]]) -> Story | None:
    first = rounds[0][1]
    candidates = record.posts.get((first.author, first.known_at), ())
    posts = (
        post for post in candidates if argument_of(first.market_id, post.text) == first.argument
    )
    post, moved = next(posts, None), sum(reach.moved for _, reach in rounds)
    if post is None or not moved:  # a long-lived run drops its oldest posts
        return None
    end = record.resolutions.get(first.market_id)
    lean = units(end.payout) - 0.5 if end else 0
    readings = sum(reach.readers for _, reach in rounds)
    return Story(
        market_id=first.market_id,
        post=view_post(post),
        readings=readings,
        moved=moved / readings,
        proved=lean * moved > 0 if lean else None,
        rounds=[
            _round(time, [each for _, each in same])
            for time, same in groupby(rounds, itemgetter(0))
        ],
    )


def _round(time: Time, copies: list[Reach]) -> StoryRound:
    """The same words may be posted on two platforms at once."""
    return StoryRound(
        time=iso(time),
        readings=sum(each.readers for each in copies),
        likes=sum(each.likes for each in copies),
        reposts=sum(each.reposts for each in copies),
    )


def rumour_among(candidates: Iterable[Story]) -> Story | None:
    """No post is labelled a rumour. This is the strongest that was not news and proved wrong,
    or failing that the nearest thing to it."""
    return max(
        candidates,
        key=lambda story: (
            story.post.platform != "news",
            story.proved is False,
            abs(story.moved * story.readings),
        ),
        default=None,
    )


def _flows(record: Record) -> list[Flow]:
    sways = [sway for each in record.influence.values() for sway in each.sways]
    by_author: dict[str, float] = defaultdict(float)
    for sway in sways:
        if sway.author and sway.source != "prices":
            by_author[sway.author] += sway.moved
    named = dict(Counter(by_author).most_common(NAMED))
    totals: dict[tuple[str | None, str, str], float] = defaultdict(float)
    for sway in sways:
        author = sway.author if sway.author in named else None
        totals[author, sway.source, sway.audience] += sway.moved
    whole = sum(totals.values())
    return [
        Flow(author=author, source=source, audience=audience, share=moved / whole)
        for (author, source, audience), moved in Counter(totals).most_common()
        if moved
    ]
