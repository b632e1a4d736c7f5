"""Briefs made by hand, and debates over them."""

import numpy as np
from builders import T0

from swarmdesk.agents.desk.debate.floor import Floor
from swarmdesk.agents.desk.debate.track_records import TrackRecords
from swarmdesk.agents.desk.debate_settings import DebateSettings
from swarmdesk.agents.desk.meetings.meeting import hear
from swarmdesk.agents.desk.meetings.seating import forecasting_seats
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.core.odds import logit

QUESTION = np.array([1.0, 0.0], np.float32)


def post(number, push, kind="post", **rest):
    fields = {"author": f"author{number}", "known_at": T0, "weight": 1.0} | rest
    return Evidence(kind, "recorded", "a post", "…", push, evidence_id=f"E{number}", **fields)


def brief_of(evidence, price=0.5, precedent=None, market_id="m"):
    return Brief(market_id, "?", T0, price, None, tuple(evidence), precedent, ())


def floor_of(brief, track_records=None, scripted=None, **settings):
    """`scripted` seats take the place of the rule-based ones, or join them."""
    track_records, panel = track_records or TrackRecords(), settings.pop("panel", None)
    settings = DebateSettings(**settings)
    seats = forecasting_seats(settings, track_records) | (scripted or {})
    settings = settings.model_copy(update={"panel": panel or settings.panel})
    return Floor(
        subject=brief,
        seats=seats,
        settings=settings,
        track_records=track_records,
        question=QUESTION,
    )


def meeting_of(brief, **settings):
    floor = floor_of(brief, **settings)
    return hear(floor, floor.settings.protocol)


def shift_of(brief, **settings):
    return logit(meeting_of(brief, **settings).verdict.probability) - logit(brief.price)


def saying(probability, confidence=None):
    return lambda brief, heard: Turn("So I say.", probability, confidence)
