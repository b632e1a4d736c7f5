"""Changes the settings of a run that is under way."""

from dataclasses import replace
from io import BytesIO

from swarmdesk.agents.crowd.crowd import gather_crowd
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.state import Run
from swarmdesk.engine.store import checkpoints
from swarmdesk.engine.worlds.stakeholders import read_everywhere
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.pool_venue import PoolVenue


def reconfigured(run: Run, settings: Settings) -> Run:
    state = BytesIO()
    checkpoints.freeze(run, state)
    state.seek(0)
    run = checkpoints.thaw(state, run.world, settings)
    # What follows was worked out from the settings once, at the start.
    fresh = gather_crowd(run.seed, settings.crowd, settings.feeds, Ledger(), run.crowd.trades)
    run.crowd.types, run.crowd.rules = fresh.types, fresh.rules
    run.crowd.platforms.accounts["reads"] = fresh.platforms.accounts["reads"]
    for stakeholder in run.crowd.platforms.aliases.values():
        read_everywhere(run.crowd, stakeholder)
    run.matcher.min_similarity = settings.feeds.min_similarity
    if isinstance(run.venue, PoolVenue):
        run.venue.fee_rate = settings.venue.fee_rate
    if settings.memory.mode == "shuffled":
        run.desk.journal_ref = replace(run.desk.journal_ref, control=True)
    return run
