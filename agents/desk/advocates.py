"""The bull and the bear: one way of arguing, pointed in opposite directions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from swarmdesk.agents.desk.brief import Brief, Evidence
from swarmdesk.agents.desk.turns import Defence, Rebuttal, Turn, next_round
from swarmdesk.core.odds import cents, percent, shifted
from swarmdesk.core.times import DAY, span

WORTH_RAISING = 0.001  # log-odds
REBUTTALS_PER_TURN = 2
HALF_LIFE = 2 * DAY
REPEAT_DISCOUNT = 0.8
RECORD_DISCOUNT = 0.6
MOMENTUM_DISCOUNT = 0.5
LEAST_DISCOUNT = 0.1


@dataclass(frozen=True, slots=True)
class Advocate:
    name: str
    side: int  # 1 for YES, −1 for NO

    def __call__(self, brief: Brief, heard: Sequence[Turn]) -> Turn:
        return self._answer(brief, heard) if heard else self._open(brief)

    def _open(self, brief: Brief) -> Turn:
        case = _case(brief, self.side)
        token = "YES" if self.side > 0 else "NO"
        if not case:
            text = f"I have no evidence for {token} beyond the price."
            return Turn(self.name, 0, text, probability=brief.price)
        probability = shifted(brief.price, sum(item.shift for item in case))
        points = ", ".join(f"{_name(item)} {item.shift:+.3f}" for item in case)
        text = (
            f"{cents(brief.price)} is too {'low' if self.side > 0 else 'high'}. For {token}: "
            f"{points}. On that alone it is {percent(probability)}."
        )
        cites = tuple(item.evidence_id for item in case)
        return Turn(self.name, 0, text, cites, probability=probability)

    def _answer(self, brief: Brief, heard: Sequence[Turn]) -> Turn:
        number = next_round(heard)
        mine = {item.evidence_id: item for item in _case(brief, self.side)}
        lines, defences, rebuttals = [], [], []
        for turn in heard:
            for rebuttal in turn.rebuttals if turn.round == number - 1 else ():
                if item := mine.get(rebuttal.evidence_id):
                    relief, line = _defend(item, rebuttal, list(mine.values()))
                    lines.append(line)
                    if relief:
                        defences.append(Defence(item.evidence_id, rebuttal.ground, relief))
        raised = {(old.evidence_id, old.ground) for turn in heard for old in turn.rebuttals}
        openings = [
            (abs(item.shift) * rebuttal.discount, rebuttal, line)
            for item in _case(brief, -self.side)
            for rebuttal, line in _weaknesses(item, brief)
            if rebuttal.discount >= LEAST_DISCOUNT
            and (rebuttal.evidence_id, rebuttal.ground) not in raised
        ]
        for _, rebuttal, line in sorted(openings, key=lambda found: -found[0])[:REBUTTALS_PER_TURN]:
            rebuttals.append(rebuttal)
            lines.append(line)
        points: list[Defence | Rebuttal] = [*defences, *rebuttals]
        cites = dict.fromkeys(point.evidence_id for point in points)
        text = " ".join(lines) or "Nothing to add."
        return Turn(self.name, number, text, tuple(cites), tuple(rebuttals), tuple(defences))


BULL, BEAR = Advocate("bull", 1), Advocate("bear", -1)


def _case(brief: Brief, side: int) -> list[Evidence]:
    case = [item for item in brief.evidence if item.shift * side >= WORTH_RAISING]
    return sorted(case, key=lambda item: -abs(item.shift))


def _name(item: Evidence) -> str:
    return f"{item.label} ({item.evidence_id})"


def _moved_its_way(item: Evidence) -> float:
    return item.moved if item.shift > 0 else -item.moved


def _weaknesses(item: Evidence, brief: Brief) -> Iterator[tuple[Rebuttal, str]]:
    target = item.evidence_id
    if item.repeats:
        line = f"{target} only repeats {item.repeats}; one source is not two."
        yield Rebuttal(target, "repeat", REPEAT_DISCOUNT), line
    if item.kind == "record":
        return  # its age and the price's move are in its strength already
    if item.kind == "momentum":
        line = f"{target} is a move that has happened; the price already holds it."
        yield Rebuttal(target, "priced", MOMENTUM_DISCOUNT), line
    if (record := item.record) and record.markets >= 2 and record.estimate.mean < 0:
        line = (
            f"{item.author}, behind {target}, has done worse than the price: "
            f"right in {record.right} of {record.markets:.0f} markets."
        )
        yield Rebuttal(target, "record", RECORD_DISCOUNT), line
    if item.known_at is not None:
        age = brief.now - item.known_at
        line = f"{target} is {span(age)} old."
        yield Rebuttal(target, "old", 1 - 0.5 ** (age / HALF_LIFE)), line
        moved = _moved_its_way(item)
        line = f"The price has already moved {moved:.2f} in log-odds the way of {target}."
        yield Rebuttal(target, "priced", min(1.0, moved / max(item.claim, abs(item.shift)))), line


def _defend(item: Evidence, rebuttal: Rebuttal, case: Sequence[Evidence]) -> tuple[float, str]:
    target = item.evidence_id
    if rebuttal.ground == "old" and _moved_its_way(item) <= 0:
        return 0.5, f"{target} may be old, but the price has yet to move on it."
    if rebuttal.ground == "record":
        for ally in case:
            if ally.author and ally.author != item.author and not ally.repeats:
                return 0.5, f"{target} does not rest on one author: {_name(ally)} agrees."
    fault = {"repeat": "a repeat", "record": "weakly sourced", "old": "old", "priced": "priced in"}
    return 0.0, f"I grant that {target} is {fault[rebuttal.ground]}."
