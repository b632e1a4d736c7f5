"""One meeting with a scripted model in it."""

from builders import T0, one_market, play, replaying
from scripted import serving, valid

from swarmdesk.market.markets import Signal

PACK = one_market([0.5], signals=(Signal("m", T0, "mine", 0.8),))
ALONE = {"debate.protocol": "vote", "debate.panel": "generalist", "crowd.agents": 5}


def meet(script, pack=PACK, **changes):
    """One model's one forecast. Returns the tick's record and what the server was asked."""
    with serving(script) as server:
        settings = ALONE | server.settings | {k.replace("_", ".", 1): v for k, v in changes.items()}
        return play(replaying(pack, settings))[-1], server.requests


def first(*replies):
    """These replies in turn, and then valid ones."""
    rest = iter(replies)
    return lambda request: next(rest, valid)(request)


def said(decision):
    """The last forecast of a model, before the desk has weighed it."""
    return next(
        turn.probability for turn in reversed(decision.turns) if turn.model and turn.probability
    )
