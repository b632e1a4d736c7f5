"""Changes the settings of a run that is under way."""

from dataclasses import replace
from io import BytesIO

from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.state import Run, params_of, priors_of
from swarmdesk.engine.store import checkpoints
from swarmdesk.market.pool_venue import PoolVenue


def reconfigured(run: Run, settings: Settings) -> Run:
    state = BytesIO()
    checkpoints.freeze(run, state)
    state.seek(0)
    run = checkpoints.thaw(state, run.world, settings)

    # What follows was worked out from the settings once, at the start.
    run.params = params_of(run.strategy, settings)
    if isinstance(run.venue, PoolVenue):
        run.venue.fee_rate = settings.venue.fee_rate
    if run.social:
        run.social.reconfigure()
    if run.desk:
        run.desk.recall.reconsider(priors_of(settings, run.world))
    if run.desk and settings.memory.mode == "shuffled":
        run.desk.journal_ref = replace(run.desk.journal_ref, control=True)
    return run
