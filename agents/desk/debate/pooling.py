"""Aggregation. Each rule deals out shares, and the pool is the mean log-odds by those shares."""

from collections.abc import Sequence

from swarmdesk.agents.desk.debate import theses
from swarmdesk.agents.desk.debate_settings import Aggregation
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.core.odds import clip, percent, shifted

NAMES = {
    "log-odds": "mean log-odds",
    "majority": "majority",
    "confidence": "confidence",
    "median": "median",
    "track-record": "track record",
}


def pool(
    brief: Brief, turns: Sequence[Turn], rule: Aggregation, credits: Sequence[float], bound: float
) -> Turn:
    """`credits` are the seats' weights by track record. No seat counts beyond the `bound`."""
    shifts = [clip(theses.shift_of(turn, brief), -bound, bound) for turn in turns]
    match rule:
        case "majority":
            shares = _by_majority(shifts)
        case "median":
            shares = _by_median(shifts)
        case "confidence":
            shares = by_confidence(turns)
        case _:
            shares = _scaled(credits if rule == "track-record" else [1.0] * len(turns))
    shift = sum(share * each for share, each in zip(shares, shifts, strict=True))
    probability = shifted(brief.price, round(shift, 6))
    counted = [(turn, share) for turn, share in zip(turns, shares, strict=True) if share]
    parts = ", ".join(f"{turn.seat} {share:.0%}" for turn, share in counted) or "no side has one"
    counts = theses.mixed([theses.counts_of(turn, brief) for turn in turns], shares)
    return Turn(
        f"Pooled by {NAMES[rule]} ({parts}): {percent(probability)}.",
        probability,
        cites=tuple(dict.fromkeys(each for turn, _ in counted for each in turn.cites)),
        weights={each: round(count, 8) for each, count in counts.items()},
    )


def by_confidence(turns: Sequence[Turn]) -> list[float]:
    """A seat that states none counts as the mean of those that do."""
    stated = [turn.confidence for turn in turns if turn.confidence is not None]
    usual = sum(stated) / len(stated) if stated else 1.0
    weights = [usual if turn.confidence is None else turn.confidence for turn in turns]
    return _scaled(weights if any(weights) else [1.0] * len(turns))


def _by_majority(shifts: Sequence[float]) -> list[float]:
    """The side of the price with more seats. A seat at the price abstains; a tie is the price."""
    lead = sum((shift > 0) - (shift < 0) for shift in shifts)
    return _scaled([float(shift * lead > 0) for shift in shifts])


def _by_median(shifts: Sequence[float]) -> list[float]:
    ordered, shares = sorted(shifts), [0.0] * len(shifts)
    for middle in (ordered[(len(shifts) - 1) // 2], ordered[len(shifts) // 2]):
        for place, shift in enumerate(shifts):
            shares[place] += (shift == middle) / shifts.count(middle) / 2
    return shares


def _scaled(weights: Sequence[float]) -> list[float]:
    whole = sum(weights) or 1.0
    return [weight / whole for weight in weights]
