"""Rule-based seats that forecast: the panel, the specialist, the editor and the proposer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from swarmdesk.agents.desk.debate import theses
from swarmdesk.agents.desk.debate.flaws import Objection, objections
from swarmdesk.agents.desk.debate.pooling import by_confidence
from swarmdesk.agents.desk.debate.theses import FAMILIES, WORTH_RAISING, ById, thesis
from swarmdesk.agents.desk.debate_settings import Flaws, Outlook
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import Rebuttal, Turn, latest

EMPHASES = (1.0, 0.0, 1.5)  # that a proposed thesis may give a family
FAMILY_NAMES = {
    "market": "the market",
    "news": "the news",
    "social": "the posts",
    "history": "past results",
}


@dataclass(frozen=True, slots=True)
class Panellist:
    """Weighs the brief its own way, looks for flaws in what it leans on, and learns from others."""

    name: str
    outlook: Outlook
    flaws: Flaws

    def __call__(self, brief: Brief, heard: Sequence[Turn]) -> Turn:
        peers = latest([turn for turn in heard if turn.probability is not None])
        own = peers.pop(self.name, None)
        weights = theses.weights_of(own, brief) if own else emphasis(self.outlook, brief)
        hunch = theses.hunch_of(own, brief) if own else 0.0
        known = theses.merged(rebuttal for turn in heard for rebuttal in turn.rebuttals)
        lines = []
        if taken := [each.evidence_id for each in known if own and each not in own.rebuttals]:
            lines.append(f"I take the points on {', '.join(dict.fromkeys(taken))}.")
        if peers and (step := self.outlook.openness):
            theirs, their_hunch = _blend(list(peers.values()), brief)
            weights = theses.mixed([weights, theirs], [1 - step, step])
            hunch += step * (their_hunch - hunch)
            lines.append(f"I move {step:.0%} of the way to {', '.join(peers)}.")
        # A review is acted on as it stands; other flaws are the next review's to find.
        found = self._scrutinise(brief, weights, known) if peers or not heard else []
        lines += [line for _, line in found]
        rebuttals = (*known, *(rebuttal for rebuttal, _ in found))
        return thesis(brief, " ".join(lines), weights, rebuttals, hunch)

    def _scrutinise(
        self, brief: Brief, weights: ById, known: Sequence[Rebuttal]
    ) -> list[Objection]:
        checked = {rebuttal.evidence_id for rebuttal in known}
        items = [item for item in theses.material(brief) if item.evidence_id not in checked]
        items.sort(key=lambda item: -abs(item.shift) * weights[item.evidence_id])
        return [
            found
            for item in items[: self.outlook.scrutiny]
            for found in objections(item, brief, self.flaws)
        ]


@dataclass(frozen=True, slots=True)
class Specialist:
    """Hears a rejected forecast and the reason, and works through the family that was at fault."""

    flaws: Flaws

    def __call__(self, brief: Brief, heard: Sequence[Turn]) -> Turn:
        rejected, ruling = heard[0], heard[-1]
        families, fair = theses.families(brief), theses.audit(brief, self.flaws)
        chosen = {families[each] for each in ruling.cites} or set(FAMILIES)
        counts = theses.counts_of(rejected, brief)
        weights = {each: (fair if families[each] in chosen else counts)[each] for each in counts}
        names = " and ".join(FAMILY_NAMES[family] for family in FAMILIES if family in chosen)
        words = f"I have checked every point on {names}, and take the rest as it was pooled."
        return thesis(brief, words, weights, hunch=theses.hunch_of(rejected, brief))


@dataclass(frozen=True, slots=True)
class Editor:
    """Writes one forecast from sealed drafts: their weights, and every flaw that any one found."""

    boost: float

    def __call__(self, brief: Brief, heard: Sequence[Turn]) -> Turn:
        weights, hunch = _blend(heard, brief)
        rebuttals = theses.merged(rebuttal for turn in heard for rebuttal in turn.rebuttals)
        words = f"I join {len(heard)} drafts, and the {len(rebuttals)} flaws that they found."
        shifts = [theses.shift_of(turn, brief) for turn in heard]
        if self.boost and len(shifts) > 1 and (min(shifts) > 0 or max(shifts) < 0):
            weights = {each: weight * (1 + self.boost) for each, weight in weights.items()}
            hunch *= 1 + self.boost
            words += f" Written apart, they all lean one way, which adds {self.boost:.0%}."
        return thesis(brief, words, weights, rebuttals, hunch)


def propose(brief: Brief, heard: Sequence[Turn]) -> Turn:
    """The next way to weigh the families of evidence at hand, plainest first."""
    families, strengths = theses.families(brief), theses.strengths(brief)
    present = {families[each] for each in families if abs(strengths[each]) >= WORTH_RAISING}
    names = [family for family in FAMILIES if family in present]
    ways = _ways(len(names))
    way = dict(zip(names, ways[len(heard) % len(ways)], strict=True))
    words = " ".join(
        f"{'Stress' if weight else 'Ignore'} {FAMILY_NAMES[family]}."
        for family, weight in way.items()
        if weight != 1
    )
    weights = {each: way.get(family, 1.0) for each, family in families.items()}
    return thesis(brief, words or "Take everything at face value.", weights)


def emphasis(outlook: Outlook, brief: Brief) -> dict[str, float]:
    return {each: getattr(outlook, family) for each, family in theses.families(brief).items()}


def _blend(turns: Sequence[Turn], brief: Brief) -> tuple[dict[str, float], float]:
    shares = by_confidence(turns)
    hunches = (theses.hunch_of(turn, brief) for turn in turns)
    return (
        theses.mixed([theses.weights_of(turn, brief) for turn in turns], shares),
        sum(hunch * share for hunch, share in zip(hunches, shares, strict=True)),
    )


@cache
def _ways(families: int) -> list[tuple[float, ...]]:
    return sorted(product(EMPHASES, repeat=families), key=lambda way: -way.count(1.0))
