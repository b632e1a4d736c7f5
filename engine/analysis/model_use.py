"""A run's language models: checked before it, and accounted for after it."""

import calendar
from dataclasses import asdict
from datetime import date

from pydantic import BaseModel

from swarmdesk.agents.desk.meetings import seating
from swarmdesk.agents.models import recording
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Score, score
from swarmdesk.engine.config.settings import Settings


class ModelUse(BaseModel, frozen=True):
    models: list[str]
    calls: int  # made by this run: a reply that was reused costs nothing
    tokens: int
    dollars: float
    cutoff: date | None  # the latest of any model; None if one of them states none
    before_cutoff: Score | None  # markets whose outcomes a model may have known
    after_cutoff: Score | None


def check_models(settings: Settings) -> None:
    """All that would stop the desk or the voices later."""
    seating.check_desk(settings.desk, settings.debate, settings.llm)
    if settings.llm.replay and not settings.llm.seated:
        raise InputError(
            "llm.replay needs the run's own model settings. To replay a run, use "
            "`swarmdesk runs fork RUN --at 0 --set llm.replay=RUN`."
        )
    voices, agents = settings.voices.agents, settings.crowd.agents
    if bool(voices) != ("voices" in settings.llm.cast()):
        raise InputError("voices.agents and a model with the role `voices` go together.")
    if voices and max(voices) >= agents:
        raise InputError(f"voices.agents: the agents are 0 to {agents - 1}, not {max(voices)}.")
    Gateway("", settings.llm, settings.spending).check(settings.llm.seated)


def model_use(history: History) -> ModelUse | None:
    run = history.run
    spent = recording.spent(run.run_id)
    if not (spent.calls or run.settings["llm"]["name"] or run.settings["llm"]["others"]):
        return None
    models = history.settings.llm.seated
    cutoffs = [model.cutoff for model in models if model.cutoff]
    cutoff = max(cutoffs) if models and len(cutoffs) == len(models) else None
    before = after = None
    if cutoff and not history.simulated:
        end = calendar.timegm(cutoff.timetuple()) + DAY
        # An outcome is often plain by the close, well before it is made official.
        known = {
            market_id
            for market_id, ending in history.resolutions.items()
            if min(ending.known_at, ending.closed_at or end) < end
        }
        before, after = (
            score((f for f in history.forecasts if (f.market_id in known) == side), history.results)
            for side in (True, False)
        )
    return ModelUse(
        models=list(dict.fromkeys(model.name or "" for model in models)),
        **asdict(spent),
        cutoff=cutoff,
        before_cutoff=before,
        after_cutoff=after,
    )
