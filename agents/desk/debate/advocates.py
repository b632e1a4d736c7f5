"""The bull and the bear: one way of arguing, pointed in opposite directions."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from swarmdesk.agents.desk.debate.flaws import Objection, grounds, moved_its_way, objection
from swarmdesk.agents.desk.debate.theses import WIDEST, material
from swarmdesk.agents.desk.debate_settings import Flaws
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.turns import PASS, Defence, Rebuttal, Turn
from swarmdesk.core.odds import cents, clip, percent, shifted
from swarmdesk.memory.patterns import FAULTS


@dataclass(frozen=True, slots=True)
class Advocate:
    side: int  # 1 for YES, −1 for NO
    flaws: Flaws

    def __call__(self, brief: Brief, heard: Sequence[Turn]) -> Turn:
        case: list[Evidence] = []
        opposed: list[Evidence] = []
        for item in material(brief):
            (case if item.shift * self.side > 0 else opposed).append(item)
        return self._answer(brief, case, opposed, heard) if heard else self._open(brief, case)

    def _open(self, brief: Brief, case: Sequence[Evidence]) -> Turn:
        token = "YES" if self.side > 0 else "NO"
        if not case:
            return Turn(f"I have no evidence for {token} beyond the price.", brief.price)
        total = sum([item.shift for item in case])
        probability = shifted(brief.price, clip(total, -WIDEST, WIDEST))
        points = ", ".join(map(_name, case))
        text = (
            f"{cents(brief.price)} is too {'low' if self.side > 0 else 'high'}. For {token}: "
            f"{points}. On that alone it is {percent(probability)}."
        )
        return Turn(text, probability, cites=tuple([item.evidence_id for item in case]))

    def _answer(
        self,
        brief: Brief,
        case: Sequence[Evidence],
        opposed: Sequence[Evidence],
        heard: Sequence[Turn],
    ) -> Turn:
        lines, defences, rebuttals = [], [], []
        if case:
            mine = {item.evidence_id: item for item in case}
            for turn in heard:
                for rebuttal in turn.rebuttals if turn.round == heard[-1].round else ():
                    if item := mine.get(rebuttal.evidence_id):
                        if line := _defence(item, rebuttal, case):
                            relief = self.flaws.relief
                            defences.append(Defence(item.evidence_id, rebuttal.ground, relief))
                        fault = FAULTS.get(rebuttal.ground, "in doubt")
                        lines.append(line or f"I grant that {item.evidence_id} is {fault}.")
        if opposed:
            for rebuttal, line in self._objections(brief, opposed, heard):
                rebuttals.append(rebuttal)
                lines.append(line)
        if not lines:
            return PASS
        points: list[Defence | Rebuttal] = [*defences, *rebuttals]
        return Turn(
            " ".join(lines),
            cites=tuple({point.evidence_id: None for point in points}),
            rebuttals=tuple(rebuttals),
            defences=tuple(defences),
        )

    def _objections(
        self, brief: Brief, opposed: Sequence[Evidence], heard: Sequence[Turn]
    ) -> list[Objection]:
        """The weightiest that nobody has raised against the other side's case."""
        raised = {(old.evidence_id, old.ground) for turn in heard for old in turn.rebuttals}
        openings = [
            (-abs(item.shift) * discount, item, ground, discount)
            for item in opposed
            for ground, discount in grounds(item, brief, self.flaws)
            if (item.evidence_id, ground) not in raised
        ]
        if not openings:
            return []
        openings.sort(key=itemgetter(0))
        return [
            objection(item, brief, ground, discount)
            for _, item, ground, discount in openings[: self.flaws.per_turn]
        ]


def _name(item: Evidence) -> str:
    return f"{item.label} ({item.evidence_id})"


def _defence(item: Evidence, rebuttal: Rebuttal, case: Sequence[Evidence]) -> str:
    """Empty where there is none."""
    target = item.evidence_id
    if rebuttal.ground == "old" and moved_its_way(item) <= 0:
        return f"{target} may be old, but the price has yet to move on it."
    if rebuttal.ground == "record":
        for ally in case:
            if ally.author and ally.author != item.author and not ally.repeats:
                return f"{target} does not rest on one author: {_name(ally)} agrees."
    return ""
