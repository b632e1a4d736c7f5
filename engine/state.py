"""The whole state of a run. It holds no file or connection, so pickling it is a checkpoint."""

from dataclasses import dataclass

from swarmdesk.agents.crowd.crowd import Crowd, gather_crowd
from swarmdesk.agents.crowd.voices import Voices
from swarmdesk.agents.desk.desk import Desk
from swarmdesk.agents.desk.learning.reflection import JournalRef
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.trading.account import DESK, Account
from swarmdesk.core.times import Time
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.worlds.stakeholders import cast
from swarmdesk.engine.worlds.what_if import MARKET_ID, ScriptedMatcher, belief_of
from swarmdesk.engine.worlds.world import World
from swarmdesk.feeds.matching import Matcher
from swarmdesk.feeds.price_feed import PriceFeed
from swarmdesk.feeds.ties import Tie
from swarmdesk.market.book_venue import BookVenue
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.money import micros
from swarmdesk.market.pool_venue import PoolVenue
from swarmdesk.market.replay_venue import ReplayVenue
from swarmdesk.market.venue import Venue
from swarmdesk.memory.recall import Recall


@dataclass
class Run:
    run_id: str
    seed: int
    settings: Settings
    score_from: Time | None
    world: World
    venue: Venue
    matcher: Matcher
    price_feed: PriceFeed
    crowd: Crowd
    desk: Desk
    voices: Voices
    ticks: int = 0  # those done
    digest: str = ""


def new_run(
    run_id: str, seed: int, settings: Settings, world: World, score_from: Time | None = None
) -> Run:
    ledger, simulated = Ledger(), world.kind == "simulated"
    venue: Venue = ReplayVenue(ledger, settings.venue)
    if simulated:
        subsidy = micros(settings.venue.liquidity) * settings.crowd.agents
        venue = (
            BookVenue(ledger, settings.venue, subsidy)
            if settings.venue.kind == "book"
            else PoolVenue(ledger, subsidy, settings.venue.fee_rate)
        )
    crowd = gather_crowd(seed, settings.crowd, settings.feeds, ledger, trades=simulated)

    bankroll = micros(settings.desk.bankroll)
    ledger.issue(DESK, bankroll)
    memory = settings.memory
    # A control run reads a named journal, but its own lessons stay out of it.
    control = memory.mode == "shuffled"
    journal = run_id if control or memory.journal is None else memory.journal
    desk = Desk(
        settings.desk,
        settings.debate,
        Account(equity=bankroll, peak=bankroll),
        Recall(seed, memory, world.world_id),
        JournalRef(journal, run_id, world.kind, world.world_id, control),
        Gateway(run_id, settings.llm, settings.spending, to_go_on="resume"),
    )
    matcher, price_feed = Matcher(settings.feeds.min_similarity), PriceFeed(crowd.platforms)
    return Run(
        run_id,
        seed,
        settings,
        score_from,
        world,
        venue,
        matcher,
        price_feed,
        crowd,
        desk,
        Voices(settings.voices),
    )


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
    if not run.crowd.platforms.aliases:  # a restored crowd has its stakeholders
        run.crowd.platforms.aliases = cast(run.crowd, world)
    ties = tuple(Tie(**relation.model_dump()) for relation in world.relations)
    run.desk.dossiers[MARKET_ID].ties = ties
