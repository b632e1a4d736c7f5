"""Where exactly one of an event's markets ends YES, the forecasts must add up to 1."""

from collections.abc import Sequence
from dataclasses import replace

from swarmdesk.agents.desk.debate.manager import Verdict
from swarmdesk.core.odds import percent, shifted

COMPLETE = 0.8  # prices that add up to less show that an outcome is not listed yet
WIDEST_SHIFT = 30.0
HALVINGS = 50


def share_out(verdicts: Sequence[Verdict], total: float) -> list[Verdict]:
    """Move every forecast by the same log-odds, so that they add up to `total`."""
    low, high = -WIDEST_SHIFT, WIDEST_SHIFT
    shift = 0.0
    for _ in range(HALVINGS):
        excess = sum(shifted(verdict.probability, shift) for verdict in verdicts) - total
        if abs(excess) < 1e-12:
            break
        low, high = (low, shift) if excess > 0 else (shift, high)
        shift = (low + high) / 2
    return [_moved(verdict, shift) if shift else verdict for verdict in verdicts]


def _moved(verdict: Verdict, shift: float) -> Verdict:
    probability = shifted(verdict.probability, shift)
    text = (
        f"{verdict.turn.text} Exactly one of the event's markets ends YES, so the forecasts must "
        f"add up to 100%: that makes this one {percent(probability)}."
    )
    turn = replace(verdict.turn, text=text, probability=probability)
    return replace(verdict, probability=probability, turn=turn)
