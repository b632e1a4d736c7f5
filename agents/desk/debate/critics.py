"""Rule-based seats that pass judgement on a thesis: the judge and the reviewer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from swarmdesk.agents.desk.debate import theses
from swarmdesk.agents.desk.debate.flaws import LEAST_DISCOUNT, Objection, objections
from swarmdesk.agents.desk.debate.track_records import TrackRecords
from swarmdesk.agents.desk.debate_settings import DebateSettings
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.turns import LESSONS, Rebuttal, Turn
from swarmdesk.core.odds import clip
from swarmdesk.core.times import DAY

TOO_CLOSE = 0.02  # of the evidence: nearer than this, a judge keeps to the thesis that came first
LONG_SHOT = 0.1
BREACH = 0.4  # what falls of evidence that breaks a principle


@dataclass(frozen=True, slots=True)
class Judge:
    """Of two theses it upholds the one that weighs the brief more fairly. One alone may fail."""

    settings: DebateSettings

    def __call__(self, brief: Brief, heard: Sequence[Turn]) -> Turn:
        fair = theses.audit(brief, self.settings.flaws)
        whole = sum(map(abs, theses.strengths(brief).values())) + theses.WORTH_RAISING
        errors = [theses.error_of(turn, brief, fair) / whole for turn in heard]
        if len(heard) > 1:
            first, second = heard
            winner = second if errors[1] < errors[0] - TOO_CLOSE else first
            text = (
                f"{first.seat} misweighs {errors[0]:.0%} of the evidence and {second.seat} "
                f"{errors[1]:.0%}: I uphold {winner.seat}."
            )
            return Turn(text, choice=winner.seat)
        text = f"It misweighs {errors[0]:.0%} of the evidence"
        faults = theses.misweighed(heard[0], brief, fair)
        if errors[0] <= self.settings.tolerance or not faults:
            return Turn(f"{text}: accepted.", choice=heard[0].seat)
        worst = max(faults, key=lambda each: abs(faults[each]))
        way = "much" if faults[worst] > 0 else "little"
        return Turn(f"{text}, and makes too {way} of {worst}: rejected.", cites=(worst,))


@dataclass(frozen=True, slots=True)
class Reviewer:
    """Lists what a draft has yet to answer for. No objection means that it passes."""

    settings: DebateSettings
    track_records: TrackRecords

    def __call__(self, brief: Brief, heard: Sequence[Turn]) -> Turn:
        draft = heard[-1]
        review = {
            "self": self._second_thoughts,
            "lessons": self._lessons,
            "calibration": self._calibration,
            "principles": self._principles,
        }[self.settings.review]
        answered = {(each.evidence_id, each.ground) for turn in heard for each in turn.rebuttals}
        found = [
            (rebuttal, line)
            for rebuttal, line in review(brief, draft)
            if (rebuttal.evidence_id, rebuttal.ground) not in answered
            and rebuttal.evidence_id in draft.cites
            and abs(rebuttal.discount) >= LEAST_DISCOUNT
        ]
        text = " ".join(dict.fromkeys(line for _, line in found)) or "No objection."
        return Turn(text, rebuttals=tuple(rebuttal for rebuttal, _ in found))

    def _second_thoughts(self, brief: Brief, draft: Turn) -> Iterator[Objection]:
        for item in theses.material(brief):
            yield from objections(item, brief, self.settings.flaws)

    def _lessons(self, brief: Brief, draft: Turn) -> Iterator[Objection]:
        for item in theses.material(brief):
            target, lessons = item.evidence_id, brief.precedent
            if lessons and lessons.estimate.mean * item.shift < 0:
                line = f"{target} runs against the lessons from {lessons.pattern}."
                yield Rebuttal(target, LESSONS, lessons.estimate.chance / 2), line
            raised = objections(item, brief, self.settings.flaws)
            yield from (found for found in raised if found[0].ground == "record")

    def _calibration(self, brief: Brief, draft: Turn) -> Iterator[Objection]:
        record = self.track_records.record(draft.seat)
        for target in draft.cites:
            yield Rebuttal(target, "calibration", clip(1 - record.slope, -0.5, 1)), str(record)

    def _principles(self, brief: Brief, draft: Turn) -> Iterator[Objection]:
        for name in self.settings.principles:
            sentence, is_broken = PRINCIPLES[name]
            for item in theses.material(brief):
                if is_broken(item, brief):
                    line = f"{item.evidence_id} breaks “{sentence}”"
                    yield Rebuttal(item.evidence_id, name, BREACH), line


def _stands_alone(item: Evidence, brief: Brief) -> bool:
    allies = (other for other in theses.material(brief) if other.shift * item.shift > 0)
    return all(other is item or other.repeats for other in allies)


def _is_stale(item: Evidence, brief: Brief) -> bool:
    return item.known_at is not None and brief.now - item.known_at > DAY


def _backs_a_long_shot(item: Evidence, brief: Brief) -> bool:
    return round(brief.price if item.shift > 0 else 1 - brief.price, 9) < LONG_SHOT


PRINCIPLES: dict[str, tuple[str, Callable[[Evidence, Brief], bool]]] = {
    "corroborate": ("Doubt what no other source supports.", _stands_alone),
    "fresh": ("Assume that the price holds whatever is over a day old.", _is_stale),
    "long-shots": ("Ask more of evidence for a long shot.", _backs_a_long_shot),
}
