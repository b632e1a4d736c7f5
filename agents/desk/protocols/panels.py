"""Protocols in which a panel forecasts, and its forecasts are joined."""

from collections.abc import Sequence

from swarmdesk.agents.desk.debate import theses
from swarmdesk.agents.desk.debate.floor import Floor
from swarmdesk.agents.desk.debate.panel import emphasis
from swarmdesk.agents.desk.debate.pooling import by_confidence
from swarmdesk.agents.desk.debate_settings import Outlook, Topology
from swarmdesk.agents.desk.turns import Turn, latest


def vote(floor: Floor) -> Turn:
    """Sealed forecasts, pooled: the baseline for all the others."""
    return floor.pool(floor.sealed("forecast", floor.panel))


def fusion(floor: Floor) -> Turn:
    drafts = floor.sealed("draft", floor.panel)
    return floor.ask("fusion", "editor", drafts) if drafts else floor.pool(drafts)


def debate(floor: Floor) -> Turn:
    """Answer alone, then revise on the last word of each neighbour."""
    settings, panel = floor.settings, floor.panel
    said = latest(floor.sealed("answer", panel))
    for _ in range(settings.rounds if said else 0):
        if (
            settings.stop == "agreement"
            and _spread(floor, list(said.values())) <= settings.agreement
        ):
            break
        if settings.stop == "judge":
            pooled = floor.pool(list(said.values()))
            if floor.ask("ruling", "judge", [pooled]).choice:
                return pooled
        hearing = {
            seat: [
                said[other]
                for there, other in enumerate(panel)
                if other in said and hears(settings.topology, here, there, len(panel))
            ]
            for here, seat in enumerate(panel)
        }
        said |= latest(floor.together("revision", hearing))
    return floor.pool(list(said.values()))


def hears(topology: Topology, listener: int, speaker: int, seats: int) -> bool:
    """By place in the panel. The first is the star's hub and the tree's root."""
    first, last = sorted((listener, speaker))
    linked = {
        "everyone": True,
        "ring": last - first in (1, seats - 1),
        "star": first == 0,
        "tree": first == (last - 1) // 2,
    }
    return listener == speaker or linked[topology]


def dynamic(floor: Floor) -> Turn:
    """Each round drops the weakest seat. While the judge rejects the pool, a specialist joins."""
    team = floor.sealed("forecast", floor.panel)
    for _ in range(floor.settings.rounds if team else 0):
        if len(team) > 1:
            weakest = _weakest(floor, team)
            text = f"By record, then confidence, {weakest.seat} is the weakest, and leaves."
            floor.note("drop", "chair", Turn(text), team)
            team.remove(weakest)
        pooled = floor.pool(team)
        ruling = floor.ask("ruling", "judge", [pooled])
        if ruling.choice or ruling.failure:
            return pooled
        team += floor.together("recruit", {"specialist": [pooled, ruling]})
    return floor.pool(team)


def open_floor(floor: Floor) -> Turn:
    """The seat with most to add speaks next, until none has anything or the budget is spent."""
    heard: list[Turn] = []
    asked: dict[str, int] = {}  # how many turns had been heard when each last had the floor
    for _ in range(floor.settings.budget):
        urges = {seat: _urge(floor, seat, heard, asked) for seat in floor.panel}
        seat = max(urges, key=urges.__getitem__)
        if heard and urges[seat] <= floor.settings.agreement:
            break
        turn = floor.ask("remark", seat, list(latest(heard).values()))
        if not turn.failure:
            heard.append(turn)
        elif not heard and len(asked) + 1 >= len(floor.panel):
            break
        asked[seat] = len(heard)
    return floor.pool(list(latest(heard).values()))


def _urge(floor: Floor, seat: str, heard: Sequence[Turn], asked: dict[str, int]) -> float:
    """In log-odds, how far what was said since its last turn is from how it sees things."""
    brief, news = floor.brief, heard[asked.get(seat, 0) :]
    if seat in asked and not news:
        return -1.0
    if own := latest(heard).get(seat):
        return _spread(floor, [own, news[-1]])
    outlook = getattr(floor.settings.seats, seat, None)
    if not isinstance(outlook, Outlook):  # only a user's own seat knows what it has to say
        return theses.WIDEST
    mine, said = emphasis(outlook, brief), [theses.weights_of(turn, brief) for turn in news]
    unsaid = (
        abs(strength) * max(0.0, mine[each] - max((weights[each] for weights in said), default=0))
        for each, strength in theses.strengths(brief).items()
    )
    return round(sum(unsaid), 7)


def _weakest(floor: Floor, team: Sequence[Turn]) -> Turn:
    shares = by_confidence(team)
    standing = [(floor.credit(turn.seat), share) for turn, share in zip(team, shares, strict=True)]
    return team[standing.index(min(standing))]


def _spread(floor: Floor, turns: Sequence[Turn]) -> float:
    shifts = [theses.shift_of(turn, floor.brief) for turn in turns]
    return round(max(shifts) - min(shifts), 7)
