"""What a language model sees beyond the evidence is evidence too, at a weight that it earns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean

from swarmdesk.agents.desk.debate import theses
from swarmdesk.agents.desk.debate.floor import Floor
from swarmdesk.agents.desk.debate.inputs import OWN_VIEW
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.core.odds import clip, percent, shifted

Admit = Callable[[Brief, Mapping[str, float]], Brief]  # adds views, in log-odds by model


def weigh_views(floor: Floor, last: Turn, admit: Admit) -> tuple[Brief, Turn]:
    """The brief with the views behind the debate's last word, and the turn that then stands."""
    brief, widest = floor.brief, floor.settings.max_shift
    speakers = list(_behind(last, floor.turns))
    if not speakers:
        return brief, last

    def own_view(turn: Turn) -> float:
        shift = theses.shift_of(turn, brief)
        return theses.hunch_of(turn, brief) + clip(shift, -widest, widest) - shift

    views = {
        name: fmean(own_view(turn) * (turn.model == name) for turn in speakers)
        for name in sorted({turn.model for turn in speakers})
    }
    # A manager that is no model goes by what was cited. Any other last word holds the views.
    apart = last.seat == "manager" and not last.model
    if len(views) == 1 and not apart:
        views = dict.fromkeys(views, own_view(last))
    if not (views := {name: view for name, view in views.items() if abs(view) >= OWN_VIEW}):
        return brief, last
    counts, weighed = theses.counts_of(last, brief), admit(brief, views)
    added = weighed.evidence[len(brief.evidence) :]
    rest = theses.shift_of(last, brief) if apart else theses.total(counts, brief)
    shift = clip(rest + sum(item.shift for item in added), -theses.WIDEST, theses.WIDEST)
    probability, ids = shifted(brief.price, shift), [item.evidence_id for item in added]
    shares = " and ".join(f"{item.label} at {item.weight:.0%}" for item in added)
    turn = Turn(
        f"With {shares} of its face value, the desk forecasts {percent(probability)}.",
        probability,
        last.confidence,
        (*last.cites, *ids),
        counts | dict.fromkeys(ids, 1.0),
    )
    return weighed, floor.note("weighing", "chair", turn, [last])


def _behind(turn: Turn, turns: Sequence[Turn]) -> Iterator[Turn]:
    """The models' forecasts that a turn rests on."""
    if turn.model and turn.probability is not None:
        yield turn
        return
    numbers, seen = list(turn.saw), set(turn.saw)
    while numbers:
        heard = turns[numbers.pop() - 1]
        if heard.model and heard.probability is not None:
            yield heard
        else:
            numbers += set(heard.saw) - seen
            seen.update(heard.saw)
