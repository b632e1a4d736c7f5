"""A forecast as a weighing of the brief. Seats, judges and pools share this arithmetic."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from swarmdesk.agents.desk.debate.flaws import objections
from swarmdesk.agents.desk.debate_settings import Flaws
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.turns import LESSONS, Rebuttal, Turn
from swarmdesk.core.odds import clip, logit, percent, shifted

WORTH_RAISING = 0.001  # log-odds
WIDEST = 30.0  # keeps the arithmetic finite; `debate.max_shift` bounds the verdict
FAMILIES = ("market", "news", "social", "history")
_FAMILY = {
    **dict.fromkeys(("news", "report", "signal"), "news"),
    **dict.fromkeys(("sentiment", "gap", "post", "graph"), "social"),
    **dict.fromkeys(("record", "note"), "history"),
}

ById = Mapping[str, float]


def strengths(brief: Brief) -> dict[str, float]:
    """By id, what each thing that can be cited adds to the log-odds at face value."""
    found = {item.evidence_id: item.push * item.weight for item in brief.evidence}
    if brief.precedent and brief.precedent.estimate.mean:
        found[LESSONS] = brief.precedent.estimate.mean
    return found


@cache
def family_of(kind: str) -> str:
    return _FAMILY.get(kind.partition(":")[0], "market")


def families(brief: Brief) -> dict[str, str]:
    kinds = {item.evidence_id: family_of(item.kind) for item in brief.evidence}
    return {each: kinds.get(each, "history") for each in strengths(brief)}


def material(brief: Brief) -> list[Evidence]:
    """The evidence that is worth a word, strongest first."""
    found = [item for item in brief.evidence if item.weight and abs(item.shift) >= WORTH_RAISING]
    if len(found) > 1:
        found.sort(key=lambda item: -abs(item.shift))
    return found


def shift_of(turn: Turn, brief: Brief) -> float:
    """Rounded, so that a mirrored brief breaks every tie the same way."""
    assert turn.probability is not None
    return round(logit(turn.probability) - logit(brief.price), 7)


def weights_of(turn: Turn, brief: Brief) -> ById:
    """A seat that gives no weights counts what it cites, and leaves the faint as it is."""
    if turn.weights:
        return {each: turn.weights.get(each, 0.0) for each in strengths(brief)}
    return {
        each: float(each in turn.cites or abs(strength) < WORTH_RAISING)
        for each, strength in strengths(brief).items()
    }


def counts_of(turn: Turn, brief: Brief) -> dict[str, float]:
    """By id, the multiple of its strength that reaches the turn's forecast."""
    return discounted(weights_of(turn, brief), turn.rebuttals)


def hunch_of(turn: Turn, brief: Brief) -> float:
    """The part of a forecast that its evidence does not account for, such as a model's own view."""
    return round(shift_of(turn, brief) - total(counts_of(turn, brief), brief), 5)


def discounted(weights: ById, rebuttals: Iterable[Rebuttal]) -> dict[str, float]:
    counts = dict(weights)
    for rebuttal in rebuttals:
        counts[rebuttal.evidence_id] *= 1 - rebuttal.discount
    return counts


def total(counts: ById, brief: Brief) -> float:
    return sum(strength * counts[each] for each, strength in strengths(brief).items())


def mixed(parts: Sequence[ById], shares: Sequence[float]) -> dict[str, float]:
    pairs = list(zip(parts, shares, strict=True))
    return {each: sum(part[each] * share for part, share in pairs) for each in parts[0]}


def merged(rebuttals: Iterable[Rebuttal]) -> tuple[Rebuttal, ...]:
    """A point counts once, however many seats make it."""
    return tuple({(each.evidence_id, each.ground): each for each in rebuttals}.values())


def thesis(
    brief: Brief, words: str, weights: ById, rebuttals: Iterable[Rebuttal] = (), hunch: float = 0.0
) -> Turn:
    """The turn that weighs the brief so. It is confident as far as its evidence points one way."""
    rebuttals = merged(rebuttals)
    counts = discounted(weights, rebuttals)
    shifts = {each: strength * counts[each] for each, strength in strengths(brief).items()}
    shift = round(clip(sum(shifts.values()) + hunch, -WIDEST, WIDEST), 6)
    probability = shifted(brief.price, shift)
    cites = sorted(
        (each for each in shifts if abs(shifts[each]) >= WORTH_RAISING),
        key=lambda each: -abs(shifts[each]),
    )
    points = ", ".join(f"{each} {shifts[each]:+.3f}" for each in cites) or "no evidence"
    gross = sum(map(abs, shifts.values())) + abs(hunch)
    return Turn(
        f"{words} On {points}, I forecast {percent(probability)}.".lstrip(),
        probability,
        round(min(1.0, abs(shift) / (gross + 0.1)), 4),
        tuple(cites),
        {each: round(weight, 8) for each, weight in weights.items()},
        rebuttals,
    )


def audit(brief: Brief, flaws: Flaws) -> dict[str, float]:
    """By id, what would count if every objection were raised."""
    raised = (found for item in material(brief) for found, _ in objections(item, brief, flaws))
    return discounted(dict.fromkeys(strengths(brief), 1.0), raised)


def misweighed(turn: Turn, brief: Brief, fair: ById) -> dict[str, float]:
    """By id, the log-odds by which a thesis counts it for more (or less) than is `fair`."""
    counts = counts_of(turn, brief)
    return {
        each: round(abs(strength) * (counts[each] - fair[each]), 7)
        for each, strength in strengths(brief).items()
    }


def error_of(turn: Turn, brief: Brief, fair: ById) -> float:
    """All that a thesis misweighs or cannot back, in log-odds."""
    return sum(map(abs, misweighed(turn, brief, fair).values())) + abs(hunch_of(turn, brief))
