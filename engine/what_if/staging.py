"""Readies a run for a what-if, once its market is listed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from swarmdesk.core.times import Time
from swarmdesk.engine.run import Run
from swarmdesk.engine.what_if.casting import cast
from swarmdesk.engine.what_if.world import MARKET_ID, belief_of
from swarmdesk.feeds.matching import Matcher
from swarmdesk.feeds.posts import Mention, Post
from swarmdesk.feeds.ties import Tie
from swarmdesk.market.markets import Market


@dataclass
class ScriptedMatcher(Matcher):
    """A claim's stance is the scenario's, which the user may have corrected, and is not reread."""

    odds: dict[tuple[str, str], float | None] = field(default_factory=dict)  # by author and text

    def mentions(self, listed: Sequence[Market], posts: Sequence[Post], now: Time) -> list[Mention]:
        return [self._as_scripted(each) for each in super().mentions(listed, posts, now)]

    def _as_scripted(self, mention: Mention) -> Mention:
        if (key := (mention.post.author, mention.post.text)) not in self.odds:
            return mention
        odds = self.odds[key]
        return replace(mention, stance=0.0 if odds is None else 2 * odds - 1, odds=odds)


def stage_what_if(run: Run) -> None:
    """It leaves any other world as it is."""
    world = run.settings.world
    if world.question is None or run.world.kind != "simulated":
        return
    odds = {
        (claim.account, claim.text): (
            belief_of(claim.stance, claim.account, run.seed, world) if claim.stance else None
        )
        for claim in world.claims
    }
    run.matcher = ScriptedMatcher(run.matcher.min_similarity, odds=odds)
    run.crowd.platforms.aliases = cast(run.crowd, world)
    ties = tuple(Tie(**relation.model_dump()) for relation in world.relations)
    run.desk.dossiers[MARKET_ID].ties = ties
