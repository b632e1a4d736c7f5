"""Briefs made by hand, and debates over them."""

import numpy as np
from builders import T0

from swarmdesk.agents.desk.brief import Brief, Evidence
from swarmdesk.agents.desk.casebook import Casebook
from swarmdesk.agents.desk.cast import forecasting_seats
from swarmdesk.agents.desk.debate_settings import DebateSettings
from swarmdesk.agents.desk.floor import Floor
from swarmdesk.agents.desk.hearing import hear
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.core.odds import logit

QUESTION = np.array([1.0, 0.0], np.float32)


def post(number, push, kind="post", **rest):
    fields = {"author": f"author{number}", "known_at": T0, "weight": 1.0} | rest
    return Evidence(kind, "recorded", "a post", "…", push, evidence_id=f"E{number}", **fields)


def brief_of(evidence, price=0.5, precedent=None, market_id="m"):
    return Brief(market_id, "?", T0, price, None, tuple(evidence), precedent, ())


def floor_of(brief, casebook=None, scripted=None, **settings):
    """`scripted` seats take the place of the rule-based ones, or join them."""
    casebook, panel = casebook or Casebook(), settings.pop("panel", None)
    settings = DebateSettings(**settings)
    seats = forecasting_seats(settings, casebook) | (scripted or {})
    settings = settings.model_copy(update={"panel": panel or settings.panel})
    return Floor(
        subject=brief, seats=seats, settings=settings, casebook=casebook, question=QUESTION
    )


def hearing_of(brief, **settings):
    floor = floor_of(brief, **settings)
    return hear(floor, floor.settings.protocol)


def shift_of(brief, **settings):
    return logit(hearing_of(brief, **settings).verdict.probability) - logit(brief.price)


def saying(probability, confidence=None):
    return lambda brief, heard: Turn("So I say.", probability, confidence)
