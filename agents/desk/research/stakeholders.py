"""Reads what stakeholders have said in the light of the ties between them."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from swarmdesk.agents.desk.research.brief import Evidence
from swarmdesk.agents.desk.research.dossier import Call, gap
from swarmdesk.feeds.ties import Tie

CITED = 3  # coalitions, and ties within each


def read_stakeholders(
    ties: Sequence[Tie], calls: Mapping[str, Call], price: float
) -> Iterator[Evidence]:
    """Allies count as one voice, and it is telling when opponents agree."""
    if not ties:
        return
    pushes = {
        name: gap(odds, price)
        for tie in ties
        for name in (tie.source, tie.target)
        if name in calls and (odds := calls[name].mention.odds) is not None
    }
    spoken = [tie for tie in ties if tie.source in pushes and tie.target in pushes]
    for coalition in _coalitions([tie for tie in spoken if tie.kind in ("member", "ally")])[:CITED]:
        names = list(dict.fromkeys(name for tie in coalition for name in (tie.source, tie.target)))
        if push := fmean(pushes[name] for name in names):
            cited = "; ".join(map(str, coalition[:CITED]))
            sentence = f"A coalition of {len(names)} leans {_side(push)}, and counts once: {cited}."
            yield Evidence(
                "graph", "synthetic", f"the coalition of {coalition[0].target}", sentence, push
            )
    agreed = (
        tie
        for tie in spoken
        if tie.kind == "opponent" and pushes[tie.source] * pushes[tie.target] > 0
    )
    if tie := next(agreed, None):
        push = min(pushes[tie.source], pushes[tie.target], key=abs)
        sentence = f"{tie}, yet both lean {_side(push)}."
        yield Evidence("graph", "synthetic", "the opponents' agreement", sentence, push)


def _coalitions(ties: Sequence[Tie]) -> list[list[Tie]]:
    """The ties of each connected group, largest first."""
    coalitions: list[list[Tie]] = []
    for tie in ties:
        ends = {tie.source, tie.target}
        joined = [
            coalition
            for coalition in coalitions
            if any(ends & {old.source, old.target} for old in coalition)
        ]
        coalitions = [coalition for coalition in coalitions if coalition not in joined]
        coalitions.append([*(old for coalition in joined for old in coalition), tie])
    return sorted(coalitions, key=len, reverse=True)


def _side(push: float) -> str:
    return "YES" if push > 0 else "NO"
